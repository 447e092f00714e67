#pragma once

#include <algorithm>
#include <cmath>
#include <memory>
#include <vector>
#include "optimizers/models/history.hpp"

namespace assay {

// Each point follows the value of the acquisition function there.
using ScoredPoints = std::vector<std::pair<double, Coordinates>>;

inline void sort_best_first(ScoredPoints& scored) {
  std::ranges::stable_sort(scored, std::greater(), &ScoredPoints::value_type::first);
}

// Suggests where to look next, from what a search has found so far.
class Model {
 public:
  struct Question {
    const History::Evidence& evidence;  // It has a record, unless earlier studies stand in.
    std::int64_t observed = 0;          // See History.
    std::vector<double> weights;        // See scores_of().
    Random random;
  };

  virtual ~Model() = default;

  // Settled points, the most promising first.
  virtual ScoredPoints suggest(Question question) = 0;
};

// Expected improvement under a Gaussian process.
std::unique_ptr<Model> make_gp_model(const Encoding& encoding,
                                     const std::vector<std::vector<EarlierTrial>>& earlier);
// A tree-structured Parzen estimator: where good trials are dense and the others are not.
std::unique_ptr<Model> make_tpe_model(const Encoding& encoding);

// Back into [0, 1], as off a mirror.
inline double reflected(double position) {
  const double folded = std::fmod(std::abs(position), 2);
  return folded > 1 ? 2 - folded : folded;
}

}  // namespace assay
