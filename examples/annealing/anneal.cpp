// Simulated annealing for a travelling salesman. The distances are worked out once, and each trial
// then anneals with its own schedule.
#include <algorithm>
#include <assay/assay.hpp>
#include <cmath>
#include <complex>
#include <numeric>
#include <random>
#include <vector>

namespace {

constexpr int kCities = 300;
constexpr int kRounds = 27;
constexpr int kMovesPerRound = 40'000;

using Distances = std::vector<std::vector<double>>;

Distances scatter_cities() {
  std::mt19937 random(1);
  std::uniform_real_distribution<double> unit;
  std::vector<std::complex<double>> cities(kCities);
  for (auto& city : cities) city = {unit(random), unit(random)};
  Distances distances(kCities);
  for (int from = 0; from < kCities; ++from) {
    for (const auto& to : cities) distances[from].push_back(std::abs(cities[from] - to));
  }
  return distances;
}

double anneal(const Distances& distance, const assay::Value& params) {
  double temperature = params.get("temperature", 1.0);
  const double cooling = params.get("cooling", 0.9);
  const int reach = std::min(params.get("reach", 50), kCities - 2);

  std::mt19937 random(assay::seed());
  std::exponential_distribution<double> tolerance;
  std::vector<int> tour(kCities + 1);
  std::iota(tour.begin(), tour.end() - 1, 0);
  double length = 0;
  for (int stop = 0; stop < kCities; ++stop) length += distance[tour[stop]][tour[stop + 1]];

  for (int round = 1; round <= kRounds; ++round, temperature *= cooling) {
    for (int move = 0; move < kMovesPerRound; ++move) {
      const int span = std::uniform_int_distribution(1, reach)(random);
      const auto first =
          tour.begin() + std::uniform_int_distribution(1, kCities - 1 - span)(random);
      const auto last = first + span;
      const double change = distance[first[-1]][*last] + distance[*first][last[1]] -
                            distance[first[-1]][*first] - distance[*last][last[1]];
      if (change > temperature * tolerance(random)) continue;
      std::reverse(first, last + 1);
      length += change;
    }
    assay::report(round, {{"length", length}});
  }
  return length;
}

}  // namespace

int main() {
  const Distances distances = scatter_cities();
  return assay::serve([&](const assay::Value& params) { return anneal(distances, params); });
}
