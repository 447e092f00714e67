#include <fmt/format.h>
#include <algorithm>
#include <map>
#include <numeric>
#include <utility>
#include "optimizers/models/record.hpp"
#include "optimizers/registry.hpp"

namespace assay {
namespace {

constexpr std::size_t kMostRemembered = 500;
constexpr std::size_t kMostWitnesses = 8;
constexpr std::size_t kFewestWitnesses = 3;
constexpr double kLateFactor = 4;  // A rung is late if it is at least this many times further.

std::optional<double> rung_value_at(const Record& record, double step) {
  const auto at_rung = std::ranges::find(record.rung_values, step, &Sample::step);
  return at_rung == record.rung_values.end() ? std::nullopt : std::optional(at_rung->value);
}

bool has_result(const Record& record) {
  return record.state == TrialState::Completed && !record.losses.empty();
}

double latest_loss(const Record& record) {
  return has_result(record) ? record.losses.front() : record.rung_values.back().value;
}

// How far one is behind the other at the latest point that both have reached, if that is late.
std::optional<double> late_gap(const Record& one, const Record& other, double step) {
  if (has_result(one) && has_result(other)) return latest_loss(one) - latest_loss(other);
  const double common = std::min(one.rung_values.back().step, other.rung_values.back().step);
  const auto own = rung_value_at(one, common);
  const auto theirs = rung_value_at(other, common);
  return common >= kLateFactor * step && own && theirs ? std::optional(*own - *theirs)
                                                       : std::nullopt;
}

// The worse rung value of the two best trials. But the best fifth at a rung always keeps the pace,
// or two fast starters could shut out all others for good.
double pace_of(const Records& best_first, double step) {
  std::vector<double> rung_values;
  for (const Record* record : best_first)
    rung_values.push_back(rung_value_at(*record, step).value_or(INFINITY));
  const double leaders = std::max(rung_values[0], rung_values[1]);
  std::ranges::sort(rung_values);
  return std::max(leaders, rung_values[rung_values.size() / 5]);
}

// A share of how much the gaps between good trials changed after the step. The share is none if
// nearly all kept their order, and grows with those that changed places.
std::optional<double> margin_from(const Records& witnesses, double step) {
  constexpr double kHarmlessReversals = 0.125;
  std::vector<double> swings;
  double reversals = 0;
  for (auto one = witnesses.begin(); one != witnesses.end(); ++one) {
    for (auto other = witnesses.begin(); other != one; ++other) {
      const auto late = late_gap(**one, **other, step);
      if (!late) continue;
      const double early = *rung_value_at(**one, step) - *rung_value_at(**other, step);
      if (!std::isfinite(*late - early)) continue;
      swings.push_back(std::abs(*late - early));
      reversals += early * *late < 0 ? 1 : 0;
    }
  }
  if (swings.size() < kFewestWitnesses) return std::nullopt;
  std::ranges::sort(swings);
  const double disorder = reversals / static_cast<double>(swings.size()) - kHarmlessReversals;
  return 2 * std::max(disorder, 0.0) * swings[swings.size() * 3 / 4];
}

// Stops a trial that is clearly behind where the best trials so far were at the same step.
//
// So the cut is as hard as early and late standings agree. If the best were ahead from the start,
// few others get past the first rung. If they warmed up slowly, so may the rest.
class AutoStopper : public Stopper {
 public:
  explicit AutoStopper(const StudySpec& spec)
      : Stopper(geometric_ladder(spec.stopping.min_steps, 2, spec.stopping.max_steps)),
        objectives_(spec.objectives),
        max_steps_(spec.stopping.max_steps),
        is_thrifty_(spec.total_steps.has_value()) {}

  void observe(const Observation& trial) override {
    records_.erase(trial.trial);
    running_.erase(trial.trial);
    bars_.clear();
    if (!is_finished(trial.state)) running_[trial.trial] = trial.reached;
    Record record = record_of(trial, objectives_);
    if (record.rung_values.empty() || record.is_bad || trial.state == TrialState::Failed) return;

    longest_ = std::max(longest_, trial.reached);
    if (has_result(record)) {
      longest_completed_ = std::max(longest_completed_, trial.reached);
      if (!winner_ || latest_loss(record) < winner_->value)
        winner_ = {trial.reached, latest_loss(record)};
    }
    records_[trial.trial] = std::move(record);
    if (records_.size() > kMostRemembered) {
      records_.erase(std::ranges::max_element(records_, {}, [](const auto& entry) {
        return std::pair(is_finished(entry.second.state), latest_loss(entry.second));
      }));
    }
  }

  Verdict judge(const StepResult& result) override {
    running_[result.trial] = result.step;
    longest_ = std::max(longest_, result.step);
    const auto own = records_.find(result.trial);
    if (own == records_.end()) return {};
    const Curve& rung_values = own->second.rung_values;
    // The first to get somewhere has no rivals there yet, and is judged by the rung before.
    for (auto at_rung = rung_values.rbegin(); at_rung != rung_values.rend(); ++at_rung) {
      const auto bar = bar_at(at_rung->step);
      if (!bar) continue;
      if (at_rung->value <= *bar) break;
      const Objective& objective = objectives_.front();
      const double value = to_loss(objective.direction, at_rung->value);
      const double threshold = to_loss(objective.direction, *bar);
      // A rung is seldom a step that was reported, so the reason names only the present one.
      return {
          Decision::Stop,
          value == result.best
              ? fmt::format(
                    "by step {} its best {} was {:.6g}, and to keep up with the best trials "
                    "it needed {:.6g}",
                    result.step, objective.metric, value, threshold)
              : fmt::format(
                    "by step {} it was behind the best trials: when they were last compared, its "
                    "best {} was {:.6g}, and it needed {:.6g}",
                    result.step, objective.metric, value, threshold),
          value, threshold};
    }
    if (!crowds_out_better(own->second, result.steps_left)) return {};
    return {Decision::Stop,
            fmt::format("at step {}, the rest of `total_steps` was needed to finish better trials",
                        result.step)};
  }

  // A trial that has only just begun will most likely be stopped soon.
  bool has_room(double steps_left) override {
    constexpr double kSureShare =
        0.25;  // Of its length, after which a trial is expected to finish.
    double needed = length();
    for (const auto& [trial, step] : running_)
      needed += std::min(step / std::max(kSureShare * length(), 1.0), 1.0) * steps_to_go(step);
    return running_.empty() || needed <= steps_left;
  }

  std::vector<std::vector<double>> brackets() const override { return {ladder().rungs}; }

 private:
  // Of a good run. Bad ones may end early, and so does one that is told to be short.
  double length() const {
    if (!winner_) return max_steps_.value_or(longest_);
    if (longest_ > longest_completed_)
      return std::midpoint(longest_, max_steps_.value_or(longest_));
    return std::midpoint(winner_->step, longest_completed_);
  }

  double steps_to_go(double step) const {
    return step < length() ? length() - step : std::max(max_steps_.value_or(step) - step, 0.0) / 2;
  }

  bool crowds_out_better(const Record& own, double steps_left) const {
    if (!std::isfinite(steps_left)) return false;
    double needed = 0;
    for (const auto& [trial, step] : running_) {
      const auto other = records_.find(trial);
      const auto theirs = other != records_.end()
                              ? rung_value_at(other->second, own.rung_values.back().step)
                              : std::nullopt;
      if (theirs && std::pair(*theirs, trial) < std::pair(own.rung_values.back().value, own.trial))
        needed += steps_to_go(step);
    }
    return needed > 0 && needed + steps_to_go(running_.at(own.trial)) > steps_left;
  }

  std::optional<double> bar_at(double step) {
    const auto [entry, is_new] = bars_.try_emplace(step);
    if (is_new) entry->second = work_out_bar(step);
    return entry->second;
  }

  // Nothing until some trials have been seen to go on.
  std::optional<double> work_out_bar(double step) const {
    Records best;
    for (const auto& [trial, record] : records_) {
      if (rung_value_at(record, step)) best.push_back(&record);
    }
    std::ranges::stable_sort(best, {}, [](const Record* record) { return latest_loss(*record); });
    // Trials that differ only in a parameter of no effect are one piece of evidence.
    const auto first_rung_value = [](const Record* record) {
      return record->rung_values.front().value;
    };
    best.erase(std::ranges::unique(best, {}, first_rung_value).begin(), best.end());
    if (best.size() < kFewestWitnesses) return std::nullopt;
    const double pace = pace_of(best, step);

    const auto is_whole = [](const Record* record) { return has_result(*record); };
    const bool hears_partial =
        is_thrifty_ && std::cmp_less(std::ranges::count_if(best, is_whole), kFewestWitnesses);
    std::erase_if(best, [&](const Record* record) {
      return !is_whole(record) &&
             (!hears_partial || record->rung_values.back().step < kLateFactor * step);
    });
    best.resize(std::min(best.size(), kMostWitnesses));
    const auto margin = margin_from(best, step);
    return margin ? std::optional(pace + *margin) : std::nullopt;
  }

  std::vector<Objective> objectives_;
  std::optional<double> max_steps_;
  bool is_thrifty_;  // Steps are short, so it cannot wait for whole runs to learn from.
  std::map<TrialId, Record> records_;  // Of sound trials that have rung values.
  std::map<TrialId, double> running_;  // The step that each unfinished trial is at.
  double longest_ = 0;
  double longest_completed_ = 0;
  std::optional<Sample> winner_;  // The length and loss of the best completed trial.
  std::map<double, std::optional<double>> bars_;  // By rung, until the next observation.
};

}  // namespace

StopperEntry auto_stopping_entry() {
  return {"auto", [](const StudySpec& spec) -> std::unique_ptr<Stopper> {
            return std::make_unique<AutoStopper>(spec);
          }};
}

}  // namespace assay
