#pragma once

#include <map>

#include "driver/core/effects.hpp"

namespace assay::sim {

// What has been committed. It checks that no commit rewrites history.
struct MemoryStore {
  Progress progress;
  std::vector<Trial> trials;
  std::map<AttemptId, Attempt> attempts;
  std::map<ExecutorId, Executor> executors;
  std::map<RunId, Curve> curves;  // The simulated trials report one metric.

  void commit(const Changes& changes);
  StoredStudy load() const;
};

}  // namespace assay::sim
