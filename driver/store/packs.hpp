#pragma once

#include <optional>
#include <set>
#include <string>

#include "common/base/ids.hpp"

// Trials' folders in SQLite archives, one volume for each thousand ids. A volume is only ever
// replaced whole, so readers need no lock. A trial's folder, where there is one, is the later of
// the two. Failures throw Error.
namespace assay::packs {

inline constexpr TrialId kTrialsPerVolume = 1000;

std::string volume_of(const std::string& study_dir, TrialId trial);

// Moves the folders of trials that share a volume into it. One with checkpoints, links or large
// files stays. For the study's owner only.
void pack(const std::string& study_dir, const std::set<TrialId>& trials);

// Makes the trial's folder below `into`, unless it is there or was never packed. True if it did.
bool unpack(const std::string& study_dir, TrialId trial, const std::string& into);

// A file, by its path from the study's folder, if its trial is packed.
std::optional<std::string> read(const std::string& study_dir, TrialId trial,
                                const std::string& path);

}  // namespace assay::packs
