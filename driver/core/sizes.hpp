#pragma once

#include <deque>

#include "common/model/study_spec.hpp"

namespace assay::core {

// What each rank of a run should get. With `auto` that is an estimate, which gives way to what an
// executor has.
struct Need {
  Share share;
  bool is_unmeasured = false;           // It gets as much memory as there is for each device.
  std::int64_t least_memory_bytes = 0;  // The estimate never gives way below this.
};

Capacity usable_capacity(Capacity capacity, const Resources& resources);
Share share_on(const Capacity& capacity, const StudySpec& spec, const Need& need,
               std::int64_t slots);

// Says what runs need, from the study's `resources` and from what recent runs have used.
class Sizes {
 public:
  explicit Sizes(const StudySpec& spec) : spec_(spec) {}

  void observe(const Run& run);  // It has finished.

  Need need_of(const Trial& trial, const Run& run) const;  // Throws Error if a formula fails.
  Need usual_need() const;         // Where formulas apply, it is the smallest.
  bool lacks_gpu_figures() const;  // `gpus` is auto, and NVML has seen none of several runs.

  // The run has run out of room in that share, on an executor of that capacity. False if it can
  // have no more.
  bool enlarge(Run& run, Shortage shortage, const Share& had, const Capacity& capacity) const;

 private:
  Need estimate(Share declared) const;
  Usage largest() const;

  const StudySpec& spec_;
  std::deque<Usage> recent_;
};

}  // namespace assay::core
