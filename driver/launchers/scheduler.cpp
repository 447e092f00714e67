#include "driver/launchers/scheduler.hpp"

#include <algorithm>

#include "common/base/entry.hpp"
#include "common/base/error.hpp"

namespace assay {

const SchedulerEntry& scheduler_for(LauncherKind kind) {
  static const std::vector entries{
      ASSAY_ENTRY(SchedulerEntry, slurm_jobs_entry),
      ASSAY_ENTRY(SchedulerEntry, slurm_steps_entry),
      ASSAY_ENTRY(SchedulerEntry, yarn_entry),
  };
  const auto found = std::ranges::find(entries, kind, &SchedulerEntry::kind);
  ASSAY_ASSERT(found != entries.end());
  return *found;
}

}  // namespace assay
