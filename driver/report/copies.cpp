#include "driver/report/copies.hpp"

#include <cfloat>
#include <set>

#include "common/metrics/metrics_table.hpp"
#include "common/model/layout.hpp"
#include "common/os/files.hpp"
#include "common/space/json.hpp"
#include "driver/report/study_report.hpp"
#include "driver/report/trial_report.hpp"

namespace assay {
namespace {

// How Assay's result.json is told from one that the trial wrote.
constexpr std::string_view kResultOpening = "{\n  \"written_by\": \"assay\"";

bool is_blank(const std::string& path) { return file_size(path).value_or(0) == 0; }

void export_metrics(Store& store, RunId id, const Run& run, const std::string& folder) {
  std::string path = resolve_path(folder, layout::kMetrics);
  const bool ran_undisturbed = run.attempts == 1 && run.state == TrialState::Completed;
  if (ran_undisturbed && !run.owns_metrics_csv && !is_blank(path)) return;
  if (run.owns_metrics_csv || MetricsTable(path, true).displaced())
    path = resolve_path(folder, layout::kSpareMetrics);

  MetricsTable table(path, true);
  std::set<std::string> seen;
  store.for_each_point(id, [&](Point point) {
    if (seen.insert(point.name).second) point.supersedes_from = -DBL_MAX;
    table.add(point);
  });
  table.finish();
  if (is_blank(path)) replace_file(path, "step\n");
}

}  // namespace

void export_study(const StudyView& study) {
  Replacement csv(resolve_path(study.dir, layout::kTrialsCsv));
  write_trials_csv(study, [&](std::string_view row) { csv.write(row); });
  csv.commit();
  replace_file(resolve_path(study.dir, layout::kResult), to_pretty_json(status_json(study)));
}

void export_run(const StudyView& study, const Trial& trial, std::int64_t repeat) {
  const Run& run = trial.runs.at(repeat);
  const std::string folder = resolve_path(study.dir, run.folder);
  if (!is_folder(folder)) make_folder(folder);
  export_metrics(study.store, {trial.id, repeat}, run, folder);

  const std::string opening =
      read_file(resolve_path(folder, layout::kResult), kResultOpening.size()).value_or("");
  const bool is_ours = opening.empty() || opening == kResultOpening;
  Map result = trial_json(study.dir, trial);
  result.insert(result.begin(), {"written_by", "assay"});
  replace_file(resolve_path(folder, is_ours ? layout::kResult : layout::kSpareResult),
               to_pretty_json(result));
}

bool lacks_copies(const std::string& study_dir, const Run& run) {
  const std::string folder = resolve_path(study_dir, run.folder);
  return is_blank(resolve_path(folder, layout::kResult)) ||
         is_blank(
             resolve_path(folder, run.owns_metrics_csv ? layout::kSpareMetrics : layout::kMetrics));
}

}  // namespace assay
