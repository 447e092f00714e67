#include "driver/core/retest.hpp"

#include <algorithm>
#include <cmath>
#include <span>

namespace assay::core {
namespace {

void compare_with_winner(std::vector<Finalist>& finalists) {
  const statistics::BySeed winner = completed_values(finalists.front().trial, true);
  const auto others = std::span(finalists).subspan(1);
  std::vector<std::optional<double>> p_values;
  for (Finalist& other : others) {
    const statistics::BySeed own = completed_values(other.trial, true);
    other.gap = statistics::paired({{&own, 1}, {&winner, -1}});
    p_values.push_back(other.gap.test ? std::optional(other.gap.test->p) : std::nullopt);
  }
  p_values = statistics::holm(p_values);
  for (std::size_t index = 0; index < others.size(); ++index) {
    Finalist& other = others[index];
    other.p = p_values[index];
    const bool is_always_worse = other.gap.n > 1 && !other.gap.test && other.gap.mean != 0;
    other.is_behind = other.has_diverged || other.fresh.n == 0 || is_always_worse ||
                      other.p.value_or(1) < statistics::kSignificance;
  }
}

}  // namespace

std::vector<Finalist> rank_finalists(const Objective& objective, std::vector<Trial> retested,
                                     std::optional<TrialId> leader) {
  if (!std::ranges::all_of(retested, &Trial::is_done) ||
      (leader && std::ranges::count(retested, *leader, &Trial::id) == 0))
    return {};
  std::vector<Finalist> finalists;
  for (Trial& trial : retested) {
    if (trial.values.empty()) continue;
    Finalist finalist{
        .fresh = statistics::estimate(completed_values(trial, true)),
        .has_diverged = std::ranges::count(trial.runs, TrialState::Diverged, &Run::state) > 0};
    finalist.trial = std::move(trial);
    finalists.push_back(std::move(finalist));
  }
  const auto loss_of = [&](const Finalist& finalist) {
    return finalist.fresh.mean && !finalist.has_diverged
               ? to_loss(objective.direction, *finalist.fresh.mean)
               : INFINITY;
  };
  std::ranges::stable_sort(finalists, {}, loss_of);
  if (finalists.empty() || std::isinf(loss_of(finalists.front()))) return {};
  compare_with_winner(finalists);
  return finalists;
}

}  // namespace assay::core
