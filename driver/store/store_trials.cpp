// Reading trials with their runs.
#include "driver/store/columns.hpp"
#include "driver/store/store.hpp"

namespace assay {
namespace {

// The details are its parameters, and then each run's metrics.
Trial complete(const Shapes& shapes, TrialSummary summary) {
  auto detail = summary.details.begin();
  summary.trial.params = shapes.parse<Map>(*detail);
  for (Run& run : summary.trial.runs) {
    for (const auto& [name, sample] : shapes.parse<Map>(*++detail)) {
      const List& parts = shapes.tuple(sample, 2);
      const auto* spelled = parts[1].as<std::string>();
      run.metrics[name] = {
          shapes.must(parts[0].number()),
          shapes.must(spelled != nullptr ? parse_float(*spelled) : parts[1].number())};
    }
  }
  return std::move(summary.trial);
}

Curve read_rung_values(Columns& row) {
  Curve rung_values;
  for (const Value& mark : row.json<List>()) {
    const List& parts = row.tuple(mark, 2);
    rung_values.push_back({row.must(parts[0].number()), row.must(parts[1].number())});
  }
  return rung_values;
}

// Nearly all runs have the same series, so the text is parsed only when it changes.
class SeriesKinds {
 public:
  const std::map<std::string, SeriesKind>& read(Columns& row) {
    if (std::string json = row.text(); json != json_) {
      kinds_.clear();
      for (const auto& [name, kind] : json.empty() ? Map() : row.parse<Map>(json))
        kinds_[name] = row.series_kind(kind);
      json_ = std::move(json);
    }
    return kinds_;
  }

 private:
  std::string json_;
  std::map<std::string, SeriesKind> kinds_;
};

Run read_run(Columns& row, SeriesKinds& kinds) {
  Run run{.seed = row.integer(),
          .state = row.name<TrialState>(),
          .reason = row.text(),
          .values = row.numbers(),
          .peak = row.optional_number(),
          .steps = row.integer(),
          .seconds = row.number(),
          .reached = row.number(),
          .rung_values = read_rung_values(row),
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
  run.series = kinds.read(row);
  run.points_received = row.integer();
  run.has_lost_checkpoints = row.integer() != 0;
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

}  // namespace

void Store::for_each_summary(const std::function<void(TrialSummary)>& visit, TrialId first,
                             TrialId last) {
  std::optional<TrialSummary> summary;
  SeriesKinds kinds;
  db_->run(R"sql(
      SELECT t.id, r.metrics,
             r.seed, r.state, r.reason, r.objectives, r.peak, r.steps, r.seconds, r.reached, r.marks,
             r.budget, r.attempts, r.failures, r.losses, r.failed_attempt, r.folder,
             r.folder_in_doubt, r.earlier_folders, r.owns_metrics_csv, r.code, r.snapshot,
             r.is_retest, r.stop_state, r.stop_reason, r.stop_step, r.stop_value, r.stop_threshold,
             r.series, r.points_received, r.has_lost_checkpoints,
             t.revision, t.origin, t.variant, t.key, t.state, t.objectives, t.peak, t.method,
             t.parent, t.first_step, t.finished_as, t.params
      FROM runs r JOIN trials t ON t.id = r.trial
      WHERE r.trial BETWEEN ? AND ? ORDER BY r.trial, r.repeat)sql",
           {first, last}, [&](sql::Row plain) {
             Columns row(plain, *db_);
             const TrialId id = row.integer();
             std::string metrics = row.text();
             Run run = read_run(row, kinds);
             if (!summary || summary->trial.id != id) {
               if (id != (summary ? summary->trial.id + 1 : first))
                 db_->report_damage("a trial is missing");
               if (summary) visit(std::move(*summary));
               summary = {read_trial(id, row)};
               summary->details.reserve(2);
               summary->details.push_back(row.text());
             }
             summary->trial.runs.push_back(std::move(run));
             summary->details.push_back(std::move(metrics));
           });
  if (summary) visit(std::move(*summary));
}

void Store::for_each_trial(const std::function<void(Trial)>& visit, TrialId first, TrialId last) {
  for_each_summary(
      [&](TrialSummary summary) { visit(complete(Shapes(shown_file_), std::move(summary))); },
      first, last);
}

TrialTable Store::roster() {
  TrialTable roster([file = shown_file_](TrialSummary summary) {
    return complete(Shapes(file), std::move(summary));
  });
  for_each_summary(
      [&](TrialSummary summary) {
        roster.add(std::move(summary.trial), std::move(summary.details));
      },
      0, INT64_MAX);
  return roster;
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

}  // namespace assay
