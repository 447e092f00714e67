#include <cmath>

#include "common/base/names.hpp"
#include "common/space/json.hpp"
#include "driver/store/store.hpp"

namespace assay {
namespace {

std::string metrics_json(const Run& run) {
  Map metrics;
  for (const auto& [name, sample] : run.metrics) {
    // JSON has no NaN or infinity.
    const Value value =
        std::isfinite(sample.value) ? Value(sample.value) : Value(format_number(sample.value));
    metrics.push_back({name, List{sample.step, value}});
  }
  return to_json(metrics);
}

List kind_json(const SeriesKind& kind) {
  return {name_of(kind.source), kind.preference, name_of(kind.unit), kind.scale,
          kind.is_provisional};
}

std::string series_json(const Run& run) {
  Map series;
  for (const auto& [name, kind] : run.series) series.push_back({name, kind_json(kind)});
  return series.empty() ? "" : to_json(series);
}

void write(sql::Database& db, const Progress& progress) {
  List choices;
  for (const SeriesChoice& choice : progress.series)
    choices.emplace_back(List{choice.name, kind_json(choice.kind), choice.text, choice.doubt});
  Map counts;
  for (const char* name : names_of(TrialState{}))
    counts.push_back({name, progress.counts.at(counts.size())});
  db.run("REPLACE INTO progress VALUES (1, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
         {name_of(progress.state), progress.note, progress.epoch, progress.commits, progress.seed,
          to_json(counts), progress.total, progress.best, progress.last_attempt,
          progress.last_executor, progress.seconds, progress.steps, progress.has_fixed_units,
          to_json(choices)});
}

void write(sql::Database& db, RunId id, const Run& run) {
  List rung_values;
  for (const auto& [step, value] : run.rung_values) rung_values.emplace_back(List{step, value});
  const StopOrder stop = run.stop.value_or(StopOrder{});
  const auto stop_state = run.stop ? std::optional(name_of(stop.state)) : std::nullopt;
  db.run(
      "REPLACE INTO runs VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, "
      "?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
      {id.trial,
       id.repeat,
       run.seed,
       name_of(run.state),
       run.reason,
       to_json(run.values),
       run.peak,
       metrics_json(run),
       run.steps,
       run.seconds,
       run.reached,
       to_json(rung_values),
       run.budget,
       run.attempts,
       run.failures,
       run.losses,
       run.failed_attempt,
       run.folder,
       run.folder_in_doubt,
       to_json(run.earlier_folders),
       run.owns_metrics_csv,
       run.code,
       run.snapshot,
       stop_state,
       stop.reason,
       stop.step,
       stop.value,
       stop.threshold,
       run.is_retest,
       series_json(run),
       run.points_received,
       run.has_lost_checkpoints});
}

void write(sql::Database& db, const Trial& trial) {
  db.run("REPLACE INTO trials VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
         {trial.id, trial.revision, name_of(trial.origin), trial.variant,
          static_cast<std::int64_t>(trial.key), to_json(trial.params), name_of(trial.state),
          to_json(trial.values), trial.peak, trial.method, trial.parent, trial.first_step,
          trial.finished_as});
  RunId id{trial.id, 0};
  for (const Run& run : trial.runs) {
    write(db, id, run);
    ++id.repeat;
  }
}

void write(sql::Database& db, const Attempt& attempt) {
  List ranks;
  for (const Rank& rank : attempt.ranks)
    ranks.emplace_back(List{rank.executor, rank.slot, rank.received, rank.port, rank.is_open});
  db.run("REPLACE INTO attempts VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
         {attempt.id, attempt.run.trial, attempt.run.repeat, attempt.number, to_json(ranks),
          attempt.budget, attempt.checkpoint_source, name_of(attempt.cause),
          name_of(attempt.ending), attempt.detail, attempt.started_at, attempt.ended_at});
}

void write(sql::Database& db, const Executor& executor) {
  const ProcessIdentity& process = executor.process;
  db.run("REPLACE INTO executors VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
         {executor.id, executor.name, name_of(executor.launcher), process.host, process.boot,
          process.pid_space, process.pid, process.start_ticks, executor.slots,
          name_of(executor.state), executor.note, executor.job, executor.node, executor.launched_at,
          executor.joined_at, executor.left_at, executor.was_lost});
}

void write(sql::Database& db, const PointChange& change) {
  const auto [trial, repeat] = change.run;
  if (change.erase_all)
    db.run("DELETE FROM points WHERE trial = ? AND repeat = ?", {trial, repeat});
  if (!change.erased_metric.empty())
    db.run("DELETE FROM points WHERE trial = ? AND repeat = ? AND name = ?",
           {trial, repeat, change.erased_metric});
  for (const Point& point : change.points) {
    if (point.supersedes_from) {
      db.run(
          "DELETE FROM points WHERE trial = ? AND repeat = ? AND rank = ? AND name = ? AND step >= "
          "?",
          {trial, repeat, change.rank, point.name, point.supersedes_from});
    }
    // A NaN, which is NULL here, is not counted when a number replaces it. See MetricHistory.
    db.run(R"sql(
        INSERT INTO points VALUES (?1, ?2, ?3, ?4, ?5, ?6, 0, 0) ON CONFLICT DO UPDATE SET
          replaced_count = replaced_count + (?7 AND value IS NOT NULL),
          replaced_total = replaced_total + iif(?7, coalesce(value, 0), 0), value = ?6)sql",
           {trial, repeat, change.rank, point.name, point.step, point.value,
            point.role == PointRole::Report});
  }
}

}  // namespace

void Store::commit(const Changes& changes, const StudyIdentity* identity,
                   const Revision* revision) {
  db_->transact([&] {
    if (identity != nullptr) {
      db_->run("REPLACE INTO identity VALUES (1, ?, ?, ?)",
               {identity->id, identity->folder, identity->path});
    }
    if (revision != nullptr) {
      db_->run("REPLACE INTO revisions VALUES (?, ?, ?, ?, ?, ?, ?)",
               {revision->id, revision->text, revision->name, revision->file, revision->work_dir,
                revision->relative_work_dir, to_json(revision->settings)});
    }
    write(*db_, changes.progress);
    for (const Trial& trial : changes.trials) write(*db_, trial);
    for (const Attempt& attempt : changes.attempts) write(*db_, attempt);
    for (const Executor& executor : changes.executors) write(*db_, executor);
    for (const PointChange& change : changes.points) write(*db_, change);
  });
}

}  // namespace assay
