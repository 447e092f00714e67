#pragma once

#include "driver/core/attempts.hpp"

namespace assay::core {

// A study may go back and forth between the first two, and from either on to Draining.
enum class SearchPhase {
  Searching,
  Retesting,  // The finalists' runs on fresh seeds have been queued.
  Draining,   // Nothing new starts, and the driver waits for its executors to go.
  Over,
};

struct Conclusion {
  StudyState state = StudyState::Finished;
  std::string reason;
  bool by_user = false;
};

// Owns the study's budgets, decides with the policy what is queued next, and says when and why the
// study ends.
//
// Invariants: it has a conclusion exactly while it is draining or over, and the first one stands.
// It asks the policy for no more trials than `trials` allows.
class Search {
 public:
  // Brings the stored trials into line with the study as it is now.
  Search(const Context& context, Outbox& outbox, Policy& policy, Trials& trials, Spending& spending,
         Judge& judge, const Attempts& attempts, StudyState last_ending);

  SearchPhase phase() const { return phase_; }
  const std::optional<Conclusion>& conclusion() const { return conclusion_; }
  // Returns the error if the policy has failed.
  const std::optional<std::string>& failure() const { return failure_; }
  std::optional<std::int64_t> trials_remaining() const { return remaining_; }
  bool has_work() const;
  std::int64_t runs_left() const;
  // Returns a reason to start nothing more, if trials keep failing and nothing suggests that the
  // next will succeed.
  std::optional<std::string> reason_to_give_up() const;

  // Returns the first queued run that is not in `passed_over`. If there is none, the policy may
  // resume a trial or start a new one.
  std::optional<RunId> next_run(const std::set<RunId>& passed_over = {});
  // Stops trials if the target, a budget or the deadline is reached. Returns a conclusion if that
  // ends the study.
  std::optional<Conclusion> enforce_limits();
  // Takes up the runs that were stopped for reasons that no longer hold, unless a limit forbids it.
  void pay_debts();
  // Queues the retest, or else returns how the study ends. Call this when no work is left.
  std::optional<Conclusion> wind_up();
  bool conclude(Conclusion conclusion);  // Returns false if the search has already concluded.
  void end() { phase_ = SearchPhase::Over; }

  // Queues the runs that were handed to an ask-tell caller that is gone.
  void requeue_strays();
  void count_remaining();  // This reads every trial.
  void check() const;

 private:
  bool may_start() const;
  bool may_resume() const;
  bool covers(const Summary& trial) const {
    return trial.outdated.empty() && policy_.covers({trial.params, trial.key, trial.variant});
  }
  // The next two functions are in resuming.cpp.
  void take_up_stored_trials(bool may_add_runs, bool had_given_up);
  void go_on(const RunOutcome& run, TrialId trial);
  NextStep ask_policy();
  void start(Candidate candidate);
  void carry_out(const Move& move);
  double paused_step(RunId id) const;
  void stop_paused(const std::string& reason, StopCause cause);
  void cut_short(const std::string& reason, bool makes_way);
  bool is_near_deadline(double margin_seconds) const;
  double seconds_of_leader() const;
  double seconds_for_retest() const;
  double seconds_for_search() const;
  bool has_time_for_another() const;
  std::optional<std::string> time_limit_reached() const;
  std::optional<std::string> limit_reached() const;
  bool queue_retest();

  const Context& context_;
  const StudySpec& spec_ = context_.spec;
  Outbox& outbox_;
  Policy& policy_;
  Trials& trials_;
  const results::Standings& standings_ = trials_.board().standings();
  Spending& spending_;
  Judge& judge_;
  const Attempts& attempts_;

  SearchPhase phase_ = SearchPhase::Searching;
  std::optional<Conclusion> conclusion_;
  std::optional<std::int64_t> remaining_;  // This is absent if the policy cannot say.
  bool is_exhausted_ = false;
  std::optional<std::string> failure_;
  std::optional<std::string> limit_;  // This limit has ended the search. A retest may still run.
  std::int64_t failed_at_start_ = 0;
  std::string method_;  // This method proposed the latest trial.
  bool has_used_stand_in_ = false;
};

}  // namespace assay::core
