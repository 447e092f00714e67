#pragma once

#include "driver/core/series_choices.hpp"

namespace assay::core {

// Decides what a run's points and the outcomes of its attempts make of it.
class Results {
 public:
  Results(const Context& context, Outbox& outbox, Policy& policy, Trials& trials,
          SeriesChoices& series)
      : spec_(context.spec), outbox_(outbox), policy_(policy), trials_(trials), series_(series) {}

  // Has the policy judge the run by each point as it comes.
  void record_points(RunId id, std::vector<Point> points);

  // Measures what a restart costs. The latest points came at `now`, so long after the attempt
  // began.
  void note_time(RunId id, double now, double since_start);

  // Ends the run, whose objective is not finite at that point.
  void diverge(RunId id, const Point& point);

  // The first step after `judged_step` whose report may end or pause the run. Infinite if none can.
  double next_decision(RunId id, double judged_step) const;

  // None of the run's processes is left. It is finished, paused, or queued again.
  void end_attempt(RunId id, const Outcome& outcome);

  // The queued run can never start, which the search learns as it does of any failure.
  void refuse(RunId id, std::string reason);

  bool has_failed_after_reporting() const { return has_failed_after_reporting_; }
  const std::optional<std::string>& fatal() const { return fatal_; }  // No trial could ever win.

 private:
  struct FirstReport {
    double step = 0;
    double time = 0;
    double since_start = 0;
    double interval = 0;  // This is the number of steps up to the next report.
  };

  void record_point(RunId id, const Point& point);
  void follow_passes(RunId id, Track& track, const Sample& previous, const Point& point);
  void judge(RunId id, const StepResult& result);
  void restate_rung_values(RunId id);
  void record_rung_values(RunId id, const StepResult& result);
  std::optional<StepResult> mean_result(RunId id, const StepResult& own);
  void consult_policy(RunId id, StepResult result);
  void stop_past_max_steps(RunId id, double step, std::optional<double> value);
  void pause_at_budget(RunId id);
  void look_for_required_metrics(RunId id, const Outcome& outcome);
  void fail_or_retry(RunId id, std::string reason);

  const StudySpec& spec_;
  Outbox& outbox_;
  Policy& policy_;
  Trials& trials_;
  SeriesChoices& series_;
  std::set<RunId> has_reported_;  // These two are of open attempts, in a study that pauses.
  std::map<RunId, FirstReport> first_reports_;
  bool has_failed_after_reporting_ = false;
  std::set<std::string> reported_;  // Some run has reported these of the required metrics.
  std::map<std::string, std::int64_t> runs_lacking_;
  std::optional<std::string> fatal_;
};

}  // namespace assay::core
