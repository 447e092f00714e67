#include "optimizers/statistics/inference.hpp"

#include <algorithm>
#include <boost/math/distributions/students_t.hpp>
#include <cfloat>
#include <cmath>
#include <numeric>

namespace assay::statistics {
namespace {

namespace policies = boost::math::policies;
using Quiet = policies::policy<policies::promote_double<false>,
                               policies::overflow_error<policies::ignore_error>,
                               policies::domain_error<policies::ignore_error>,
                               policies::evaluation_error<policies::ignore_error>>;

}  // namespace

Estimate estimate(const std::vector<double>& values, double scale) {
  Estimate result{std::ssize(values)};
  if (values.empty()) return result;
  const auto count = static_cast<double>(values.size());
  const auto [least, most] = std::ranges::minmax(values);
  double mean = 0;
  for (const double value : values) mean += value / count;
  result.mean = least == most ? least : mean;
  if (values.size() == 1) return result;

  result.spread = 0;
  const double range = most - least;
  if (!std::isfinite(range) || range <= 8 * DBL_EPSILON * scale) return result;
  double squares = 0;
  for (const double value : values) squares += std::pow((value - mean) / range, 2);
  result.spread = range * std::sqrt(squares / (count - 1));
  const double error = *result.spread / std::sqrt(count);
  const boost::math::students_t_distribution<double, Quiet> law(count - 1);
  const double margin = error * quantile(law, 1 - kSignificance / 2);
  result.test = {mean - margin, mean + margin, 2 * cdf(law, -std::abs(mean / error))};
  return result;
}

Estimate estimate(const BySeed& values) { return paired({{&values}}); }

Estimate paired(const std::vector<Term>& terms) {
  std::vector<double> sums;
  double scale = 0;
  for (const auto& entry : *terms.front().values) {
    const std::int64_t seed = entry.first;
    if (!std::ranges::all_of(terms, [&](const Term& term) { return term.values->contains(seed); }))
      continue;
    sums.push_back(0);
    for (const Term& term : terms) {
      sums.back() += term.weight * term.values->at(seed);
      scale = std::max(scale, std::abs(term.values->at(seed)));
    }
  }
  return estimate(sums, scale);
}

std::vector<std::optional<double>> holm(const std::vector<std::optional<double>>& p_values) {
  std::vector<std::size_t> order(p_values.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](std::size_t index) { return p_values[index].value_or(1); });
  std::vector<std::optional<double>> adjusted(p_values.size());
  auto left = static_cast<double>(p_values.size());
  double highest = 0;
  for (const std::size_t index : order) {
    highest = std::clamp(left-- * p_values[index].value_or(1), highest, 1.0);
    if (p_values[index]) adjusted[index] = highest;
  }
  return adjusted;
}

double beta_cdf(double a, double b, double x) { return boost::math::ibeta(a, b, x, Quiet()); }

}  // namespace assay::statistics
