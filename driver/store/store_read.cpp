#include <algorithm>

#include "driver/store/columns.hpp"
#include "driver/store/store.hpp"

namespace assay {
namespace {

template <class Record>
std::vector<Record> select(sql::Database& db, const char* from,
                           const std::vector<sql::Argument>& arguments = {}) {
  std::vector<Record> records;
  columns::Reader reader(db.shown_as());
  db.run("SELECT " + columns::names<Record>() + " FROM " + from, arguments,
         [&](sql::Row row) { records.push_back(reader.read<Record>(row)); });
  return records;
}

template <class Record>
Record select_one(sql::Database& db, const char* if_missing, const char* from,
                  const std::vector<sql::Argument>& arguments = {}) {
  std::vector<Record> records = select<Record>(db, from, arguments);
  if (records.empty()) db.report_damage(if_missing);
  return std::move(records.front());
}

constexpr const char* kNoRevision = "a revision of the study is missing";

}  // namespace

StudyIdentity Store::identity() {
  return select_one<StudyIdentity>(*db_, "it has no identity", "identity");
}

Revision Store::latest_revision() {
  return select_one<Revision>(*db_, kNoRevision, "revisions ORDER BY id DESC LIMIT 1");
}

Revision Store::revision(std::int64_t id) {
  return select_one<Revision>(*db_, kNoRevision, "revisions WHERE id = ?", {id});
}

Progress Store::progress() { return select_one<Progress>(*db_, "it has no counters", "progress"); }

std::vector<Attempt> Store::open_attempts() {
  return select<Attempt>(*db_, "attempts WHERE ending = 'open'");
}

std::vector<Attempt> Store::attempts_of(TrialId trial) {
  return select<Attempt>(*db_, "attempts WHERE trial = ? ORDER BY id", {trial});
}

std::vector<Attempt> Store::latest_attempts(std::int64_t most) {
  return select<Attempt>(*db_, "attempts ORDER BY id DESC LIMIT ?", {most});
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

std::vector<Executor> Store::executors() { return select<Executor>(*db_, "executors ORDER BY id"); }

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

std::vector<MetricHistory> Store::histories(RunId run, const std::vector<Objective>& objectives) {
  std::vector<MetricHistory> all;
  all.reserve(objectives.size());
  for (const Objective& objective : objectives) all.push_back(history(run, objective.metric));
  return all;
}

std::set<std::string> Store::metric_names(RunId run) {
  std::set<std::string> names;
  db_->run("SELECT DISTINCT name FROM points WHERE trial = ? AND repeat = ? AND rank = 0",
           {run.trial, run.repeat}, [&](sql::Row row) { names.insert(row.text()); });
  return names;
}

std::map<std::string, double> Store::metrics_at(RunId run, double step) {
  std::map<std::string, double> values;
  db_->run(
      "SELECT name, value FROM points WHERE trial = ? AND repeat = ? AND rank = 0 AND step = ?",
      {run.trial, run.repeat, step}, [&](sql::Row row) {
        double& value = values[row.text()];
        value = row.number();
      });
  return values;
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
