// Reading trials with their runs.
#include "driver/store/columns.hpp"
#include "driver/store/store.hpp"

namespace assay {
namespace {

// The details are its parameters, and then each run's metrics.
Trial with_details(const std::string& file, TrialSummary summary) {
  const columns::Reader reader(file);
  auto detail = summary.details.begin();
  reader.parse(*detail, summary.trial.params);
  for (Run& run : summary.trial.runs) reader.parse(*++detail, run.metrics);
  return std::move(summary.trial);
}

}  // namespace

void Store::for_each_summary(const std::function<void(TrialSummary)>& visit, TrialId first,
                             TrialId last) {
  static const std::string query = "SELECT " + columns::names<Run>("r.") + ", r.trial, " +
                                   columns::names<Trial>("t.") +
                                   " FROM runs r JOIN trials t ON t.id = r.trial"
                                   " WHERE r.trial BETWEEN ? AND ? ORDER BY r.trial, r.repeat";
  std::optional<TrialSummary> summary;
  columns::Reader reader(shown_file_);
  Strings metrics;
  db_->run(query, {first, last}, [&](sql::Row row) {
    Run run = reader.read<Run>(row, &metrics);
    if (const TrialId id = row.integer(); !summary || summary->trial.id != id) {
      if (id != (summary ? summary->trial.id + 1 : first)) db_->report_damage("a trial is missing");
      if (summary) visit(std::move(*summary));
      summary.emplace().details.reserve(2);
      summary->trial = reader.read<Trial>(row, &summary->details);
    }
    summary->trial.runs.push_back(std::move(run));
    summary->details.push_back(std::move(metrics.back()));
    metrics.clear();
  });
  if (summary) visit(std::move(*summary));
}

void Store::for_each_trial(const std::function<void(Trial)>& visit, TrialId first, TrialId last) {
  for_each_summary(
      [&](TrialSummary summary) { visit(with_details(shown_file_, std::move(summary))); }, first,
      last);
}

TrialTable Store::trial_table() {
  TrialTable table(std::bind_front(with_details, shown_file_));
  for_each_summary(
      [&](TrialSummary summary) {
        table.add(std::move(summary.trial), std::move(summary.details));
      },
      0, INT64_MAX);
  return table;
}

std::optional<Trial> Store::trial(TrialId id) {
  std::optional<Trial> found;
  for_each_trial([&](Trial trial) { found = std::move(trial); }, id, id);
  return found;
}

std::optional<Trial> Store::trial_with_key(ConfigurationKey exact_key) {
  TrialId id = -1;
  db_->run("SELECT id FROM trials WHERE exact_key = ? AND outdated = '' LIMIT 1",
           {static_cast<std::int64_t>(exact_key)}, [&](sql::Row row) { id = row.integer(); });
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
