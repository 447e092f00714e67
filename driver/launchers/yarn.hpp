#pragma once

#include "driver/launchers/scheduler.hpp"

namespace assay {

// An application of Hadoop's distributed shell for each executor.
std::unique_ptr<Scheduler> make_yarn(const Site& site, const std::atomic<bool>& cancelled);

}  // namespace assay
