#include "driver/core/retest.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <numeric>

#include "driver/core/trials.hpp"

namespace assay::core {

bool queue_retest(State& state) {
  if (!state.spec.retest || !state.options.searches) return false;
  std::vector<TrialId> finalists(state.trials.size());
  std::iota(finalists.begin(), finalists.end(), 0);
  finalists = best_first(state, std::move(finalists));
  for (const TrialId id : std::exchange(finalists, {})) {
    if (std::ssize(finalists) == state.spec.retest->top) break;
    if (has_every_parameter(state, state.trials.copy_of(id))) finalists.push_back(id);
  }

  const Seeds seeds = seeds_of_retest(state.spec, state.progress.seed);
  for (const TrialId id : finalists) {
    for (const std::int64_t seed : seeds) add_run(state, id, seed, true);
  }
  if (state.queue.empty()) return false;
  state.note(fmt::format("trials {} are retested on {}", fmt::join(finalists, ", "),
                         count_of(std::ssize(seeds), "fresh seed")));
  return true;
}

double seconds_for_retest(const State& state) {
  constexpr double kMargin = 1.5;
  const StudySpec& spec = state.spec;
  if (!spec.retest || !spec.deadline || !state.progress.best) return 0;
  const std::int64_t at_a_time = std::max<std::int64_t>(spec.parallel.value_or(state.running()), 1);
  const std::int64_t rounds = (spec.retest->top * spec.retest->repeats + at_a_time - 1) / at_a_time;
  const double each =
      std::ranges::max(state.trials[*state.progress.best].runs, {}, &Run::seconds).seconds;
  // One round more, for the search's last runs to end and the finalists to be slower than the best.
  return std::min(kMargin * each * static_cast<double>(rounds + 1), to_seconds(*spec.deadline) / 2);
}

}  // namespace assay::core
