#include "optimizers/pbt/population.hpp"

#include <algorithm>
#include <cmath>

namespace assay {

Population::Population(const StudySpec& spec)
    : direction_(spec.objectives.front().direction),
      size_(std::llround(spec.search.number("population"))),
      quantile_(spec.search.number("quantile")) {}

void Population::observe(const Observation& trial) {
  if (!is_founded()) founders_.insert(trial.trial);
  members_.erase(trial.trial);
  if (!is_finished(trial.state)) members_[trial.trial] = trial;
  if (trial.state == TrialState::Completed && trial.budget) ++completed_;
  Cohort& cohort = cohorts_[trial.first_step];
  cohort.dead.erase(trial.trial);
  if (trial.state == TrialState::Failed || trial.state == TrialState::Diverged)
    cohort.dead.insert(trial.trial);
  if (!trial.rung_values.empty() || trial.state == TrialState::Completed)
    cohort.viable.insert(trial.trial);
  for (const Sample& at_rung : trial.rung_values)
    results_[at_rung.step][trial.trial] = to_loss(direction_, at_rung.value);
}

bool Population::may_start_at(double step) const {
  const auto cohort = cohorts_.find(step);
  if (cohort == cohorts_.end()) return true;
  const std::set<TrialId>& dead = cohort->second.dead;
  const auto survivors = std::ranges::count_if(
      cohort->second.viable, [&](TrialId trial) { return !dead.contains(trial); });
  // Founders get more chances, since without them there is no study.
  return std::ssize(dead) < size_ * (survivors + (step == 0 ? 2 : 1));
}

std::int64_t Population::vacancies() const {
  return std::max<std::int64_t>(size_ - std::ssize(members_) - completed_, 0);
}

std::optional<double> Population::gathered_at() const {
  double rung = INFINITY;
  double on_the_way = INFINITY;
  for (const auto& [id, member] : members_) {
    double& lowest = member.state == TrialState::Paused ? rung : on_the_way;
    lowest = std::min(lowest, member.budget.value_or(INFINITY));
  }
  return rung < on_the_way ? std::optional(rung) : std::nullopt;
}

std::vector<TrialId> Population::ranking_at(double rung) const {
  std::vector<TrialId> ranking;
  const auto results = results_.find(rung);
  if (results == results_.end()) return ranking;
  for (const auto& [trial, loss] : results->second) ranking.push_back(trial);
  std::ranges::stable_sort(ranking, {}, [&](TrialId trial) { return results->second.at(trial); });
  return ranking;
}

std::size_t Population::share_of(std::size_t ranked) const {
  return std::min(static_cast<std::size_t>(std::ceil(quantile_ * static_cast<double>(ranked))),
                  ranked / 2);
}

std::vector<TrialId> Population::parents_at(double rung) const {
  if (!may_start_at(rung)) return {};
  std::vector<TrialId> parents = ranking_at(rung);
  parents.resize(std::min(parents.size(), std::max<std::size_t>(share_of(parents.size()), 1)));
  std::erase_if(parents, [&](TrialId trial) {
    const auto member = members_.find(trial);
    return member == members_.end() || member->second.state != TrialState::Paused ||
           member->second.budget != rung;
  });
  return parents;
}

}  // namespace assay
