#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>

#include "optimizers/models/gaussian_process.hpp"
#include "optimizers/models/minimize.hpp"
#include "optimizers/models/normal.hpp"
#include "optimizers/models/scores.hpp"

namespace assay {
namespace {

using Vector = std::vector<double>;

void expect_gradient(const Differentiable& function, const Vector& at, std::size_t count) {
  constexpr double kStep = 1e-5;
  Vector gradient(at.size());
  Vector unused(at.size());
  ASSERT_TRUE(std::isfinite(function(at, gradient)));
  for (std::size_t index = 0; index < count; ++index) {
    Vector above = at;
    Vector below = at;
    above[index] += kStep;
    below[index] -= kStep;
    const double slope = (function(above, unused) - function(below, unused)) / (2 * kStep);
    EXPECT_NEAR(gradient[index], slope, 1e-5 * (1 + std::abs(slope))) << index;
  }
}

// The expected values are mpmath's, at 50 digits.
TEST(Normal, LogImprovementHoldsFarIntoTheTail) {
  const std::pair<double, double> cases[] = {{-1000, -500014.734452091}, {-40, -808.29856835662},
                                             {-10, -55.5531220361224},   {-5, -16.744301162661},
                                             {-1, -2.48512102571264},    {0, -0.918938533204673},
                                             {2, 0.697383545788228},     {30, 3.40119738166216}};
  for (const auto& [z, expected] : cases) {
    EXPECT_NEAR(log_improvement(z).value, expected, 1e-8 * (1 + std::abs(expected))) << z;
    expect_gradient(
        [](const Vector& at, Vector& gradient) {
          gradient[0] = log_improvement(at[0]).slope;
          return log_improvement(at[0]).value;
        },
        {z}, 1);
  }
}

TEST(Normal, QuantileInvertsTheDistribution) {
  EXPECT_NEAR(normal_quantile(0.975), 1.959963984540054, 1e-8);
  for (const double share : {1e-9, 0.01, 0.3, 0.5, 0.999})
    EXPECT_NEAR(normal_cdf(normal_quantile(share)) / share, 1, 1e-7);
}

TEST(Minimize, FollowsRosenbrocksValleyAndStaysInItsBox) {
  const Differentiable valley = [](const Vector& at, Vector& gradient) {
    const double off = at[1] - at[0] * at[0];
    gradient = {2 * (at[0] - 1) - 400 * at[0] * off, 200 * off};
    return std::pow(at[0] - 1, 2) + 100 * off * off;
  };
  Descent descent{.low = -2, .high = 2, .tolerance = 1e-14, .most_evaluations = 1000};
  EXPECT_NEAR(minimize(valley, {-1.2, 1}, descent)[1], 1, 1e-3);
  descent.high = 0.5;
  EXPECT_NEAR(minimize(valley, {-1.2, 0.4}, descent)[0], 0.5, 1e-3);
}

class Process : public testing::Test {
 protected:
  Process() {
    Random random(3);
    for (Coordinates& point : points_) {
      point = {random.uniform(), random.uniform() < 0.2 ? NAN : random.uniform(),
               static_cast<double>(random.integer(0, 2))};
      data_.points.push_back(&point);
      data_.scores.push_back(std::sin(6 * point[0]) + point[2] / 2 + 0.1 * random.normal());
    }
  }

  std::vector<Axis> axes_{{}, {}, {Axis::Kind::Categorical, 3}};
  std::vector<Coordinates> points_{25};
  Sampled data_;
  Kernel kernel_{2, -1, 0.3, 0.2, -3};
};

TEST_F(Process, KernelCostHasTheGradientOfFiniteDifferences) {
  expect_gradient(
      [&](const Vector& at, Vector& gradient) { return kernel_cost(axes_, data_, at, gradient); },
      kernel_, kernel_.size());
}

TEST_F(Process, PromiseHasTheGradientOfFiniteDifferences) {
  const Coordinates pending{0.7, 0.2, 0};
  const GaussianProcess process(axes_, kernel_, data_, {&pending});
  for (const Coordinates& at : {Coordinates{0.8, 0.4, 0}, Coordinates{0.25, 0.9, 2}}) {
    expect_gradient([&](const Vector& point,
                        Vector& gradient) { return process.acquisition_at(point, gradient); },
                    at, 2);
    Vector gradient(3);
    EXPECT_NEAR(process.acquisitions({at}, {0}, 1)[0], process.acquisition_at(at, gradient), 1e-9);
  }
}

TEST_F(Process, FitFindsTheAxisThatMatters) {
  const Kernel fitted = fit_kernel(axes_, {data_}, usual_kernel(axes_));
  EXPECT_GT(fitted[0], fitted[1] + 2);
}

TEST_F(Process, SurvivesOnePointManyTimesWithoutNoise) {
  std::ranges::fill(data_.points, points_.data());
  const GaussianProcess process(axes_, {-14, -14, -14, 10, -700}, data_, data_.points);
  EXPECT_TRUE(std::isfinite(process.acquisitions({{0.5, 0.5, 1}}, {0}, 1)[0]));
}

// Two points with opposite scores have a posterior that can be written down.
TEST(Posterior, MatchesTheClosedForm) {
  const auto matern = [](double distance) {
    const double reach = std::sqrt(5.0) * distance / 0.5;
    return 2 * (1 + reach + reach * reach / 3) * std::exp(-reach);
  };
  const std::vector<Axis> axes(1);
  const Coordinates left{0.2};
  const Coordinates right{0.7};
  const GaussianProcess process(axes, {std::log(4), std::log(2), std::log(0.1)},
                                {{&left, &right}, {1, -1}}, {});
  const double sum = matern(0.1) + matern(0.4);
  const double difference = matern(0.1) - matern(0.4);
  const auto [mean, variance] = process.belief_at({0.3});
  EXPECT_NEAR(mean, difference / (2.1 - matern(0.5)), 1e-5);
  EXPECT_NEAR(
      variance,
      2 - sum * sum / 2 / (2.1 + matern(0.5)) - difference * difference / 2 / (2.1 - matern(0.5)),
      1e-5);
}

TEST(Warp, KeepsTheOrderAndIgnoresHowBadTheWorstAre) {
  const Vector warped = warp({0.1, 0.2, 0.2, 0.4, 0.9, 5, 6});
  EXPECT_TRUE(std::ranges::is_sorted(warped));
  EXPECT_EQ(warped[1], warped[2]);
  EXPECT_EQ(warp({0.1, 0.2, 0.2, 0.4, 1e16, 1e300, INFINITY}), warped);
  EXPECT_EQ(warp({3, 3, 3}), Vector(3));
}

TEST(Warp, KeepsTheGapsInTheBetterHalf) {
  const Vector warped = warp({0.1, 0.11, 0.2, 0.4, 0.9, 5, 6});
  EXPECT_NEAR((warped[2] - warped[1]) / (warped[1] - warped[0]), 9, 1e-9);
}

TEST(Scores, CompareTrialsOnlyAtStepsThatBothReached) {
  const Record records[] = {
      {0, TrialState::Completed, false, {0.1}, {{1, 0.8}, {2, 0.5}}},
      {1, TrialState::Stopped, false, {0.6}, {{1, 0.7}, {2, 0.6}}},
      {2, TrialState::Stopped, false, {0.9}, {{1, 0.9}}},
      {3, TrialState::Diverged, true, {}, {{1, 0.2}}},
      {4, TrialState::Running, false, {}, {{1, 0.3}}},
  };
  Records all;
  for (const Record& record : records) all.push_back(&record);
  const Vector scores = scores_of(all, {1});
  EXPECT_TRUE(
      std::ranges::is_sorted(Vector{scores[4], scores[0], scores[1], scores[2], scores[3]}));
}

}  // namespace
}  // namespace assay
