#pragma once

#include <cstddef>
#include <string>

#include "common/model/curve.hpp"

namespace assay {

enum class Decision { Continue, Stop, Pause };

struct Verdict {
  Decision decision = Decision::Continue;
  std::string reason;
  double value = 0;  // What was compared with `threshold`.
  double threshold = 0;
};

// A running trial's first objective at one step. All of it is finite.
struct Standing {
  double previous_step = 0;  // Minus infinity at its first report.
  double step = 0;
  double value = 0;
  double best = 0;  // Up to and including `step`.
};

// Decides whether running trials are worth their time.
class Stopper {
 public:
  virtual ~Stopper() = default;

  virtual Verdict judge(const Standing& standing) = 0;

  // The curve of a trial that completed or was stopped.
  virtual void observe(const Curve& finished) = 0;

  // How many of the latest finished trials it wants to observe again on resuming.
  virtual std::size_t history_size() const = 0;
};

}  // namespace assay
