#include "driver/core/standings.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "common/base/error.hpp"
#include "driver/core/values.hpp"

namespace assay::core {

std::pair<Ruling, Standings::Chance> Standings::rule_without_bar(const Trial& trial) const {
  if (has_earlier_result(trial)) return rule_without_bar(as_before_retry(trial));
  if (trial.is_discarded) return {Ruling::Discarded, Chance::None};
  if (!trial.outdated.empty()) return {Ruling::Outdated, Chance::None};
  if (trial.values.empty()) return {Ruling::NoValue, Chance::None};
  const bool uses_best = spec_.objectives.front().use == Use::Best;
  if (!uses_best && was_stopped_for(trial, {StopCause::Unhealthy}))
    return {Ruling::Unhealthy, Chance::None};
  if (trial.shortfall) return {Ruling::Infeasible, Chance::None};
  const bool lacks_runs = runs_without_value(trial, spec_) > 0;
  const bool lacks_something = lacks_runs || !trial.unmet.empty();
  if (was_stopped_for(trial, {StopCause::Rule, StopCause::Converged, StopCause::Limit,
                              StopCause::User, StopCause::Edit})) {
    if (lacks_something) return {Ruling::StoppedEarly, Chance::None};
    if (!uses_best) return {Ruling::StoppedEarly, Chance::IfBeyondBar};
  }
  if (lacks_something) return {lacks_runs ? Ruling::MissingRuns : Ruling::Infeasible, Chance::None};
  return {Ruling::Eligible, Chance::Sure};
}

Ruling Standings::rule(const Trial& trial) const {
  const auto [ruling, chance] = rule_without_bar(trial);
  return chance == Chance::IfBeyondBar && is_beyond_bar(to_first_loss(trial.values.front()))
             ? Ruling::Eligible
             : ruling;
}

std::string Standings::why_not(const Trial& trial) const {
  if (has_earlier_result(trial)) return why_not(as_before_retry(trial));
  const std::int64_t missing = runs_without_value(trial, spec_);
  std::string lack =
      missing == 0
          ? trial.unmet
          : fmt::format("it has no value for {} of its {}", missing,
                        count_of(std::max(trial.repeats(), spec_.runs_per_trial()), "run"));
  switch (rule(trial)) {
    case Ruling::Eligible: return "";
    case Ruling::NoValue:
      return is_finished(trial.state) ? "it has no value" : "it has not finished";
    case Ruling::StoppedEarly:
      if (!lack.empty()) return "it was stopped early, and " + lack;
      return fmt::format(
          "it was stopped early, at a value that does not beat {:.6g}, the best that a whole run "
          "reached",
          *bar_);
    case Ruling::MissingRuns: return lack;
    case Ruling::Unhealthy: return "it was stopped as unhealthy";
    case Ruling::Infeasible: return trial.unmet;
    case Ruling::Outdated:
      return "the study as it now stands could not have run it: " + trial.outdated;
    case Ruling::Discarded: break;
  }
  return "it was discarded";
}

bool Standings::is_ahead(const Trial& one, const Trial& other) const {
  const bool may_win = rule(one) == Ruling::Eligible;
  return may_win != (rule(other) == Ruling::Eligible) ? may_win : has_better_value(one, other);
}

bool Standings::has_better_value(const Trial& one, const Trial& other) const {
  if (one.values.empty() || other.values.empty()) return !one.values.empty();
  return to_first_loss(one.values.front()) < to_first_loss(other.values.front());
}

bool Standings::has_better_peak(const Trial& one, const Trial& other) const {
  return one.peak && other.peak && to_first_loss(*one.peak) < to_first_loss(*other.peak);
}

bool Standings::is_closer(const Trial& one, const Trial& other) const {
  const auto distance_of = [&](const Trial& trial) {
    return std::tuple(trial.is_excluded(),
                      trial.shortfall.value_or(trial.unmet.empty() ? 0 : INFINITY),
                      runs_without_value(trial, spec_), to_first_loss(trial.values.front()));
  };
  return distance_of(one) < distance_of(other);
}

void Standings::update(const Trial& trial) {
  const std::size_t count = spec_.objectives.size();
  entries_.resize(std::max<std::size_t>(entries_.size(), trial.id + 1));
  losses_.resize(entries_.size() * count, NAN);
  for (std::size_t index = 0; index < count; ++index) {
    losses_[trial.id * count + index] =
        trial.values.empty() ? NAN
                             : to_loss(spec_.objectives[index].direction, trial.values[index]);
  }
  const Entry before =
      std::exchange(entries_[trial.id], {rule_without_bar(trial).second, trial.peak.value_or(NAN)});
  const bool led = leader_ == trial.id || front_.contains(trial.id) ||
                   (before.chance == Chance::Sure && before.peak == bar_);
  const auto is_out = [&](TrialId id) { return !is_eligible(id); };
  const bool ousts = raise_bar(entries_[trial.id]) && leader_ &&
                     (is_out(*leader_) || std::ranges::any_of(front_, is_out));
  if (!led && !ousts) return enter(trial.id);

  // It is rare that a trial which leads changes or is ousted, so all is worked out again.
  bar_.reset();
  leader_.reset();
  front_.clear();
  for (const Entry& entry : entries_) raise_bar(entry);
  for (TrialId id = 0; id < std::ssize(entries_); ++id) enter(id);
}

bool Standings::raise_bar(const Entry& entry) {
  const bool raises = entry.chance == Chance::Sure && !std::isnan(entry.peak) &&
                      is_beyond_bar(to_first_loss(entry.peak));
  if (raises) bar_ = entry.peak;
  return raises;
}

void Standings::enter(TrialId id) {
  if (!is_eligible(id)) return;
  if (!leader_ || is_ahead(id, *leader_)) leader_ = id;
  const auto dominates_it = [&](TrialId other) { return dominates(other, id); };
  if (spec_.objectives.size() == 1 || std::ranges::any_of(front_, dominates_it)) return;
  std::erase_if(front_, [&](TrialId other) { return dominates(id, other); });
  front_.insert(id);
}

bool Standings::has_reached_target() const {
  const auto has_target = [](const Objective& objective) { return objective.target.has_value(); };
  const auto reaches = [&](TrialId id) {
    return std::ranges::equal(
        losses_of(id), spec_.objectives, [](double loss, const Objective& objective) {
          return !objective.target || loss <= to_loss(objective.direction, *objective.target);
        });
  };
  return leader_ && std::ranges::any_of(spec_.objectives, has_target) &&
         (reaches(*leader_) || std::ranges::any_of(front_, reaches));
}

std::vector<TrialId> Standings::best_first(std::vector<TrialId> ids) const {
  std::erase_if(ids, [&](TrialId id) { return !is_eligible(id); });
  std::ranges::sort(ids, [&](TrialId a, TrialId b) { return is_ahead(a, b); });
  return ids;
}

std::vector<TrialId> Standings::best_first() const {
  std::vector<TrialId> ids(entries_.size());
  std::iota(ids.begin(), ids.end(), 0);
  return best_first(std::move(ids));
}

std::set<TrialId> Standings::worth_keeping(std::vector<TrialId> ids, std::int64_t places) const {
  std::erase_if(ids, [&](TrialId id) { return std::isnan(losses_of(id).front()); });
  std::ranges::sort(
      ids, {}, [&](TrialId id) { return std::tuple(!is_eligible(id), losses_of(id).front(), id); });
  std::set<TrialId> kept;
  std::int64_t sure = 0;
  for (const TrialId id : ids) {
    const bool is_sure = entries_[id].chance == Chance::Sure;
    if (std::ssize(kept) < places || (is_sure && sure < places)) kept.insert(id);
    sure += is_sure ? 1 : 0;
    // It returns to the front if all that dominate it are stopped trials which are later ousted.
    const auto surely_dominates = [&](TrialId other) {
      return entries_[other].chance == Chance::Sure && dominates(other, id);
    };
    if (is_sure && spec_.objectives.size() > 1 && !front_.contains(id) &&
        std::ranges::none_of(ids, surely_dominates))
      kept.insert(id);
  }
  return kept;
}

std::span<const double> Standings::losses_of(TrialId id) const {
  return std::span(losses_).subspan(id * spec_.objectives.size(), spec_.objectives.size());
}

bool Standings::is_eligible(TrialId id) const {
  const Chance chance = entries_[id].chance;
  return chance == Chance::Sure ||
         (chance == Chance::IfBeyondBar && is_beyond_bar(losses_of(id).front()));
}

bool Standings::is_ahead(TrialId one, TrialId other) const {
  return std::pair(losses_of(one).front(), one) < std::pair(losses_of(other).front(), other);
}

bool Standings::dominates(TrialId one, TrialId other) const {
  return std::ranges::equal(losses_of(one), losses_of(other), std::less_equal()) &&
         !std::ranges::equal(losses_of(one), losses_of(other));
}

void Standings::check() const {
  ASSAY_ASSERT(!leader_ || is_eligible(*leader_));
  for (TrialId id = 0; id < std::ssize(entries_); ++id) {
    ASSAY_ASSERT(!is_eligible(id) || (leader_ && !is_ahead(id, *leader_)));
    ASSAY_ASSERT(entries_[id].chance != Chance::Sure || std::isnan(entries_[id].peak) ||
                 !is_beyond_bar(to_first_loss(entries_[id].peak)));
    const bool is_dominated =
        std::ranges::any_of(front_, [&](TrialId other) { return dominates(other, id); });
    ASSAY_ASSERT(front_.contains(id) ==
                 (spec_.objectives.size() > 1 && is_eligible(id) && !is_dominated));
  }
}

}  // namespace assay::core
