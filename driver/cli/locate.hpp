#pragma once

#include <string>

#include "driver/cli/commands.hpp"
#include "driver/runtime/definition.hpp"

// What STUDY stands for: a study file, a folder that holds a study.yaml, or a study's own folder.
namespace assay::cli {

// The absolute folder of a study that has been run. Throws UsageError.
std::string locate_study(const Arguments& arguments);

struct LoadedStudy {
  std::string dir;  // It may not exist yet.
  Definition definition;
  Strings warnings;
};

// The study as the arguments define it, vetted. Creates nothing. Throws UsageError.
LoadedStudy load_study(const Arguments& arguments, bool runs_commands = true);

// The study as it last ran, or its file as it is now with the settings that it last ran with.
LoadedStudy reload_study(const Arguments& arguments);

void show_warnings(const LoadedStudy& study);

}  // namespace assay::cli
