#include <fmt/format.h>
#include <algorithm>
#include "optimizers/pbt/population.hpp"
#include "optimizers/registry.hpp"

namespace assay {
namespace {

Ladder ladder_for(const StudySpec& spec) {
  constexpr double kUsualRounds = 10;
  constexpr std::size_t kMostRungs = 10'000;
  const double most = spec.stopping.max_steps.value_or(0);
  double interval = Value(spec.search.options)["interval"].number().value_or(0);
  if (interval == 0) interval = std::ceil(most / kUsualRounds);
  Ladder ladder{.compares_latest = true};
  for (double count = 1; count * interval < most && ladder.rungs.size() < kMostRungs; ++count)
    ladder.rungs.push_back(count * interval);
  return ladder;
}

class PbtStopper : public Stopper {
 public:
  explicit PbtStopper(const StudySpec& spec) : Stopper(ladder_for(spec)), population_(spec) {}

  void observe(const Observation& trial) override { population_.observe(trial); }
  double first_budget(TrialId /*trial*/, double first_step) const override {
    return ladder().rung_after(first_step);
  }
  std::vector<std::vector<double>> brackets() const override { return {ladder().rungs}; }

  Verdict judge(const StepResult& result) override {
    const double rung = population_.members().at(result.trial).budget.value_or(INFINITY);
    return result.step < rung
               ? Verdict{}
               : Verdict{Decision::Pause,
                         fmt::format("it waits for the others at step {}", result.step)};
  }

  std::optional<Move> next_move(const Outlook& outlook) override {
    const auto rung = population_.gathered_at();
    const bool breeds = outlook.has_new_trials;
    if (!rung || (breeds && !population_.is_founded())) return std::nullopt;
    const std::vector<TrialId> ranking = population_.ranking_at(*rung);
    const std::vector<TrialId> parents = population_.parents_at(*rung);
    const auto bottom =
        ranking.end() - static_cast<std::ptrdiff_t>(
                            breeds && !parents.empty() ? population_.share_of(ranking.size()) : 0);
    std::optional<Move> move;
    for (const auto& [id, member] : population_.members()) {
      if (member.state != TrialState::Paused || member.budget != rung) continue;
      if (std::find(bottom, ranking.end(), id) != ranking.end()) {
        return Move{id, {Decision::Stop, "it was among the worst of its population"}};
      }
      // Its checkpoints must stand still until every heir has its copy.
      const bool may_get_heirs =
          breeds && population_.vacancies() > 0 && std::ranges::count(parents, id) > 0;
      if (!move && !may_get_heirs && !has_unstarted_heir(member))
        move = {id, {.budget = ladder().rung_after(*rung)}};
    }
    return move;
  }

 private:
  bool has_unstarted_heir(const Observation& parent) const {
    return std::ranges::any_of(population_.members(), [&](const auto& entry) {
      return entry.second.parent == parent.trial && !entry.second.has_reported;
    });
  }

  Population population_;
};

}  // namespace

std::unique_ptr<Stopper> make_pbt_stopper(const StudySpec& spec) {
  return std::make_unique<PbtStopper>(spec);
}

}  // namespace assay
