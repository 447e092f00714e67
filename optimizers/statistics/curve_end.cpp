#include "optimizers/statistics/curve_end.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <span>

namespace assay::statistics {
namespace {

double average_of(std::span<const double> values) {
  return std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
}

// Second differences cancel a trend, and each has six times the variance of a report.
double noise_in(std::span<const double> losses) {
  double squares = 0;
  int turns = 0;
  for (std::size_t at = 2; at < losses.size(); ++at) {
    const double earlier = losses[at - 1] - losses[at - 2];
    const double later = losses[at] - losses[at - 1];
    squares += std::pow(later - earlier, 2);
    turns += earlier * later < 0 ? 1 : 0;
  }
  return turns < 2 ? 0 : std::sqrt(squares / 6 / static_cast<double>(losses.size() - 2));
}

}  // namespace

std::optional<CurveEnd> end_of_curve(std::vector<double> losses) {
  constexpr std::size_t kFewest = 8;
  constexpr double kDeviations = 3;
  constexpr double kShareOfGain = 0.03;
  std::erase_if(losses, [](double loss) { return !std::isfinite(loss); });
  if (losses.size() < kFewest) return std::nullopt;
  const std::span<const double> all = losses;
  const std::size_t quarter = all.size() / 4;
  const std::size_t eighth = std::max<std::size_t>(quarter / 2, 1);
  const double noise = noise_in(all.last(std::max<std::size_t>(all.size() / 2, 6)));
  const double last = average_of(all.last(eighth));
  const double gain = average_of(all.last(quarter + eighth).first(eighth)) - last;
  const double error = noise * std::sqrt(2 / static_cast<double>(eighth));
  const bool is_at_its_best = last <= std::ranges::min(all.first(all.size() - quarter)) + noise;
  return CurveEnd{noise, is_at_its_best && gain > kDeviations * error &&
                             gain > kShareOfGain * (average_of(all.first(eighth)) - last)};
}

}  // namespace assay::statistics
