#include "driver/core/standings.hpp"

#include <algorithm>
#include <numeric>

#include "common/base/error.hpp"

namespace assay::core {

void Standings::update(const Trial& trial) {
  const std::size_t count = objectives_.size();
  losses_.resize(std::max(losses_.size(), (trial.id + 1) * count), NAN);
  for (std::size_t index = 0; index < count; ++index) {
    losses_[trial.id * count + index] =
        trial.values.empty() ? NAN : to_loss(objectives_[index].direction, trial.values[index]);
  }
  has_reached_target_ = has_reached_target_ || reaches_targets(trial);
  // Only a retry or a new repeat changes a trial that leads, so this is rare.
  if (leader_ != trial.id && !front_.contains(trial.id)) return enter(trial.id);
  leader_.reset();
  front_.clear();
  for (TrialId id = 0; id < size(); ++id) enter(id);
}

void Standings::enter(TrialId id) {
  if (!is_ranked(id)) return;
  if (!leader_ || is_ahead(id, *leader_)) leader_ = id;
  const auto dominates_it = [&](TrialId other) { return dominates(other, id); };
  if (objectives_.size() == 1 || std::ranges::any_of(front_, dominates_it)) return;
  std::erase_if(front_, [&](TrialId other) { return dominates(id, other); });
  front_.insert(id);
}

std::vector<TrialId> Standings::best_first(std::vector<TrialId> ids, std::int64_t most) const {
  std::erase_if(ids, [&](TrialId id) { return !is_ranked(id); });
  const auto end = ids.begin() + std::min(most, std::ssize(ids));
  std::ranges::partial_sort(ids, end, [&](TrialId a, TrialId b) { return is_ahead(a, b); });
  return {ids.begin(), end};
}

std::vector<TrialId> Standings::best_first() const {
  std::vector<TrialId> ids(size());
  std::iota(ids.begin(), ids.end(), 0);
  return best_first(std::move(ids));
}

bool Standings::is_ahead(const Trial& one, const Trial& other) const {
  if (one.values.empty() || other.values.empty()) return !one.values.empty();
  return is_better(objectives_.front().direction, one.values.front(), other.values.front());
}

std::span<const double> Standings::losses_of(TrialId id) const {
  return std::span(losses_).subspan(id * objectives_.size(), objectives_.size());
}

bool Standings::is_ahead(TrialId one, TrialId other) const {
  return std::pair(losses_of(one).front(), one) < std::pair(losses_of(other).front(), other);
}

bool Standings::dominates(TrialId one, TrialId other) const {
  return std::ranges::equal(losses_of(one), losses_of(other), std::less_equal()) &&
         !std::ranges::equal(losses_of(one), losses_of(other));
}

bool Standings::reaches_targets(const Trial& trial) const {
  bool any = false;
  for (std::size_t index = 0; index < trial.values.size(); ++index) {
    const Objective& objective = objectives_[index];
    if (!objective.target) continue;
    if (is_better(objective.direction, *objective.target, trial.values[index])) return false;
    any = true;
  }
  return any;
}

void Standings::check() const {
  for (TrialId id = 0; id < size(); ++id) {
    ASSAY_ASSERT(!is_ranked(id) || (leader_ && !is_ahead(id, *leader_)));
    const bool is_dominated =
        std::ranges::any_of(front_, [&](TrialId other) { return dominates(other, id); });
    ASSAY_ASSERT(front_.contains(id) == (objectives_.size() > 1 && is_ranked(id) && !is_dominated));
  }
}

}  // namespace assay::core
