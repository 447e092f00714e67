#include "driver/runtime/driver_loop.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <csignal>

#include "common/base/names.hpp"
#include "common/base/overloaded.hpp"
#include "common/command/words.hpp"
#include "common/model/layout.hpp"
#include "common/os/files.hpp"
#include "common/os/signals.hpp"
#include "common/wire/sockets.hpp"
#include "driver/launchers/launcher.hpp"
#include "driver/recovery/exit_watch.hpp"
#include "driver/recovery/process_orphans.hpp"
#include "driver/recovery/reaping.hpp"
#include "driver/report/copies.hpp"
#include "driver/report/progress_display.hpp"
#include "driver/report/trial_report.hpp"
#include "driver/runtime/archivist.hpp"

namespace assay {
namespace {

constexpr int kMostMessagesPerTurn = 1000;
constexpr Duration kGatheringTime(4);
constexpr std::size_t kMostReapers = 16;
constexpr std::int64_t kMostComplaintsPerTick = 20;

class DriverLoop {
 public:
  DriverLoop(OwnedStudy& study, StudyMachine& machine)
      : study_(study),
        log_(study.log()),
        machine_(machine),
        state_(machine.state()),
        display_(state_),
        socket_(study.keys(), study.spec().network,
                [this](const std::string& text) { complain(text); }),
        launcher_(make_local_launcher(study.dir(), study.keys().study_id, study.spec().recovery)),
        reaper_{study.dir(), study.keys().study_id, study.spec().grace, hurry_},
        archivist_(study, [this](const std::string& text) { warn(text); }) {}

  void run(const std::function<void()>& on_listening) {
    introduce();
    // Nobody may learn of an epoch that the store might forget.
    const Batch first = machine_.take_records();
    study_.store().commit(first.changes.value_or(Changes{}));
    end_strays();
    write_address(study_.dir(), socket_.address(state_.progress.epoch));
    if (on_listening) on_listening();
    try {
      perform(first);
      for (const auto& [id, member] : state_.members) watch(member.record);
      for (flush(); !machine_.is_over() || !archivist_.idle(); flush()) take_events();
    } catch (const Error& failure) {
      log_.warn(failure.what());
      abandon(failure);
    }
    remove_address(study_.dir());
    log_.info(
        fmt::format("the study is {}: {}", name_of(state_.progress.state), state_.progress.note));
  }

 private:
  void introduce() {
    const Progress& progress = state_.progress;
    const std::string text =
        fmt::format("{} {} in {}: {} search, seed {}{}",
                    state_.trials.empty() ? "Starting" : "Resuming", printable(state_.spec.name),
                    shown_path(study_.dir()), state_.spec.search.name, progress.seed,
                    state_.trials.empty()
                        ? ""
                        : fmt::format(", {} finished", count_of(progress.finished(), "trial")));
    log_.info(fmt::format("driver {}, pid {}. {}", progress.epoch, ::getpid(), text));
    display_.say(text);
    if (state_.spec.launcher == LauncherKind::Manual) {
      display_.say("Executors join with: assay-executor --join " + shell_quote(study_.dir()));
    }
    if (!can_take_mark())
      warn(
          "`ulimit -Hx` is limited here, so processes that outlive their executor cannot be found");
  }

  void end_strays() {
    std::vector<Executor> known;
    known.reserve(state_.members.size());
    for (const auto& [id, member] : state_.members) known.push_back(member.record);
    ProcessOrphans strays = ProcessOrphans::strays(study_.keys().study_id, known);
    report(end_orphans(strays, study_.spec().grace, hurry_));
  }

  void take_events() {
    enum Source { kSignals, kArchivist, kReapers, kExits, kMessages, kFirstConnectionFd };
    std::vector<int> fds{signals_.fd(), archivist_.fd(), reapers_.fd(), exits_.fd(),
                         is_gathering_ ? -1 : socket_.fd()};
    for (const int fd : socket_.connection_fds()) fds.push_back(fd);
    const std::vector<bool> ready = wait_readable(fds, next_timer());

    machine_.on_clock(to_seconds(Clock::now() - started_));
    if (ready[kArchivist]) archivist_.run_completions();
    read_messages();
    if (std::count(ready.begin() + kFirstConnectionFd, ready.end(), true) > 0)
      socket_.tend_connections();
    if (ready[kSignals]) read_signals();
    if (ready[kReapers]) reapers_.run_completions();
    if (ready[kExits]) {
      for (const ExecutorId id : exits_.collect()) machine_.on_exited(id, "its process ended");
    }
    if (Clock::now() >= last_tick_ + machine_.tick_interval()) {
      last_tick_ = Clock::now();
      complaints_ = 0;
      machine_.on_tick();
      display_.mark_changed();
    }
  }

  Clock::time_point next_timer() {
    if (socket_.has_input()) return {};
    if (is_gathering_) return last_commit_ + kGatheringTime;
    Clock::time_point until = last_tick_ + machine_.tick_interval();
    for (const auto& timer : {display_.next_draw(), archivist_.next_export()})
      until = std::min(until, timer.value_or(until));
    if (const auto left = machine_.seconds_to_deadline(); left && !archivist_.is_committing()) {
      until = std::min(until, Clock::now() + from_seconds(*left) + Duration(1));
    }
    return until;
  }

  void read_messages() {
    for (int count = 0; count < kMostMessagesPerTurn && socket_.has_input(); ++count) {
      const auto received = socket_.receive();
      if (!received) continue;
      const auto* request = std::get_if<Request>(&received->message.body);
      if (request != nullptr && request->verb == Verb::Snapshot) {
        archivist_.write_snapshot([this, peer = received->peer](Reply reply) {
          socket_.send(peer, {.body = std::move(reply)});
        });
      } else {
        machine_.on_message(received->peer, received->message);
      }
    }
  }

  void read_signals() {
    while (const auto number = signals_.next()) {
      if (*number == SIGCHLD) {
        for (const auto& [id, how] : launcher_->collect()) machine_.on_exited(id, how);
        continue;
      }
      // A closing terminal sends its hang-up more than once.
      if (*number == SIGHUP && state_.conclusion) continue;
      hurry_ = hurry_ || interrupted_;
      display_.say(
          interrupted_
              ? "Killing the trials."
              : fmt::format("Interrupted. Running trials have {} to end; Ctrl-C again kills them.",
                            format_duration(state_.spec.grace)));
      machine_.on_interrupt(std::exchange(interrupted_, true));
    }
  }

  void flush() {
    for (const Send& send : machine_.take_urgent()) socket_.send(send.peer, send.message);
    is_gathering_ = false;
    while (!archivist_.is_committing()) {
      // While slots have work lined up, nobody waits for a commit, and one can serve several
      // trials.
      is_gathering_ = !state_.lined_up.empty() && Clock::now() < last_commit_ + kGatheringTime;
      if (is_gathering_) break;
      Batch batch = machine_.take_batch();
      if (batch.changes) {
        last_commit_ = Clock::now();
        archivist_.commit(std::move(batch), [this](const Batch& committed) { perform(committed); });
      } else if (batch.actions.empty()) {
        break;
      } else {
        perform(batch);
      }
    }
    if (!machine_.is_over()) archivist_.export_if_due();
    display_.draw_if_due();
  }

  void perform(const Batch& batch) {
    for (const Action& action : batch.actions) {
      std::visit(
          Overloaded{
              [&](const Send& send) { socket_.send(send.peer, send.message); },
              [&](const Launch& launch) { start(launch.executor); },
              [&](const Reap& order) { reap(order); },
              [&](const Forget& forget) {
                remove_tree(resolve_path(study_.dir(), layout::executor_spool(forget.executor)));
              },
              [&](const Announce& finished) { announce(batch, finished); },
              [&](const Note& note) { note.is_warning ? warn(note.text) : log_.info(note.text); },
          },
          action);
    }
    if (!batch.changes) return;
    for (const Executor& executor : batch.changes->executors) {
      if (!executor.launched && executor.state < ExecutorState::Ending) watch(executor);
    }
    display_.mark_changed();
  }

  void start(const Executor& executor) {
    try {
      machine_.on_launched(executor.id, launcher_->launch(executor));
    } catch (const Error& failure) {
      machine_.on_exited(executor.id, failure.what());
    }
  }

  void watch(const Executor& executor) {
    if (!exits_.watch(executor)) machine_.on_exited(executor.id, "its process is gone");
  }

  void reap(const Reap& order) {
    reapers_.post([this, order]() -> Worker::Completion {
      return [this, executor = order.executor,
              remains = reaper_.reap(order.executor, order.even_if_alive)] {
        Sweep sweep = remains.sweep;
        // One that was on its way out when it was looked for is no orphan.
        if (state_.members.at(executor.id).vouched) sweep.ended.clear();
        report(sweep);
        machine_.on_reaped(executor.id, remains.confirmed, remains.spool);
      };
    });
  }

  void report(const Sweep& sweep) {
    log_sweep(log_, sweep);
    if (!sweep.ended.empty())
      display_.say(fmt::format("Ended {}: see {}",
                               count_of(std::ssize(sweep.ended), "orphan process"),
                               layout::kDriverLog));
    for (const Orphan& orphan : sweep.left)
      display_.say("warning: could not end " + orphan.describe());
  }

  void announce(const Batch& batch, const Announce& finished) {
    const Trial* trial = batch.trial_of(finished);
    if (trial == nullptr || !batch.changes) return;
    log_.info(fmt::format(
        "trial {} {} {}{}", trial->id, name_of(trial->state),
        describe_values(trial->values, state_.spec.objectives),
        trial->state == TrialState::Completed ? "" : " (" + trial->runs.front().reason + ")"));
    display_.announce(*trial, batch.changes->progress);
  }

  void warn(const std::string& text) {
    log_.warn(text);
    display_.say("warning: " + printable(text, 1000));
  }

  // Anyone who can reach the port can cause these, and must not be able to fill the disk.
  void complain(const std::string& text) {
    if (++complaints_ <= kMostComplaintsPerTick) log_.info(text);
  }

  // The machine is ahead of the store now, so nothing that it says may be acted on.
  [[noreturn]] void abandon(const Error& cause) {
    const bool was_ousted = dynamic_cast<const StudyIsOwned*>(&cause) != nullptr;
    for (const auto& [id, member] : state_.members) {
      socket_.send(member.record.name,
                   {.epoch = state_.progress.epoch, .body = Shutdown{cause.what()}});
    }
    if (!was_ousted) remove_address(study_.dir());
    const auto until = Clock::now() + study_.spec().grace + std::chrono::seconds(2);
    std::int64_t staying = 0;
    for (const auto& [id, member] : state_.members) {
      const Executor& executor = member.record;
      // One that has not registered got no word, and has nothing to save.
      if (executor.state == ExecutorState::Starting &&
          liveness_of(executor.process) == Liveness::Alive)
        ask_to_end(process_of(executor.process));
      if (!await_end(executor.process, until)) ++staying;
    }
    throw Error(fmt::format(
        "{}\nNo recorded result is lost. Mend that, and run the same command to continue.{}",
        cause.what(),
        staying == 0 ? ""
                     : fmt::format(" Results that could not be saved wait in {} for up to {}.",
                                   count_of(staying, "executor"),
                                   format_duration(study_.spec().recovery.driver_timeout))));
  }

  const Signals signals_{SIGINT, SIGTERM, SIGHUP,
                         SIGCHLD};  // Before anything that starts a thread.
  OwnedStudy& study_;
  const Log& log_;
  StudyMachine& machine_;
  const core::State& state_;
  ProgressDisplay display_;
  ServerSocket socket_;
  std::unique_ptr<Launcher> launcher_;
  ExitWatch exits_;
  std::atomic<bool> hurry_ = false;
  Reaper reaper_;
  Clock::time_point started_ = Clock::now();
  Clock::time_point last_tick_ = started_;
  Clock::time_point last_commit_;
  bool is_gathering_ = false;
  std::int64_t complaints_ = 0;
  bool interrupted_ = false;
  Worker reapers_{kMostReapers};
  Archivist archivist_;
};

}  // namespace

core::Conclusion drive(OwnedStudy& study, StudyMachine& machine,
                       const std::function<void()>& on_listening) {
  DriverLoop(study, machine).run(on_listening);
  export_study(study.view());
  return machine.state().conclusion.value_or(core::Conclusion{});
}

}  // namespace assay
