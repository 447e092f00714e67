#pragma once

#include <cstdint>
#include <string>

#include "common/base/text.hpp"

// Frozen copies of a study's working directory, numbered from 1.
//
// What looks like code is copied. What looks like data or an environment is only linked to: large
// files, hidden folders, and folders that are large or hold a Python environment. Studies' own
// folders are left out. Failures throw Error.
namespace assay {

std::int64_t latest_snapshot(const std::string& study_dir);  // 0 if there is none.

// It is there whole, or not at all. Returns its number.
std::int64_t take_snapshot(const std::string& study_dir, const std::string& work_dir);

// The files that a new snapshot would have, and this one lacks or has otherwise.
Strings changes_since(std::int64_t snapshot, const std::string& study_dir,
                      const std::string& work_dir);

}  // namespace assay
