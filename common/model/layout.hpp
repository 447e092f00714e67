#pragma once

#include <string>

// The names in a study's folder.
namespace assay::layout {

inline constexpr const char* kStudyFile = "study.yaml";
inline constexpr const char* kStore = "study.db";
inline constexpr const char* kTrialsCsv = "trials.csv";
inline constexpr const char* kDriverLog = "driver.log";
inline constexpr const char* kDriverAddress = "driver.json";
inline constexpr const char* kKeys = "keys";
inline constexpr const char* kOwner = "owner";
inline constexpr const char* kExecutors = "executors";
inline constexpr const char* kTrials = "trials";
inline constexpr const char* kResult = "result.json";  // In a run's folder too.

// In a run's folder.
inline constexpr const char* kParams = "hparams.json";
inline constexpr const char* kOutput = "output.log";
inline constexpr const char* kMetrics = "metrics.csv";
inline constexpr const char* kCheckpoints = "checkpoints";
inline constexpr const char* kAttempts = "attempts";

// Used where the trial wrote a file of the usual name itself.
inline constexpr const char* kSpareMetrics = "assay-metrics.csv";
inline constexpr const char* kSpareResult = "assay-result.json";

inline std::string executor_log(const std::string& executor) {
  return std::string(kExecutors) + "/" + executor + ".log";
}

// Reports that an executor could not deliver.
inline std::string executor_spool(const std::string& executor) {
  return std::string(kExecutors) + "/" + executor + ".spool";
}

}  // namespace assay::layout
