#include "driver/study/packer.hpp"

#include <algorithm>

#include "driver/store/packs.hpp"

namespace assay {

void Packer::offer(const Trial& trial, const Progress& progress) {
  const auto may_be_written = [](const Run& run) {
    return run.folder_in_doubt || !run.earlier_folders.empty();
  };
  if (!is_wanted_ || !trial.is_done() || progress.best == trial.id ||
      std::ranges::any_of(trial.runs, may_be_written))
    return;
  const std::lock_guard lock(waiting_mutex_);
  if (waiting_[trial.id / packs::kTrialsPerVolume].insert(trial.id).second) ++count_;
}

void Packer::reopen(const Trial& trial) {
  if (trial.finished_as == 0 || trial.is_done()) return;
  const std::scoped_lock locks(folders_mutex_, waiting_mutex_);
  if (const auto volume = waiting_.find(trial.id / packs::kTrialsPerVolume);
      volume != waiting_.end()) {
    count_ -= static_cast<std::int64_t>(volume->second.erase(trial.id));
    if (volume->second.empty()) waiting_.erase(volume);
  }
  packs::unpack(study_dir_, trial.id, study_dir_);
}

bool Packer::has_waiting(std::int64_t volumes) const {
  const std::lock_guard lock(waiting_mutex_);
  return count_ >= volumes * packs::kTrialsPerVolume;
}

bool Packer::pack_volume() {
  const std::lock_guard folders_lock(folders_mutex_);
  std::unique_lock lock(waiting_mutex_);
  if (waiting_.empty()) return false;
  const auto fullest = waiting_.extract(std::ranges::max_element(
      waiting_, {}, [](const auto& entry) { return entry.second.size(); }));
  count_ -= std::ssize(fullest.mapped());
  lock.unlock();
  packs::pack(study_dir_, fullest.mapped());
  return true;
}

}  // namespace assay
