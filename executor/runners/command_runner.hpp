#pragma once

#include <memory>

#include "common/base/log.hpp"
#include "common/os/processes.hpp"
#include "executor/runners/runner.hpp"

namespace assay::executor {

// Runs each attempt as a process of its own. The study's folder is the working directory.
std::unique_ptr<Runner> make_command_runner(Mark mark, Log log);

}  // namespace assay::executor
