#include "tests/simulator/ranking.hpp"

#include <algorithm>

namespace assay::sim {
namespace {

bool has_all_that_it_needs(const StudySpec& spec, const Trial& trial) {
  const auto has_value = [](const Run& run) { return !run.is_retest && !run.values.empty(); };
  return is_in_study(spec, trial) &&
         std::ranges::count_if(trial.runs, has_value) ==
             spec.repeats.count * std::ssize(spec.folds) &&
         (spec.requirements.empty() || reported_size(trial.id) <= kLargestSize);
}

bool is_whole(const Trial& trial) {
  return std::ranges::all_of(trial.runs, [](const Run& run) {
    return run.is_retest || run.state == TrialState::Completed;
  });
}

double lowest_point_of(const MemoryStore& store, const Trial& trial) {
  double sum = 0;
  for (RunId id{trial.id, 0}; id.repeat < std::ssize(trial.runs); ++id.repeat) {
    if (!trial.runs[id.repeat].is_retest)
      sum += std::ranges::min(store.curves.at(id).at("loss"), {}, &Sample::value).value;
  }
  return sum / static_cast<double>(trial.repeats());
}

std::vector<const Trial*> eligible_trials(const Cluster& cluster) {
  std::vector<const Trial*> eligible;
  double bar = INFINITY;
  for (const Trial& trial : cluster.store.trials) {
    if (!has_all_that_it_needs(cluster.spec, trial)) continue;
    eligible.push_back(&trial);
    if (is_whole(trial)) bar = std::min(bar, lowest_point_of(cluster.store, trial));
  }
  std::erase_if(eligible, [&](const Trial* trial) {
    return !is_whole(*trial) && trial->values.front() >= bar;
  });
  return eligible;
}

}  // namespace

bool is_in_study(const StudySpec& spec, const Trial& trial) {
  const double highest = std::get<FloatRange>(spec.space.parameters.front().domain.shape).high;
  return trial.params.size() == spec.space.names.size() &&
         *trial.params.front().value.as<double>() <= highest;
}

std::vector<const Trial*> unbeaten_trials(const Cluster& cluster) {
  std::vector<const Trial*> unbeaten = eligible_trials(cluster);
  std::ranges::stable_sort(unbeaten, {}, [](const Trial* trial) { return trial->values.front(); });
  if (unbeaten.empty() || unbeaten.front()->values.size() == 1) {
    unbeaten.resize(std::min<std::size_t>(unbeaten.size(), 1));
    return unbeaten;
  }
  const std::vector<const Trial*> rivals = unbeaten;
  std::erase_if(unbeaten, [&](const Trial* trial) {
    return trial != rivals.front() && std::ranges::any_of(rivals, [&](const Trial* rival) {
             return rival->values != trial->values &&
                    std::ranges::equal(rival->values, trial->values, std::less_equal());
           });
  });
  return unbeaten;
}

std::optional<TrialId> winner_of_retest(const Cluster& cluster) {
  std::optional<TrialId> winner;
  double lowest = INFINITY;
  for (const Trial* trial : eligible_trials(cluster)) {
    double sum = 0;
    for (const Run& run : trial->runs) {
      if (run.is_retest) sum += run.state == TrialState::Completed ? run.values.front() : INFINITY;
    }
    if (trial->retests() == 0 || sum / static_cast<double>(trial->retests()) >= lowest) continue;
    lowest = sum / static_cast<double>(trial->retests());
    winner = trial->id;
  }
  return winner;
}

}  // namespace assay::sim
