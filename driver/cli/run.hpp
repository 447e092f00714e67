#pragma once

#include <functional>

#include "driver/cli/commands.hpp"
#include "driver/study/owned_study.hpp"

namespace assay::cli {

OpenOptions open_options(const Arguments& arguments);

// Drives the study to its end, prints the closing summary, and returns the exit status.
int drive_and_report(const Arguments& arguments, OwnedStudy& study, StudyMachine& machine,
                     const std::function<void()>& on_listening = {});

// Runs, resumes or extends the study that the arguments define.
int run_study(const Arguments& arguments,
              const std::function<void(const OwnedStudy&)>& on_listening = {});

}  // namespace assay::cli
