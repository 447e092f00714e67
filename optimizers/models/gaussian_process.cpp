#include "optimizers/models/gaussian_process.hpp"

#include <Eigen/Cholesky>
#include <algorithm>
#include <cmath>
#include <numeric>
#include "optimizers/models/minimize.hpp"
#include "optimizers/models/normal.hpp"

namespace assay {
namespace {

using Eigen::ArrayXXd;
using Eigen::Index;
using Eigen::MatrixXd;
using Eigen::VectorXd;

constexpr double kLeastNoise = 1e-6;
constexpr double kLeastVariance = 1e-12;

// Points as columns, in which the squared distance is the kernel's. A categorical axis has a row
// for each option, so that any two are one length apart.
class Features {
 public:
  Features(const std::vector<Axis>& axes, const Kernel& kernel) : axes_(axes) {
    for (std::size_t axis = 0; axis < axes.size(); ++axis) {
      first_rows_.push_back(rows_);
      rows_ += height_of(axis);
      stretches_.push_back(
          std::sqrt(std::exp(kernel[axis]) / (axes[axis].is_categorical() ? 2 : 1)));
    }
  }

  MatrixXd of(const std::vector<const Coordinates*>& points) const {
    MatrixXd columns = MatrixXd::Zero(rows_, std::ssize(points));
    for (Index column = 0; column < columns.cols(); ++column) {
      for (std::size_t axis = 0; axis < axes_.size(); ++axis) {
        const double position = (*points[column])[axis];
        if (std::isnan(position))
          continue;  // The middle, or as far from one option as from another.
        const bool is_option = axes_[axis].is_categorical();
        columns(first_rows_[axis] + (is_option ? std::lround(position) : 0), column) =
            stretches_[axis] * (is_option ? 1 : position - 0.5);
      }
    }
    return columns;
  }

  Index first_row(std::size_t axis) const { return first_rows_[axis]; }
  Index height_of(std::size_t axis) const {
    return axes_[axis].is_categorical() ? axes_[axis].count : 1;
  }
  double stretch(std::size_t axis) const {
    return axes_[axis].is_categorical() ? 0 : stretches_[axis];
  }

 private:
  const std::vector<Axis>& axes_;
  std::vector<Index> first_rows_;
  std::vector<double> stretches_;
  Index rows_ = 0;
};

// The kernel between two sets of points, for a signal of variance 1.
struct Matern {
  Matern(const MatrixXd& left, const MatrixXd& right) {
    MatrixXd squares = -2 * left.transpose() * right;
    squares.colwise() += left.colwise().squaredNorm().transpose();
    squares.rowwise() += right.colwise().squaredNorm();
    reach = (5 * squares.array().max(0)).sqrt();
    decay = (-reach).exp();
  }

  MatrixXd values() const { return (1 + reach + reach.square() / 3) * decay; }
  ArrayXXd slopes() const { return -5.0 / 6 * (1 + reach) * decay; }  // By the squared distance.

  ArrayXXd reach;
  ArrayXXd decay;
};

double signal_of(const Kernel& kernel) { return std::exp(kernel[kernel.size() - 2]); }
double noise_of(const Kernel& kernel) { return std::exp(kernel.back()) + kLeastNoise; }

// By generalized least squares, so that a crowd of good trials counts as little more than one.
double constant_mean(const Eigen::LLT<MatrixXd>& factor, const VectorXd& scores) {
  const VectorXd weights = factor.solve(VectorXd::Ones(scores.size()));
  return weights.dot(scores) / weights.sum();
}

// Normal, on the logarithms.
struct Prior {
  double mean = 0;
  double deviation = 1;
};

Prior prior_of(const std::vector<Axis>& axes, std::size_t index) {
  if (index == axes.size()) return {0, 1};
  if (index > axes.size()) return {-4, 2};
  // With more axes, each is expected to matter less.
  const double mean =
      (axes[index].is_categorical() ? 0.5 : 2.5) - std::log(static_cast<double>(axes.size()));
  return {mean, 2};
}

}  // namespace

double kernel_cost(const std::vector<Axis>& axes, const Sampled& data, const Kernel& kernel,
                   std::vector<double>& gradient) {
  const Features features(axes, kernel);
  const MatrixXd points = features.of(data.points);
  const Index count = points.cols();
  const Matern matern(points, points);
  const MatrixXd signal = signal_of(kernel) * matern.values();
  const Eigen::LLT<MatrixXd> factor(signal + noise_of(kernel) * MatrixXd::Identity(count, count));
  if (factor.info() != Eigen::Success) return INFINITY;

  VectorXd scores = VectorXd::Map(data.scores.data(), count);
  scores.array() -= constant_mean(factor, scores);
  const VectorXd weights = factor.solve(scores);
  double cost = scores.dot(weights) / 2 + factor.matrixLLT().diagonal().array().log().sum();

  // The cost's derivative by each entry of the covariance.
  const MatrixXd pull =
      (factor.solve(MatrixXd::Identity(count, count)) - weights * weights.transpose()) / 2;
  const MatrixXd by_distance = signal_of(kernel) * pull.array() * matern.slopes();
  const VectorXd by_row = 2 * (points.cwiseAbs2() * by_distance.rowwise().sum() -
                               (points * by_distance).cwiseProduct(points).rowwise().sum());
  for (std::size_t axis = 0; axis < axes.size(); ++axis)
    gradient[axis] = by_row.segment(features.first_row(axis), features.height_of(axis)).sum();
  gradient[axes.size()] = pull.cwiseProduct(signal).sum();
  gradient.back() = pull.trace() * std::exp(kernel.back());

  for (std::size_t index = 0; index < kernel.size(); ++index) {
    const auto [mean, deviation] = prior_of(axes, index);
    cost += std::pow((kernel[index] - mean) / deviation, 2) / 2;
    gradient[index] += (kernel[index] - mean) / deviation / deviation;
  }
  return cost;
}

Kernel fit_kernel(const std::vector<Axis>& axes, const Sampled& data) {
  Kernel kernel(axes.size() + 2);
  for (std::size_t index = 0; index < kernel.size(); ++index)
    kernel[index] = prior_of(axes, index).mean;
  return minimize(
      [&](const Kernel& at, std::vector<double>& gradient) {
        return kernel_cost(axes, data, at, gradient);
      },
      kernel, {.low = -14, .high = 10, .tolerance = 0.01, .most_evaluations = 30});
}

struct GaussianProcess::Parts {
  void factorize(const VectorXd& noises) {
    MatrixXd covariance = signal * Matern(points, points).values();
    covariance.diagonal() += noises;
    for (double jitter = kLeastNoise;
         factor.compute(covariance).info() != Eigen::Success && jitter < signal; jitter *= 10) {
      covariance.diagonal().array() += jitter;
    }
  }

  double promise_of(double expected, double variance) const {
    const double deviation = std::sqrt(std::max(variance, kLeastVariance));
    return std::log(deviation) + log_improvement((record - expected) / deviation).value;
  }

  Features features;
  double signal = 1;
  double noise = 0;
  MatrixXd points;
  Eigen::LLT<MatrixXd> factor;
  double mean = 0;
  VectorXd weights;
  double record = 0;  // What is to be improved on.
};

GaussianProcess::GaussianProcess(const std::vector<Axis>& axes, const Kernel& kernel,
                                 const Sampled& data,
                                 const std::vector<const Coordinates*>& pending)
    : parts_(new Parts{Features(axes, kernel), signal_of(kernel), noise_of(kernel)}) {
  Parts& self = *parts_;
  const Index known = std::ssize(data.points);
  std::vector<const Coordinates*> all = data.points;
  all.insert(all.end(), pending.begin(), pending.end());
  self.points = self.features.of(all);
  VectorXd noises = VectorXd::Constant(std::ssize(all), kLeastNoise);
  noises.head(known).setConstant(self.noise);
  self.factorize(noises);

  // The known points' own factor is the corner of the whole one. Pending points add no weight.
  const auto corner =
      self.factor.matrixLLT().topLeftCorner(known, known).triangularView<Eigen::Lower>();
  const auto solve = [&](const VectorXd& right) -> VectorXd {
    return corner.transpose().solve(corner.solve(right));
  };
  const VectorXd scores = VectorXd::Map(data.scores.data(), known);
  const VectorXd shares = solve(VectorXd::Ones(known));
  self.mean = shares.dot(scores) / shares.sum();
  self.weights = VectorXd::Zero(std::ssize(all));
  self.weights.head(known) = solve(scores.array() - self.mean);

  self.record = scores.minCoeff();
  for (const Coordinates* point : pending)
    self.record = std::min(self.record, belief_at(*point).mean);
}

GaussianProcess::~GaussianProcess() = default;

GaussianProcess::Belief GaussianProcess::belief_at(const Coordinates& point) const {
  const Parts& self = *parts_;
  const VectorXd covariance =
      self.signal * Matern(self.points, self.features.of({&point})).values();
  return {self.mean + covariance.dot(self.weights),
          self.signal - self.factor.matrixL().solve(covariance).squaredNorm()};
}

double GaussianProcess::acquisition_at(const Coordinates& point,
                                       std::vector<double>& gradient) const {
  const Parts& self = *parts_;
  const MatrixXd own = self.features.of({&point});
  const Matern matern(self.points, own);
  const VectorXd covariance = self.signal * matern.values();
  const VectorXd solved = self.factor.solve(covariance);
  const double variance = std::max(self.signal - covariance.dot(solved), kLeastVariance);
  const double deviation = std::sqrt(variance);
  const double z = (self.record - self.mean - covariance.dot(self.weights)) / deviation;
  const auto [value, slope] = log_improvement(z);

  const VectorXd by_covariance =
      -slope / deviation * self.weights - (1 - slope * z) / variance * solved;
  const VectorXd by_distance = self.signal * by_covariance.array() * matern.slopes().col(0);
  const VectorXd by_row = 2 * (own.col(0) * by_distance.sum() - self.points * by_distance);
  for (std::size_t axis = 0; axis < point.size(); ++axis) {
    gradient[axis] = std::isnan(point[axis])
                         ? 0
                         : self.features.stretch(axis) * by_row(self.features.first_row(axis));
  }
  return std::log(deviation) + value;
}

std::vector<double> GaussianProcess::acquisitions(const std::vector<Coordinates>& points,
                                                  const std::vector<double>& bonuses,
                                                  std::size_t most) const {
  if (points.empty()) return {};
  const Parts& self = *parts_;
  std::vector<const Coordinates*> all;
  all.reserve(points.size());
  for (const Coordinates& point : points) all.push_back(&point);
  const MatrixXd covariance = self.signal * Matern(self.points, self.features.of(all)).values();
  const VectorXd means = (covariance.transpose() * self.weights).array() + self.mean;

  // The nearest known point alone leaves at least as much variance as all do together.
  std::vector<std::pair<double, Index>> bounds;
  for (Index index = 0; index < means.size(); ++index) {
    const double nearest = covariance.col(index).maxCoeff();
    bounds.emplace_back(
        -bonuses[index] -
            self.promise_of(means(index),
                            self.signal - nearest * nearest / (self.signal + self.noise)),
        index);
  }
  std::ranges::sort(bounds);
  bounds.resize(std::min(bounds.size(), most));

  MatrixXd chosen(covariance.rows(), std::ssize(bounds));
  for (Index column = 0; column < chosen.cols(); ++column)
    chosen.col(column) = covariance.col(bounds[column].second);
  self.factor.matrixL().solveInPlace(chosen);
  std::vector<double> acquisitions(points.size(), -INFINITY);
  for (Index column = 0; column < chosen.cols(); ++column) {
    const Index index = bounds[column].second;
    acquisitions[index] =
        bonuses[index] +
        self.promise_of(means(index), self.signal - chosen.col(column).squaredNorm());
  }
  return acquisitions;
}

}  // namespace assay
