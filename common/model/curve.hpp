#pragma once

#include <optional>
#include <string>
#include <vector>

#include "common/model/objective.hpp"

namespace assay {

// One report of one metric. At a repeated step the last one wins.
struct Point {
  std::string name;
  double step = 0;  // Always finite.
  double value = 0;
  // First erases the metric's points from this step on: an earlier attempt's, or a lesser source's.
  std::optional<double> supersedes_from;

  bool operator==(const Point&) const = default;
};

struct Sample {
  double step = 0;
  double value = 0;

  bool operator==(const Sample&) const = default;
};

// One metric of one run, in order of step.
using Curve = std::vector<Sample>;

void add_point(Curve& curve, const Point& point);

// The curve must not be empty. NaN if any of its values is not finite.
double summarize(const Curve& curve, Use use, Direction direction);

}  // namespace assay
