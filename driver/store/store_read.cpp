#include <cmath>
#include <future>

#include "common/base/names.hpp"
#include "common/space/json.hpp"
#include "driver/store/store.hpp"

namespace assay {
namespace {

// Takes what SQLite cannot check apart, and reports any of it that makes no sense as damage.
class Shapes {
 public:
  explicit Shapes(const sql::Database& db) : db_(db) {}

  template <class Type>
  Type must(std::optional<Type> item) const {
    if (!item) db_.report_damage("a record cannot be read");
    return std::move(*item);
  }

  template <class Type>
  const Type& must_be(const Value& value) const {
    if (value.as<Type>() == nullptr) db_.report_damage("a record has the wrong shape");
    return *value.as<Type>();
  }

  template <class Shape>
  Shape parse(const std::string& json) const {
    return json == "[]" ? Shape() : must_be<Shape>(must(parse_json(json)));
  }

  const List& tuple(const Value& value, std::size_t size) const {
    if (must_be<List>(value).size() != size) db_.report_damage("a record has the wrong shape");
    return must_be<List>(value);
  }

 private:
  const sql::Database& db_;
};

class Columns : public sql::Row, public Shapes {
 public:
  Columns(sql::Row row, const sql::Database& db) : sql::Row(row), Shapes(db) {}

  template <class Enum>
  Enum name() {
    return must(from_name<Enum>(text()));
  }

  template <class Shape>
  Shape json() {
    return parse<Shape>(text());
  }

  template <class Item>
  std::vector<Item> list() {
    std::vector<Item> items;
    for (const Value& item : json<List>()) items.push_back(must_be<Item>(item));
    return items;
  }

  // A flat list of numbers is quicker to read without a parser.
  std::vector<double> numbers() {
    const std::string json = text();
    std::vector<double> items;
    if (json == "[]") return items;
    const auto inner =
        must(json.size() > 2 ? std::optional(std::string_view(json).substr(1, json.size() - 2))
                             : std::nullopt);
    for (const std::string_view item : split(inner, ',')) items.push_back(must(parse_float(item)));
    return items;
  }
};

// Half of the time that a trial takes to read goes to these, so another thread can do them.
struct Unparsed {
  Trial trial;
  std::string params;
  Strings metrics;  // By run.
};

std::vector<Unparsed> parse_all(const Shapes& shapes, std::vector<Unparsed> batch) {
  for (auto& [trial, params, metrics] : batch) {
    trial.params = shapes.parse<Map>(params);
    for (std::size_t repeat = 0; repeat < metrics.size(); ++repeat) {
      for (const auto& [name, sample] : shapes.parse<Map>(metrics[repeat])) {
        const List& parts = shapes.tuple(sample, 2);
        const auto* spelled = parts[1].as<std::string>();
        trial.runs[repeat].metrics[name] = {
            shapes.must(parts[0].number()),
            shapes.must(spelled != nullptr ? parse_float(*spelled) : parts[1].number())};
      }
    }
  }
  return batch;
}

Curve read_marks(Columns& row) {
  Curve marks;
  for (const Value& mark : row.json<List>()) {
    const List& parts = row.tuple(mark, 2);
    marks.push_back({row.must(parts[0].number()), row.must(parts[1].number())});
  }
  return marks;
}

Run read_run(Columns& row) {
  Run run{.seed = row.integer(),
          .state = row.name<TrialState>(),
          .reason = row.text(),
          .values = row.numbers(),
          .peak = row.optional_number(),
          .steps = row.integer(),
          .seconds = row.number(),
          .reached = row.number(),
          .marks = read_marks(row),
          .budget = row.optional_number(),
          .attempts = row.integer(),
          .failures = row.integer(),
          .losses = row.integer(),
          .failed_attempt = row.integer(),
          .folder = row.text(),
          .folder_in_doubt = row.integer() != 0,
          .earlier_folders = row.list<std::string>(),
          .owns_metrics_csv = row.integer() != 0,
          .code = row.text(),
          .snapshot = row.integer(),
          .is_retest = row.integer() != 0};
  const auto stop_state = from_name<TrialState>(row.text());
  StopOrder stop{row.text(), row.optional_number(), row.optional_number(), row.optional_number(),
                 stop_state.value_or(TrialState{})};
  if (stop_state) run.stop = std::move(stop);
  return run;
}

Trial read_trial(TrialId id, Columns& row) {
  return {.id = id,
          .revision = row.integer(),
          .origin = row.name<Origin>(),
          .variant = row.text(),
          .key = static_cast<ConfigurationKey>(row.integer()),
          .state = row.name<TrialState>(),
          .values = row.numbers(),
          .peak = row.optional_number(),
          .method = row.text(),
          .parent = row.optional_integer(),
          .first_step = row.number(),
          .finished_as = row.integer()};
}

std::vector<Rank> read_ranks(Columns& row) {
  std::vector<Rank> ranks;
  for (const Value& rank : row.json<List>()) {
    const List& parts = row.tuple(rank, 5);
    const auto number = [&](std::size_t index) { return row.must_be<std::int64_t>(parts[index]); };
    ranks.push_back({number(0), number(1), number(2), number(3), row.must_be<bool>(parts[4])});
  }
  return row.must(ranks.empty() ? std::nullopt : std::optional(std::move(ranks)));
}

Attempt read_attempt(Columns row) {
  Attempt attempt{.id = row.integer(),
                  .run = {row.integer(), row.integer()},
                  .number = row.integer(),
                  .ranks = read_ranks(row),
                  .budget = row.optional_number(),
                  .checkpoint_source = row.text()};
  attempt.cause = row.name<Ending>();
  attempt.ending = row.name<Ending>();
  attempt.detail = row.text();
  attempt.started_at = row.optional_number();
  attempt.ended_at = row.optional_number();
  return attempt;
}

std::vector<Attempt> read_attempts(sql::Database& db, const char* query,
                                   std::initializer_list<sql::Argument> arguments = {}) {
  std::vector<Attempt> attempts;
  db.run(query, arguments, [&](sql::Row row) { attempts.push_back(read_attempt({row, db})); });
  return attempts;
}

}  // namespace

StudyIdentity Store::identity() {
  std::optional<StudyIdentity> identity;
  db_->run("SELECT id, folder, path FROM identity", {},
           [&](sql::Row row) { identity = StudyIdentity{row.text(), row.text(), row.text()}; });
  if (!identity) db_->report_damage("it has no identity");
  return *identity;
}

Revision Store::latest_revision() {
  std::int64_t id = 0;
  db_->run("SELECT max(id) FROM revisions", {}, [&](sql::Row row) { id = row.integer(); });
  return revision(id);
}

Revision Store::revision(std::int64_t id) {
  std::optional<Revision> revision;
  db_->run("SELECT * FROM revisions WHERE id = ?", {id}, [&](sql::Row plain) {
    Columns row(plain, *db_);
    revision =
        Revision{row.integer(),          row.text(), row.text(), row.text(), row.text(), row.text(),
                 row.list<std::string>()};
  });
  if (!revision) db_->report_damage("a revision of the study is missing");
  return *revision;
}

Progress Store::progress() {
  std::optional<Progress> found;
  db_->run(
      "SELECT state, note, epoch, commits, seed, total, best, last_attempt, last_executor, "
      "seconds, steps, counts FROM progress",
      {}, [&](sql::Row plain) {
        Columns row(plain, *db_);
        Progress progress{row.name<StudyState>(), row.text(),
                          row.integer(),          row.integer(),
                          row.integer(),          {},
                          row.optional_integer(), row.optional_integer(),
                          row.integer(),          row.integer(),
                          row.number(),           row.number()};
        for (const auto& [name, count] : row.json<Map>()) {
          progress.count(row.must(from_name<TrialState>(name))) = row.must_be<std::int64_t>(count);
        }
        found = std::move(progress);
      });
  if (!found) db_->report_damage("it has no counters");
  return *found;
}

void Store::for_each_trial(const std::function<void(Trial)>& visit, TrialId first, TrialId last) {
  constexpr std::size_t kBatchSize = 500;
  const Shapes shapes(*db_);
  std::vector<Unparsed> batch;
  std::future<std::vector<Unparsed>> parsing;
  const auto hand_out = [&](std::vector<Unparsed> parsed) {
    for (Unparsed& entry : parsed) visit(std::move(entry.trial));
  };
  const auto parse_aside = [&] {
    auto earlier = std::exchange(
        parsing, std::async(std::launch::async, parse_all, shapes, std::exchange(batch, {})));
    if (earlier.valid()) hand_out(earlier.get());
  };
  TrialId latest = first - 1;
  db_->run(R"sql(
      SELECT t.id, r.metrics,
             r.seed, r.state, r.reason, r.objectives, r.peak, r.steps, r.seconds, r.reached, r.marks,
             r.budget, r.attempts, r.failures, r.losses, r.failed_attempt, r.folder,
             r.folder_in_doubt, r.earlier_folders, r.owns_metrics_csv, r.code, r.snapshot,
             r.is_retest, r.stop_state, r.stop_reason, r.stop_step, r.stop_value, r.stop_threshold,
             t.revision, t.origin, t.variant, t.key, t.state, t.objectives, t.peak, t.method,
             t.parent, t.first_step, t.finished_as, t.params
      FROM runs r JOIN trials t ON t.id = r.trial
      WHERE r.trial BETWEEN ? AND ? ORDER BY r.trial, r.repeat)sql",
           {first, last}, [&](sql::Row plain) {
             Columns row(plain, *db_);
             const TrialId id = row.integer();
             std::string metrics = row.text();
             Run run = read_run(row);
             if (id != latest) {
               if (id != ++latest) db_->report_damage("a trial is missing");
               if (batch.size() == kBatchSize) parse_aside();
               batch.push_back({read_trial(id, row), row.text()});
             }
             batch.back().trial.runs.push_back(std::move(run));
             batch.back().metrics.push_back(std::move(metrics));
           });
  if (parsing.valid()) hand_out(parsing.get());
  hand_out(parse_all(shapes, std::move(batch)));
}

std::optional<Trial> Store::trial(TrialId id) {
  std::optional<Trial> found;
  for_each_trial([&](Trial trial) { found = std::move(trial); }, id, id);
  return found;
}

std::optional<Trial> Store::trial_with_best_peak(Direction direction) {
  TrialId id = -1;
  db_->run("SELECT id FROM trials WHERE peak IS NOT NULL ORDER BY peak * ?, id LIMIT 1",
           {to_loss(direction, 1)}, [&](sql::Row row) { id = row.integer(); });
  return trial(id);
}

std::vector<Trial> Store::retested_trials() {
  std::vector<TrialId> ids;
  db_->run("SELECT DISTINCT trial FROM runs INDEXED BY retests WHERE is_retest", {},
           [&](sql::Row row) { ids.push_back(row.integer()); });
  std::vector<Trial> trials;
  for (const TrialId id : ids)
    for_each_trial([&](Trial trial) { trials.push_back(std::move(trial)); }, id, id);
  return trials;
}

std::int64_t Store::count_trials_with_lost_runs() {
  std::int64_t count = 0;
  db_->run(
      "SELECT count(DISTINCT trial) FROM runs r INDEXED BY failed_runs JOIN trials t ON t.id = "
      "r.trial WHERE r.state = "
      "'failed' AND t.state != 'failed'",
      {}, [&](sql::Row row) { count = row.integer(); });
  return count;
}

std::vector<Attempt> Store::open_attempts() {
  return read_attempts(*db_, "SELECT * FROM attempts WHERE ending = 'open'");
}

std::vector<Attempt> Store::attempts_of(TrialId trial) {
  return read_attempts(*db_, "SELECT * FROM attempts WHERE trial = ? ORDER BY id", {trial});
}

std::vector<Attempt> Store::latest_attempts(std::int64_t most) {
  return read_attempts(*db_, "SELECT * FROM attempts ORDER BY id DESC LIMIT ?", {most});
}

std::unordered_map<TrialId, double> Store::end_times() {
  std::unordered_map<TrialId, double> times;
  db_->run(R"sql(
      SELECT trial, ended_at FROM attempts JOIN runs USING (trial, repeat)
      WHERE ended_at IS NOT NULL AND NOT is_retest ORDER BY id)sql",
           {}, [&](sql::Row row) {
             double& time = times[row.integer()];
             time = std::max(time, row.number());
           });
  return times;
}

std::vector<Executor> Store::executors() {
  std::vector<Executor> executors;
  db_->run("SELECT * FROM executors ORDER BY id", {}, [&](sql::Row plain) {
    Columns row(plain, *db_);
    executors.push_back({row.integer(),
                         row.text(),
                         row.name<LauncherKind>(),
                         {row.text(), row.text(), row.text(), row.integer(), row.integer()},
                         row.integer(),
                         row.name<ExecutorState>(),
                         row.text(),
                         row.text(),
                         row.text(),
                         row.optional_number(),
                         row.optional_number(),
                         row.optional_number(),
                         row.integer() != 0});
  });
  return executors;
}

Curve Store::curve(RunId run, const std::string& metric) {
  Curve curve;
  db_->run(
      "SELECT step, value FROM points WHERE trial = ? AND repeat = ? AND rank = 0 AND name = ? "
      "ORDER BY step",
      {run.trial, run.repeat, metric},
      [&](sql::Row row) { curve.push_back({row.number(), row.number()}); });
  return curve;
}

std::set<std::string> Store::metric_names(RunId run) {
  std::set<std::string> names;
  db_->run("SELECT DISTINCT name FROM points WHERE trial = ? AND repeat = ? AND rank = 0",
           {run.trial, run.repeat}, [&](sql::Row row) { names.insert(row.text()); });
  return names;
}

RankCurves Store::rank_curves(RunId run) {
  RankCurves curves;
  db_->run(
      "SELECT rank - 1, name, step, value FROM points WHERE trial = ? AND repeat = ? AND rank > 0 "
      "ORDER BY rank, name, step",
      {run.trial, run.repeat}, [&](sql::Row row) {
        auto& own = curves[row.integer()];
        Curve& curve = own[row.text()];
        curve.push_back({row.number(), row.number()});
      });
  return curves;
}

void Store::for_each_point(RunId run, const std::function<void(const Point&)>& visit) {
  db_->run(
      "SELECT name, step, value FROM points WHERE trial = ? AND repeat = ? AND rank = 0 ORDER BY "
      "step",
      {run.trial, run.repeat},
      [&](sql::Row row) { visit({row.text(), row.number(), row.number()}); });
}

}  // namespace assay
