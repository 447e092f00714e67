#include <algorithm>

#include "driver/store/columns.hpp"
#include "driver/store/store.hpp"

namespace assay {
namespace {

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
      "seconds, steps, counts, has_fixed_units, series FROM progress",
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
        if (const auto flag = row.optional_integer()) progress.has_fixed_units = *flag != 0;
        for (const Value& choice : row.json<List>()) {
          const List& parts = row.tuple(choice, 4);
          progress.series.push_back({row.must_be<std::string>(parts[0]), row.series_kind(parts[1]),
                                     row.must_be<std::string>(parts[2]),
                                     row.must_be<std::string>(parts[3])});
        }
        found = std::move(progress);
      });
  if (!found) db_->report_damage("it has no counters");
  return *found;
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

MetricHistory Store::history(RunId run, const std::string& metric) {
  MetricHistory history;
  db_->run(
      "SELECT step, value, replaced_count, replaced_total FROM points WHERE trial = ? AND repeat = "
      "? "
      "AND rank = 0 AND name = ? ORDER BY step",
      {run.trial, run.repeat, metric}, [&](sql::Row row) {
        const Point point{.step = row.number(), .value = row.number()};
        history.add(point);
        if (const Replaced replaced{row.number(), row.number()}; replaced.count > 0)
          history.replaced[point.step] = replaced;
      });
  return history;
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
