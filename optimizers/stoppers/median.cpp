#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <deque>
#include <numeric>

#include "optimizers/registry.hpp"

namespace assay {
namespace {

constexpr std::size_t kHistorySize = 1000;
constexpr std::size_t kMostRecords = 1000;
constexpr double kRoundingSlack = 1e-9;

// Stops a trial whose best value so far is strictly worse than the median of the finished trials'
// best values up to the same step. Only trials that got that far take part.
class MedianStopper : public Stopper {
 public:
  explicit MedianStopper(const StudySpec& spec)
      : Stopper(geometric_ladder(1, 2, spec.stopping.max_steps)),
        objective_(spec.objectives.front()),
        min_steps_(spec.stopping.min_steps) {
    const Value options = spec.stopping.rule.options;
    min_trials_ = options["min_trials"].number().value_or(0);
    interval_ = options["interval"].number().value_or(0);
  }

  Verdict judge(const Standing& standing) override {
    if (!is_due(standing)) return {};
    std::vector<double> peers = bests_at(standing.step);
    if (static_cast<double>(peers.size()) < min_trials_) return {};
    const double threshold = median(peers);
    if (!is_better(objective_.direction, threshold, standing.best)) return {};
    return {Decision::Stop,
            fmt::format("at step {} its best {} was {:.6g}, worse than the median {:.6g} of {}",
                        standing.step, objective_.metric, standing.best, threshold,
                        count_of(std::ssize(peers), "finished trial")),
            standing.best, threshold};
  }

  double next_decision(double judged_step) const override {
    return std::max(min_steps_, interval_ == 0
                                    ? std::nextafter(judged_step, INFINITY)
                                    : (multiples(judged_step) + 1 - kRoundingSlack) * interval_);
  }

  void observe_curve(const Curve& finished) override {
    if (finished.empty()) return;
    Curve records;
    for (const Sample& sample : finished) {
      if (records.empty() || is_better(objective_.direction, sample.value, records.back().value)) {
        records.push_back(sample);
      }
    }
    history_.push_back({thinned(records), finished.back().step});
    if (history_.size() > kHistorySize) history_.pop_front();
  }

  std::size_t history_size() const override { return kHistorySize; }

 private:
  struct Finished {
    Curve records;  // The samples that beat all before them.
    double last_step = 0;
  };

  // Dropping a record makes its trial look worse for a while, which errs towards not stopping.
  static Curve thinned(const Curve& records) {
    const std::size_t stride = records.size() / kMostRecords + 1;
    Curve kept;
    for (std::size_t index = 0; index < records.size(); ++index) {
      if (index % stride == 0 || index + 1 == records.size()) kept.push_back(records[index]);
    }
    return kept;
  }

  static double median(std::vector<double>& values) {
    const auto upper = values.begin() + std::ssize(values) / 2;
    std::ranges::nth_element(values, upper);
    if (values.size() % 2 == 1) return *upper;
    return std::midpoint(*std::max_element(values.begin(), upper), *upper);
  }

  // With an interval, at the first report on or after each of its multiples.
  bool is_due(const Standing& standing) const {
    if (standing.step < min_steps_) return false;
    if (interval_ == 0) return true;
    return multiples(standing.step) > multiples(standing.previous_step);
  }

  double multiples(double step) const {
    return std::floor(std::max(step, 0.0) / interval_ + kRoundingSlack);
  }

  std::vector<double> bests_at(double step) const {
    std::vector<double> bests;
    for (const auto& [records, last_step] : history_) {
      const auto after = std::ranges::upper_bound(records, step, {}, &Sample::step);
      if (step <= last_step && after != records.begin()) bests.push_back((after - 1)->value);
    }
    return bests;
  }

  Objective objective_;
  double min_steps_;
  double min_trials_ = 0;
  double interval_ = 0;
  std::deque<Finished> history_;
};

std::unique_ptr<Stopper> make_median(const StudySpec& spec) {
  return std::make_unique<MedianStopper>(spec);
}

}  // namespace

StopperEntry median_entry() {
  return {"median", make_median, {{"min_trials", 5, 1}, {"interval", 0.0, 0}}, 3};
}

}  // namespace assay
