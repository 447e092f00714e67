#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace assay {

enum class Direction { Minimize, Maximize };
constexpr auto names_of(Direction) { return std::array{"minimize", "maximize"}; }

// Which of a run's reports stands for it.
enum class Use { Last, Best, Mean };
constexpr auto names_of(Use) { return std::array{"last", "best", "mean"}; }

// The built-in metric: a run's wall time.
inline constexpr std::string_view kSecondsMetric = "seconds";
// Assay measures these two, unless the trial reports a metric of that name itself.
inline constexpr std::string_view kPeakMemoryMetric = "peak_memory";
inline constexpr std::string_view kPeakGpuMemoryMetric = "peak_gpu_memory";

inline constexpr std::array kBuiltInMetrics{kSecondsMetric, kPeakMemoryMetric,
                                            kPeakGpuMemoryMetric};

constexpr bool is_built_in(std::string_view metric) {
  return std::ranges::count(kBuiltInMetrics, metric) > 0;
}

// How many of the latest reports each point of an objective's curve is the mean of.
struct Window {
  std::int64_t reports = 0;
  double share = 0;  // This is a share of the run's steps. At most one of the two is set.

  bool is_set() const { return reports > 0 || share > 0; }
  bool operator==(const Window&) const = default;
};

struct Objective {
  std::string metric;
  Direction direction = Direction::Minimize;
  Use use = Use::Last;
  std::optional<double> target;
  Window window;
};

// Lower is better.
constexpr double to_loss(Direction direction, double value) {
  return direction == Direction::Minimize ? value : -value;
}

// Strictly better.
constexpr bool is_better(Direction direction, double a, double b) {
  return direction == Direction::Minimize ? a < b : a > b;
}

}  // namespace assay
