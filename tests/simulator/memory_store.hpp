#pragma once

#include <map>

#include "common/model/study_spec.hpp"
#include "driver/core/effects.hpp"

namespace assay::sim {

// What has been committed. It checks that no commit rewrites history.
struct MemoryStore {
  Progress progress;
  std::vector<Trial> trials;
  std::map<AttemptId, Attempt> attempts;
  std::map<ExecutorId, Executor> executors;
  std::map<RunId, std::map<std::string, Curve>> curves;
  bool has_reopened_trial = false;  // One that had finished ran again.

  void commit(const Changes& changes);
  void reconcile_with(const StudySpec& spec);  // This is what opening an edited study does.
  StoredStudy load(const std::vector<Objective>& objectives) const;
};

}  // namespace assay::sim
