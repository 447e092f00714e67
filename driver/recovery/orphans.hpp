#pragma once

#include <atomic>
#include <cstdint>
#include <string>
#include <vector>

#include "common/base/duration.hpp"

namespace assay {

// Something that a study started and that must not outlive it.
struct Orphan {
  std::string kind;  // "process"
  std::int64_t id = 0;
  std::int64_t birth = 0;  // Tells it from a later one with the same id.
  std::string description;
  bool is_supervised = false;  // Another orphan passes a request to end on to it.

  bool is_same(const Orphan& other) const { return id == other.id && birth == other.birth; }
  std::string describe() const;
};

// Finds and ends one kind of orphan. A cluster's jobs are one more implementation of this.
class OrphanSource {
 public:
  virtual ~OrphanSource() = default;

  // Supervisors first. Throws Error: a failed listing is not an empty one.
  virtual std::vector<Orphan> list() = 0;

  virtual void ask_to_end(const Orphan& orphan) = 0;
  virtual void kill(const Orphan& orphan) = 0;

  // Returns when it may have ended, and no later than `until`.
  virtual void await(const Orphan& orphan, Clock::time_point until) = 0;
};

struct Sweep {
  std::vector<Orphan> ended;
  std::vector<Orphan> left;  // Not confirmed gone.
};

// Asks, waits for `grace` or until `hurry` is set, kills, and lists again until none is left.
Sweep end_orphans(OrphanSource& source, Duration grace, const std::atomic<bool>& hurry);

}  // namespace assay
