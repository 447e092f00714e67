#include "driver/launchers/scheduler.hpp"

#include "driver/launchers/slurm.hpp"
#include "driver/launchers/yarn.hpp"

namespace assay {

std::unique_ptr<Scheduler> make_scheduler(const Site& site, LauncherKind kind,
                                          const std::atomic<bool>& cancelled) {
  if (kind == LauncherKind::Yarn) return make_yarn(site, cancelled);
  return kind == LauncherKind::Srun ? make_slurm_steps(site, cancelled)
                                    : make_slurm_jobs(site, cancelled);
}

const char* scheduler_name(LauncherKind kind) {
  return kind == LauncherKind::Yarn ? "YARN" : "Slurm";
}

}  // namespace assay
