#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "driver/core/state.hpp"

namespace assay {

struct Methods {
  std::unique_ptr<Sampler> sampler;
  std::unique_ptr<Stopper> stopper;  // May be null. It has observed the stored history.
};

// The study as a deterministic state machine, with no I/O, clock or thread.
//
// Its host feeds it events, and whenever no commit is under way takes a batch, commits it, and then
// performs its actions. After a failed commit the machine is ahead of the store and must be
// dropped.
class StudyMachine {
 public:
  StudyMachine(StudySpec spec, core::DriverOptions options, Methods methods, StoredStudy stored);

  void on_message(const std::string& peer, const Message& message);
  Reply on_request(const Request& request);

  // For a caller that runs trials itself, with no executors. Nothing if it must wait, or if the
  // study is over. A trial is its own for as long as it is running.
  std::optional<TrialId> lend();
  void on_lent_points(TrialId trial, const std::vector<Point>& points, bool are_last);
  void on_end_of_lending();

  // What its launcher has learned: the process, or the job, its node, and as `note` why it has not
  // joined.
  void on_sighted(const Executor& seen);
  void on_scheduler_trouble(std::string text);  // Empty once it answers again.
  void on_exited(ExecutorId executor, const std::string& how);
  // `confirmed` if none of its processes is left.
  void on_reaped(ExecutorId executor, bool confirmed, const std::vector<Message>& spool);

  void on_tick();                   // Once per tick_interval().
  void on_clock(double seconds);    // Since this machine was made.
  void on_interrupt(bool at_once);  // `at_once` does not wait for executors to end their trials.

  void give_up(std::string reason);  // The study fails, and its executors are ended.

  Batch take_batch();

  // The same without moving the study on, for a command that only records a request.
  Batch take_records();

  // What depends on no commit and must not wait for one.
  std::vector<Send> take_urgent();

  Duration tick_interval() const;
  std::optional<double> seconds_to_deadline() const;
  bool is_over() const { return state_.progress.state != StudyState::Running; }
  const core::State& state() const { return state_; }

 private:
  void restore(StoredStudy stored);
  void teach();
  void requeue_strays();
  void reconcile_with_spec(StudyState last_ending);

  core::State state_;
};

}  // namespace assay
