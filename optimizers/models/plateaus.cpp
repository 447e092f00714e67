#include "optimizers/models/plateaus.hpp"

#include <algorithm>
#include <cmath>
#include <set>

namespace assay {
namespace {

constexpr std::size_t kMostPlateauWitnesses = 100;
// Above 1, since the model is also too hopeful there: it takes a step for a slope.
constexpr double kWeightOfNovelty = 2;

// Minus the log of the chance of a repeat at that distance.
double remoteness(double distance, double width) { return std::pow(distance / width, 4); }

double log_chance_of_news(double distance, double width) {
  return std::log(-std::expm1(-remoteness(distance, width)) + 1e-9);
}

}  // namespace

Plateaus::Plateaus(const std::vector<Axis>& axes, const History::Evidence& evidence,
                   const std::vector<double>& scores)
    : axes_(axes), points_(evidence.points) {
  // Bad trials also tie for another reason: they have learned nothing.
  std::set<double> results;
  std::vector<std::pair<std::size_t, bool>> witnesses;
  for (std::size_t index = 0; index < scores.size(); ++index) {
    const Record& record = *evidence.records[index];
    if (record.is_bad) continue;
    const bool repeats = !results
                              .insert(record.rung_values.empty() ? record.losses.front()
                                                                 : record.rung_values.front().value)
                              .second;
    if (index > 0 && scores[index] < 0) witnesses.emplace_back(index, repeats);
  }
  if (witnesses.size() > kMostPlateauWitnesses)
    witnesses.erase(witnesses.begin(), witnesses.end() - kMostPlateauWitnesses);
  if (std::ranges::none_of(witnesses, [](const auto& witness) { return witness.second; })) return;

  std::vector<double> distances;
  distances.reserve(witnesses.size());
  for (const auto& [index, repeats] : witnesses)
    distances.push_back(distance_to_nearest(*points_[index], index));
  // By maximum likelihood, allowing for a repeat by mere chance.
  constexpr double kLogOfChance = -4;
  double best = -INFINITY;
  for (int notch = 0; notch < 40; ++notch) {
    const double width = 0.002 * std::pow(1.18, notch);
    double likelihood = 0;
    for (std::size_t index = 0; index < distances.size(); ++index) {
      likelihood += witnesses[index].second
                        ? std::max(-remoteness(distances[index], width), kLogOfChance)
                        : log_chance_of_news(distances[index], width);
    }
    if (likelihood > best) width_ = width;
    best = std::max(best, likelihood);
  }
  points_.insert(points_.end(), evidence.pending.begin(), evidence.pending.end());
}

double Plateaus::log_novelty(const Coordinates& point) const {
  return width_ > 0 ? kWeightOfNovelty *
                          log_chance_of_news(distance_to_nearest(point, points_.size()), width_)
                    : 0;
}

double Plateaus::distance_to_nearest(const Coordinates& point, std::size_t among_first) const {
  double nearest = INFINITY;
  for (std::size_t index = 0; index < among_first; ++index) {
    double squares = 0;
    for (std::size_t axis = 0; axis < point.size() && squares < nearest; ++axis) {
      const double gap = point[axis] - (*points_[index])[axis];
      if (!std::isnan(gap)) squares += axes_[axis].is_categorical() && gap != 0 ? 1 : gap * gap;
    }
    nearest = std::min(nearest, squares);
  }
  return std::sqrt(nearest);
}

}  // namespace assay
