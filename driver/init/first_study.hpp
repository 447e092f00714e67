#pragma once

#include <optional>
#include <string>

#include "driver/init/script_runs.hpp"

namespace assay::init {

struct Request {
  Strings command;
  std::optional<std::string> log;  // A saved output. Without one, a trial run is made.
  std::string study_folder;        // Where the file will lie.
  RunLimits limits;
};

struct FirstStudy {
  std::string text;
  Strings warnings;
  Strings gaps;  // Keys that the user must fill in.
};

// Runs the script to learn about it. Throws Error.
FirstStudy draft_first_study(const Request& request);

}  // namespace assay::init
