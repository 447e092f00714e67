// Which attempts are in which of the fleet's slots.
#include "driver/core/fleet.hpp"

#include <algorithm>
#include <cmath>

namespace assay::core {
namespace {

// After this many trials this short, a round trip and a commit between them are worth hiding.
constexpr std::int64_t kProvenQuick = 4;
constexpr double kQuickSeconds = 0.5;

}  // namespace

std::vector<AttemptId> LiveExecutor::attempts_in(std::int64_t slot) const {
  std::vector<AttemptId> ids;
  for (auto at = attempts.lower_bound({slot, 0}); at != attempts.end() && at->first == slot; ++at) {
    if (!vacated.contains(at->second)) ids.push_back(at->second);
  }
  return ids;
}

std::vector<Rank> Fleet::places_for_run() const {
  const auto wanted = static_cast<std::size_t>(spec_.resources.ranks);
  if (wanted == 1) return {{free_slots_.begin()->second, free_slots_.begin()->first}};
  std::map<ExecutorId, std::vector<Rank>> free;
  for (const auto& [slot, executor] : free_slots_) free[executor].push_back({executor, slot});
  std::vector<Rank> places;
  while (places.size() < wanted) {
    const std::size_t missing = wanted - places.size();
    const auto best = std::ranges::min_element(free, {}, [&](const auto& entry) {
      const std::size_t size = entry.second.size();
      return std::pair(missing - std::min(size, missing), size);
    });
    places.insert(places.end(), best->second.begin(), best->second.end());
    free.erase(best);
  }
  places.resize(wanted);
  return places;
}

bool Fleet::occupy(const Rank& place, AttemptId rank_id) {
  live_.at(place.executor).attempts.emplace(place.slot, rank_id);
  return free_slots_.erase({place.slot, place.executor}) == 1;
}

void Fleet::vacate(const Rank& place, AttemptId rank_id) {
  live_.at(place.executor).vacated.insert(rank_id);
}

void Fleet::release(const Rank& place, AttemptId rank_id, const Outcome& outcome) {
  LiveExecutor& executor = live_.at(place.executor);
  executor.attempts.erase({place.slot, rank_id});
  executor.vacated.erase(rank_id);
  const bool was_quick = outcome.ending == Ending::Exited && outcome.seconds < kQuickSeconds;
  executor.quick_in_a_row = was_quick ? executor.quick_in_a_row + 1 : 0;
  if (was_quick)
    executor.usual_seconds =
        std::lerp(executor.usual_seconds, outcome.seconds, executor.quick_in_a_row == 1 ? 1 : 0.25);
  if (executor.quick_in_a_row >= kProvenQuick) prefetch_slots_.emplace(place.executor, place.slot);
}

std::optional<AttemptId> Fleet::pass_on(const Rank& place) {
  const LiveExecutor& executor = live_.at(place.executor);
  const std::vector<AttemptId> waiting = executor.attempts_in(place.slot);
  if (!waiting.empty()) return waiting.front();
  if (executor.takes_work()) free_slots_.emplace(place.slot, place.executor);
  return std::nullopt;
}

std::vector<Rank> Fleet::take_prefetch_slots() {
  std::vector<Rank> places;
  for (const auto& [id, slot] : std::exchange(prefetch_slots_, {})) {
    if (live_.contains(id) && live_.at(id).takes_work()) places.push_back({id, slot});
  }
  return places;
}

// A slot holds one trial, and behind it enough for the time that results may wait for their commit.
bool Fleet::wants_prefetch(const Rank& place, std::int64_t most_per_slot) const {
  constexpr double kSecondsAhead = 0.06;
  constexpr std::int64_t kMostPerExecutor = 256;  // ZeroMQ queues 1,000 messages for a peer.
  const LiveExecutor& executor = live_.at(place.executor);
  const auto wanted =
      static_cast<std::int64_t>(1 + kSecondsAhead / std::max(executor.usual_seconds, 1e-6));
  const std::int64_t depth = std::min({wanted, executor.quick_in_a_row / 2, most_per_slot,
                                       kMostPerExecutor / executor.record.slots});
  const std::int64_t load = std::ssize(executor.attempts_in(place.slot));
  return load > 0 && load < std::max<std::int64_t>(depth, 2);
}

}  // namespace assay::core
