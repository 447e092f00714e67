#include "optimizers/statistics/inference.hpp"

#include <gtest/gtest.h>

#include <algorithm>

#include "common/base/random.hpp"

namespace assay::statistics {
namespace {

constexpr int kExperiments = 20'000;

// Seeds differ far more than variants do, which pairing has to cancel.
Estimate experiment(Random& random, int seeds, double effect) {
  BySeed baseline;
  BySeed variant;
  for (int seed = 0; seed < seeds; ++seed) {
    const double luck = 50 * random.normal();
    baseline[seed] = luck + random.normal();
    variant[seed] = luck + effect + random.normal();
  }
  return paired({{&variant, 1}, {&baseline, -1}});
}

TEST(Inference, IntervalsCoverTheTruthNineteenTimesInTwenty) {
  Random random(1);
  for (const int seeds : {2, 3, 5, 20}) {
    double covered = 0;
    for (int round = 0; round < kExperiments; ++round) {
      const auto test = experiment(random, seeds, 0.7).test.value_or(statistics::Test{});
      covered += test.low <= 0.7 && 0.7 <= test.high ? 1 : 0;
    }
    EXPECT_NEAR(covered / kExperiments, 0.95, 0.006) << seeds;
  }
}

TEST(Inference, TenIdleComponentsGiveAFalseFindingOnceInTwenty) {
  Random random(2);
  double misled = 0;
  for (int round = 0; round < kExperiments / 4; ++round) {
    std::vector<std::optional<double>> p_values(10);
    for (auto& p : p_values) p = experiment(random, 5, 0).test.value_or(statistics::Test{}).p;
    misled += std::ranges::min(holm(p_values)) < kSignificance ? 1 : 0;
  }
  EXPECT_NEAR(misled / (kExperiments / 4.0), 0.05, 0.01);
}

TEST(Inference, RoundingIsNotVariation) {
  const BySeed baseline{{1, 0.1}, {2, 1000.7}, {3, 33.3}};
  BySeed variant = baseline;
  for (auto& [seed, value] : variant) value += 0.3;
  EXPECT_FALSE(paired({{&variant, 1}, {&baseline, -1}}).test);
}

}  // namespace
}  // namespace assay::statistics
