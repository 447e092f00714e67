#include "driver/core/ranks.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace assay::core {
namespace {

// The mean at that step, and how many ranks it is over.
std::pair<double, std::int64_t> mean_at(const RankCurves& curves, const std::string& name,
                                        double step) {
  long double sum = 0;
  std::int64_t count = 0;
  for (const auto& [rank, own] : curves) {
    const auto curve = own.find(name);
    if (curve == own.end()) continue;
    const auto sample = std::ranges::lower_bound(curve->second, step, {}, &Sample::step);
    if (sample == curve->second.end() || sample->step != step) continue;
    sum += sample->value;
    ++count;
  }
  return {static_cast<double>(sum / count), count};
}

// When a rank is lost or preempted its peers fail, often first, and the trial is not to blame.
int weight_of(Ending ending) {
  switch (ending) {
    case Ending::Open: return 0;
    case Ending::Exited: return 1;
    case Ending::Failed:
    case Ending::TimedOut: return 2;
    case Ending::Returned:
    case Ending::Interrupted: return 3;
    default: return 4;
  }
}

}  // namespace

Strings peers_of(const Fleet& fleet, const Attempt& attempt) {
  if (std::ranges::any_of(attempt.ranks, [](const Rank& rank) { return rank.port == 0; }) ||
      has_ended_badly(attempt.cause))
    return {};
  // One that has already finished may have left, and needs no address.
  const auto host_of = [&](const Rank& rank) -> std::string {
    return fleet.live().contains(rank.executor) ? fleet[rank.executor].record.process.host : "";
  };
  const bool on_one_host = std::ranges::all_of(attempt.ranks, [&](const Rank& rank) {
    return host_of(rank) == host_of(attempt.ranks.front());
  });
  Strings peers;
  for (const Rank& rank : attempt.ranks)
    peers.push_back(fmt::format("{}:{}", on_one_host ? "127.0.0.1" : host_of(rank), rank.port));
  return peers;
}

std::vector<Point> points_for_run(const Resources& resources, Curves& curves,
                                  const Attempt& attempt, std::int64_t rank,
                                  const std::vector<Point>& points) {
  if (attempt.ranks.size() == 1) return points;
  if (!resources.averages_ranks) return rank == resources.lead_rank ? points : std::vector<Point>();

  curves.unstored.push_back({.run = attempt.run, .rank = rank + 1, .points = points});
  RankCurves& ranks = curves.ranks[attempt.run];
  std::vector<Point> means;
  for (const Point& point : points) {
    // A mean of the ranks has one value at each step, so a later one corrects it.
    add_point(ranks[rank][point.name],
              {point.name, point.step, point.value, point.supersedes_from});
    const auto [mean, count] = mean_at(ranks, point.name, point.step);
    if (count == std::ssize(attempt.ranks))
      means.push_back({point.name, point.step, mean, point.supersedes_from, PointRole::Correction,
                       point.series});
  }
  return means;
}

std::vector<Point> partial_means(const Curves& curves, const Attempt& attempt) {
  const auto entry = curves.ranks.find(attempt.run);
  if (entry == curves.ranks.end() || attempt.cause != Ending::Exited) return {};
  std::map<std::string, std::set<double>> steps;
  for (const auto& [rank, own] : entry->second) {
    for (const auto& [name, curve] : own) {
      for (const Sample& sample : curve) steps[name].insert(sample.step);
    }
  }
  std::vector<Point> means;
  for (const auto& [name, own_steps] : steps) {
    for (const double step : own_steps) {
      const auto [mean, count] = mean_at(entry->second, name, step);
      if (count < std::ssize(attempt.ranks)) means.push_back({name, step, mean});
    }
  }
  return means;
}

void weigh_ending(Attempt& attempt, std::int64_t rank, const LiveExecutor& executor,
                  const Outcome& outcome) {
  if (attempt.names_seen.empty()) attempt.names_seen = outcome.names_seen;
  if (attempt.advice.empty()) attempt.advice = outcome.advice;
  attempt.may_lack_last_report = attempt.may_lack_last_report || outcome.may_lack_last_report;
  const bool is_healthy = executor.phase != ExecutorPhase::Leaving && !executor.is_given_up();
  const bool followed_a_peer = has_ended_badly(attempt.cause) && is_healthy;
  if (followed_a_peer || weight_of(outcome.ending) <= weight_of(attempt.cause)) return;
  const bool is_alone = attempt.ranks.size() == 1;
  // The other ranks may have started.
  attempt.cause =
      outcome.ending == Ending::Returned && !is_alone ? Ending::Interrupted : outcome.ending;
  attempt.detail = is_alone || outcome.detail.empty()
                       ? outcome.detail
                       : fmt::format("rank {}: {}", rank, outcome.detail);
}

}  // namespace assay::core
