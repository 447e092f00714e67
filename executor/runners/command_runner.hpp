#pragma once

#include <memory>

#include "common/base/log.hpp"
#include "common/os/processes.hpp"
#include "executor/runners/runner.hpp"

namespace assay::executor {

// Takes each attempt from its folder to its outcome. The study's folder is the working directory.
// With `prepares_folders` off, the caller has done that.
std::unique_ptr<Runner> make_command_runner(std::int64_t slot, ProcessTag tag, Log log,
                                            bool prepares_folders = true);

}  // namespace assay::executor
