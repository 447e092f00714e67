#include "driver/report/retest_report.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <span>

#include "driver/core/trials.hpp"
#include "driver/report/repeats.hpp"
#include "driver/report/table.hpp"

namespace assay {
namespace {

std::int64_t retest_runs(const Trial& trial) { return std::ssize(trial.runs) - trial.repeats(); }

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

std::vector<TrialId> level_with_winner(const std::vector<Finalist>& finalists) {
  std::vector<TrialId> ids;
  for (const Finalist& other : std::span(finalists).subspan(1)) {
    if (!other.is_behind) ids.push_back(other.trial.id);
  }
  return ids;
}

std::string standing_of(const Finalist& finalist) {
  if (finalist.has_diverged) return "diverged";
  if (finalist.fresh.n == 0) return "no run completed";
  return finalist.is_behind ? "worse" : "cannot be told apart";
}

// The search's best trial, if the study has gained a parameter since and so cannot retest it.
std::optional<TrialId> outdated_leader(const StudyView& study) {
  const std::optional<TrialId> leader = study.store.progress().best;
  const auto trial = leader ? study.trial(*leader) : std::nullopt;
  return trial && !core::has_every_parameter(study.spec.space, *trial) ? leader : std::nullopt;
}

}  // namespace

std::vector<Finalist> finalists_of(const StudyView& study) {
  if (!study.spec.retest) return {};
  std::vector<Finalist> finalists;
  const std::optional<TrialId> leader = study.store.progress().best;
  bool has_leader = outdated_leader(study).has_value();
  for (Trial& trial : study.store.retested_trials()) {
    if (!std::ranges::all_of(trial.runs, [](const Run& run) { return is_finished(run.state); }))
      return {};
    has_leader = has_leader || trial.id == leader;
    if (trial.values.empty()) continue;
    Finalist finalist{
        .fresh = statistics::estimate(completed_values(trial, true)),
        .has_diverged = std::ranges::count(trial.runs, TrialState::Diverged, &Run::state) > 0};
    finalist.trial = std::move(trial);
    finalists.push_back(std::move(finalist));
  }
  const auto loss_of = [&](const Finalist& finalist) {
    return finalist.fresh.mean && !finalist.has_diverged
               ? to_loss(study.spec.objectives.front().direction, *finalist.fresh.mean)
               : INFINITY;
  };
  std::ranges::stable_sort(finalists, {}, loss_of);
  if (!has_leader || finalists.empty() || std::isinf(loss_of(finalists.front()))) return {};
  compare_with_winner(finalists);
  return finalists;
}

Value retest_json(const std::vector<Finalist>& finalists) {
  if (finalists.empty()) return {};
  List rows;
  for (const Finalist& finalist : finalists) {
    const auto& test = finalist.gap.test;
    rows.emplace_back(Map{{"trial", finalist.trial.id},
                          {"value", finalist.fresh.mean},
                          {"spread", finalist.fresh.spread},
                          {"n", finalist.fresh.n},
                          {"missing", retest_runs(finalist.trial) - finalist.fresh.n},
                          {"search_value", finalist.trial.values.front()},
                          {"delta", finalist.gap.mean},
                          {"low", test ? Value(test->low) : Value()},
                          {"high", test ? Value(test->high) : Value()},
                          {"p_adjusted", finalist.p},
                          {"verdict", rows.empty() ? "winner" : standing_of(finalist)}});
  }
  return Map{{"winner", finalists.front().trial.id},
             {"tied_with", level_with_winner(finalists)},
             {"finalists", rows}};
}

std::string retest_text(const StudyView& study, const std::vector<Finalist>& finalists) {
  if (!study.spec.retest) return "";
  if (finalists.empty())
    return "\nNo retest has named a winner yet, so this value may owe something to luck.\n";
  std::vector<Strings> rows{{"trial", "in the search", "on fresh seeds", "behind by", "p", ""}};
  for (const Finalist& finalist : finalists) {
    const bool is_winner = rows.size() == 1;
    rows.push_back({std::to_string(finalist.trial.id), brief(finalist.trial.values.front()),
                    describe(finalist.fresh, retest_runs(finalist.trial)),
                    finalist.gap.mean ? fmt::format("{:.3g}", std::abs(*finalist.gap.mean)) : "",
                    finalist.p ? fmt::format("{:.2g}", *finalist.p) : "",
                    is_winner ? "winner" : standing_of(finalist)});
  }
  std::string text = "\nThe retest alone names the winner:\n" + format_table(rows);
  if (const auto leader = outdated_leader(study)) {
    text += fmt::format(
        "Trial {} did best in the search, but lacks a parameter that the study has gained since. "
        "To let it compete, run its values with `assay add`.\n",
        *leader);
  }
  Strings level;
  for (const TrialId id : level_with_winner(finalists)) level.push_back(std::to_string(id));
  if (level.empty()) return text;
  return text + fmt::format(
                    "Trial {} cannot be told apart from trial{} {} at {}. Raise `retest.repeats` "
                    "to look closer.\n",
                    finalists.front().trial.id, level.size() > 1 ? "s" : "", join(level, ", "),
                    count_of(finalists.front().fresh.n, "seed"));
}

}  // namespace assay
