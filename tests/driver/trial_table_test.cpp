#include "driver/core/trial_table.hpp"

#include <gtest/gtest.h>

#include <cmath>

namespace assay {
namespace {

Trial trial_in(TrialState state, TrialId id) {
  return {.id = id,
          .key = UINT64_MAX,
          .params = {{"lr", 1.0}, {"sizes", List{1, "two", Map{{"three", true}}}}},
          .state = state,
          .runs = {{.state = state,
                    .stop = StopOrder{"why", 3, {}, 0.5, TrialState::Diverged},
                    .metrics = {{"loss", {3, NAN}}},
                    .budget = INFINITY}}};
}

TEST(TrialTable, ASerializedTrialLoadsAsItWas) {
  TrialTable table;
  table.add(trial_in(TrialState::Diverged, 0));
  const Trial& trial = table[0];
  EXPECT_EQ(trial.key, UINT64_MAX);
  EXPECT_EQ(trial.params, trial_in(TrialState::Diverged, 0).params);
  EXPECT_NE(trial.params.front().value.as<double>(), nullptr);
  const auto& run = trial.runs.at(0);
  EXPECT_EQ(run.stop->state, TrialState::Diverged);
  EXPECT_EQ(run.stop->threshold, 0.5);
  EXPECT_FALSE(run.stop->value);
  EXPECT_TRUE(std::isnan(run.metrics.at("loss").value));
  EXPECT_EQ(run.budget, INFINITY);
}

TEST(TrialTable, DetailsAreReadOnlyOfTrialsThatAreNeededWhole) {
  std::vector<TrialId> completed;
  TrialTable table([&](TrialSummary summary) {
    completed.push_back(summary.trial.id);
    summary.trial.params = {{summary.details.at(0), 1}};
    return summary.trial;
  });
  table.add(trial_in(TrialState::Completed, 0), {"a"});
  table.add(trial_in(TrialState::Queued, 1), {"b"});
  table.for_each_summary([](const Trial&) {});
  EXPECT_EQ(completed, std::vector<TrialId>{1});
  EXPECT_EQ(table[0].params.at(0).name, "a");
}

TEST(TrialTable, ChangesOutlastCompacting) {
  TrialTable table;
  table.add(trial_in(TrialState::Failed, 0));
  table.add(trial_in(TrialState::Running, 1));
  table[0].runs[0].state = TrialState::Queued;
  table[1].runs[0].state = TrialState::Completed;
  table.compact({table[1]});
  EXPECT_EQ(table.not_done(), std::vector<TrialId>{0});
  std::vector<TrialState> states;
  table.for_each([&](const Trial& trial) { states.push_back(trial.runs[0].state); });
  EXPECT_EQ(states, (std::vector{TrialState::Queued, TrialState::Completed}));
}

}  // namespace
}  // namespace assay
