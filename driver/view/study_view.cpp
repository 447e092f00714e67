#include "driver/view/study_view.hpp"

#include <algorithm>
#include <utility>

#include "common/command/words.hpp"
#include "common/folders/scripts.hpp"
#include "common/model/layout.hpp"
#include "common/os/files.hpp"
#include "driver/core/standings.hpp"
#include "driver/view/finalists.hpp"

namespace assay {
namespace {

Trial as_seen(Trial trial, bool has_driver) {
  if (has_driver) return trial;
  if (trial.state == TrialState::Running) trial.state = TrialState::Queued;
  for (Run& run : trial.runs) {
    if (run.state == TrialState::Running) run.state = TrialState::Queued;
  }
  return trial;
}

}  // namespace

Progress StudyView::progress() const {
  Progress progress = store.progress();
  if (!driver)
    progress.count(TrialState::Queued) += std::exchange(progress.count(TrialState::Running), 0);
  return progress;
}

std::optional<Trial> StudyView::trial(TrialId id) const {
  auto trial = store.trial(id);
  return trial ? std::optional(as_seen(std::move(*trial), driver.has_value())) : std::nullopt;
}

void StudyView::for_each_trial(const std::function<void(const Trial&)>& visit, TrialId first,
                               TrialId last) const {
  store.for_each_trial([&](Trial trial) { visit(as_seen(std::move(trial), driver.has_value())); },
                       first, last);
}

std::vector<Trial> StudyView::winners() const {
  std::vector<Trial> front;
  if (auto finalists = finalists_of(*this); !finalists.empty())
    return {std::move(finalists.front().trial)};
  if (spec.objectives.size() == 1) {
    if (auto best = trial(store.progress().best.value_or(-1))) front.push_back(std::move(*best));
    return front;
  }
  core::Standings standings(spec);
  store.for_each_summary([&](const TrialSummary& summary) { standings.update(summary.trial); });
  for (const TrialId id :
       standings.best_first({standings.front().begin(), standings.front().end()}))
    front.push_back(*trial(id));
  return front;
}

Invocation StudyView::invocation_of(const Trial& trial) const {
  constexpr int kExamplePort = 29500;
  const StudySpec then = spec_of_revision(trial.revision);
  if (then.command.words.empty()) return {};  // It came through ask-tell.
  const Run& run = trial.runs.front();
  const CommandSpec command = command_for(then, trial.variant);
  const RunContext context{.trial = trial.id,
                           .seed = run.seed,
                           .study_dir = dir,
                           .folder = resolve_path(dir, run.folder),
                           .budget = then.stopping.max_steps,
                           .port = kExamplePort};
  return expand_for_shell(command, trial.params, context);
}

std::string StudyView::command_line_of(const Trial& trial) const {
  const std::int64_t snapshot = trial.runs.front().snapshot;
  const std::string work_dir =
      snapshot > 0 ? resolve_path(dir, layout::snapshot(snapshot)) : spec.command.work_dir;
  Invocation invocation = invocation_of(trial);
  std::string folder = shown_path(work_dir);
  if (!invocation.cwd.empty() && !spec.command.is_warm()) {
    invocation.argv = with_absolute_scripts(invocation.argv, work_dir);
    folder = shown_path(invocation.cwd);
  }
  return (folder == "." ? "" : "cd " + shell_quote(folder) + " && ") + shell_line(invocation);
}

}  // namespace assay
