#include <cmath>

#include "common/base/names.hpp"
#include "common/space/json.hpp"
#include "driver/store/store.hpp"

namespace assay {
namespace {

// Reads columns that hold more than SQLite checks, and reports any that makes no sense as damage.
class Columns : public sql::Row {
 public:
  Columns(sql::Row row, const sql::Database& db) : sql::Row(row), db_(db) {}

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

  template <class Enum>
  Enum name() {
    return must(from_name<Enum>(text()));
  }

  template <class Shape>
  Shape json() {
    const std::string json = text();
    return json == "[]" ? Shape() : must_be<Shape>(must(parse_json(json)));
  }

  template <class Item>
  std::vector<Item> list() {
    std::vector<Item> items;
    for (const Value& item : json<List>()) items.push_back(must_be<Item>(item));
    return items;
  }

  const List& tuple(const Value& value, std::size_t size) const {
    if (must_be<List>(value).size() != size) db_.report_damage("a record has the wrong shape");
    return must_be<List>(value);
  }

 private:
  const sql::Database& db_;
};

std::map<std::string, Sample> read_metrics(Columns& row) {
  std::map<std::string, Sample> metrics;
  for (const auto& [name, sample] : row.json<Map>()) {
    const List& parts = row.tuple(sample, 2);
    const auto* spelled = parts[1].as<std::string>();
    metrics[name] = {row.must(parts[0].number()),
                     row.must(spelled != nullptr ? parse_float(*spelled) : parts[1].number())};
  }
  return metrics;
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
          .values = row.list<double>(),
          .peak = row.optional_number(),
          .metrics = read_metrics(row),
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
  if (const auto state = from_name<TrialState>(row.text())) {
    run.stop = StopOrder{row.text(), row.optional_number(), row.optional_number(),
                         row.optional_number(), *state};
  }
  return run;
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
  std::optional<Trial> trial;
  db_->run(R"sql(
      SELECT t.id, t.revision, t.origin, t.variant, t.key, t.params, t.state, t.objectives, t.peak,
           t.method, t.parent, t.first_step, t.finished_as,
             r.seed, r.state, r.reason, r.objectives, r.peak, r.metrics, r.steps, r.seconds,
           r.reached, r.marks, r.budget, r.attempts,
             r.failures, r.losses, r.failed_attempt, r.folder, r.folder_in_doubt, r.earlier_folders,
             r.owns_metrics_csv, r.code, r.snapshot, r.is_retest,
           r.stop_state, r.stop_reason, r.stop_step, r.stop_value, r.stop_threshold
      FROM runs r JOIN trials t ON t.id = r.trial
      WHERE r.trial BETWEEN ? AND ? ORDER BY r.trial, r.repeat)sql",
           {first, last}, [&](sql::Row plain) {
             Columns row(plain, *db_);
             Trial next{row.integer(),
                        row.integer(),
                        row.name<Origin>(),
                        row.text(),
                        static_cast<ConfigurationKey>(row.integer()),
                        row.json<Map>(),
                        row.name<TrialState>(),
                        row.list<double>(),
                        row.optional_number(),
                        {},
                        row.text(),
                        row.optional_integer(),
                        row.number(),
                        row.integer()};
             if (!trial || trial->id != next.id) {
               if (next.id != (trial ? trial->id + 1 : first))
                 db_->report_damage("a trial is missing");
               if (trial) visit(std::move(*trial));
               trial = std::move(next);
             }
             trial->runs.push_back(read_run(row));
           });
  if (trial) visit(std::move(*trial));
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
