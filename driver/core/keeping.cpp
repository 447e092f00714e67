// Which finished trials keep their checkpoints under `keep`.
#include "driver/core/trials.hpp"

#include <algorithm>

namespace assay::core {

void Trials::review_checkpoints(const Trial& trial) {
  if (!spec_.keep_best) return;
  spared_.erase(trial.id);
  // One that is excluded may count again, and loses nothing meanwhile.
  if (!is_finished(trial.state) || trial.is_excluded()) return;
  spared_[trial.id] = trial.retests() > 0;
  discard_unspared(needed_parents());
}

void Trials::review_all_checkpoints() {
  if (!spec_.keep_best) return;
  table_.for_each_summary([&](const Trial& trial) {
    if (is_finished(trial.state) && !trial.is_excluded()) spared_[trial.id] = trial.retests() > 0;
  });
  discard_unspared(needed_parents());
}

// A child that starts over needs its parent's checkpoints again.
std::set<TrialId> Trials::needed_parents() const {
  std::set<TrialId> parents;
  for (const auto& [phase, runs] : runs_) {
    for (const RunId child : runs) {
      if (const auto parent = table_[child.trial].parent) parents.insert(*parent);
    }
  }
  return parents;
}

void Trials::discard_unspared(const std::set<TrialId>& parents) {
  std::vector<TrialId> ids;
  ids.reserve(spared_.size());
  for (const auto& [id, is_finalist] : spared_) ids.push_back(id);
  std::int64_t places = *spec_.keep_best;
  // Any of a retest's finalists may win, and one of an earlier retest still may.
  if (spec_.retest && places > 0) places = std::max(places, spec_.retest->top);
  const std::set<TrialId> best = standings_.worth_keeping(ids, places);
  for (const TrialId id : ids) {
    if ((spared_.at(id) && places > 0) || best.contains(id) || standings_.front().contains(id) ||
        parents.contains(id))
      continue;
    spared_.erase(id);
    for (const Trial trial = table_.copy_of(id); const RunId run_id : runs_of(trial)) {
      const Run& run = trial.runs[run_id.repeat];
      if (!is_finished(run.state)) continue;
      // It is ordered again after a restart, since a crash may have come before the deletion.
      outbox_.add(Discard{run.folders()});
      if (!run.has_lost_checkpoints) edit(run_id).has_lost_checkpoints = true;
    }
  }
}

}  // namespace assay::core
