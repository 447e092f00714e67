#include "driver/core/retest.hpp"

#include <fmt/format.h>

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
    other.is_behind =
        !other.may_win() || is_always_worse || other.p.value_or(1) < statistics::kSignificance;
  }
}

}  // namespace

Retest rank_finalists(const Objective& objective, const Standings& standings,
                      std::vector<Trial> retested, std::optional<TrialId> leader) {
  std::erase_if(retested, [&](const Trial& trial) { return trial.is_excluded(); });
  if (!leader || !std::ranges::all_of(retested, &Trial::is_done) ||
      std::ranges::count(retested, *leader, &Trial::id) == 0)
    return {};
  Retest retest;
  for (Trial& trial : retested) {
    if (standings.rule(trial) != Ruling::Eligible) continue;
    Finalist& finalist = retest.finalists.emplace_back(
        Finalist{.fresh = statistics::estimate(completed_values(trial, true))});
    std::set<std::int64_t> seeds;
    for (const Run& run : trial.runs) {
      if (!run.is_retest) continue;
      seeds.insert(run.seed);
      finalist.has_diverged = finalist.has_diverged || run.state == TrialState::Diverged;
      if (retest.failure.empty() && !gives_value(run.state))
        retest.failure = fmt::format("trial {} {} with {}: {}", trial.id, name_of(run.state),
                                     name_of_run(trial, run), run.reason);
    }
    finalist.seeds = std::ssize(seeds);
    finalist.trial = std::move(trial);
  }
  std::ranges::stable_sort(retest.finalists, {}, [&](const Finalist& finalist) {
    return finalist.may_win() ? to_loss(objective.direction, *finalist.fresh.mean) : INFINITY;
  });
  if (retest.finalists.empty() || !retest.finalists.front().may_win())
    return {.failure = retest.failure};
  compare_with_winner(retest.finalists);
  return {std::move(retest.finalists)};
}

}  // namespace assay::core
