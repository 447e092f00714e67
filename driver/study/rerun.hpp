#pragma once

#include "driver/study/locate.hpp"

// A rerun is a study of one trial in the first one's reruns/, so it has every launcher and
// guarantee.
namespace assay {

struct RerunRequest {
  std::optional<TrialId> trial;  // It is the winner if this is absent.
  Strings settings;              // Each is NAME=VALUE, for a parameter or a key of the study.
  std::optional<std::int64_t> seed;
};

// Creates nothing. Throws UsageError, or Error if the study has no winner.
LoadedStudy define_rerun(const std::string& study_dir, const RerunRequest& request);

}  // namespace assay
