#include "executor/runners/command_runner.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "common/base/error.hpp"
#include "common/command/invocation.hpp"
#include "common/folders/run_folder.hpp"
#include "common/folders/scripts.hpp"
#include "common/os/files.hpp"
#include "common/os/host.hpp"
#include "common/os/signals.hpp"
#include "common/os/spawn.hpp"
#include "common/space/json.hpp"
#include "executor/reporters/reporter.hpp"
#include "executor/runners/evaluator.hpp"
#include "executor/runners/guardian_link.hpp"
#include "executor/runners/trial_environment.hpp"

namespace assay::executor {
namespace {

// Output is left unread this long, so that a trial that ends at once costs one commit, not two.
constexpr Duration kSettlingTime(5);

class CommandRunner : public Runner {
 public:
  CommandRunner(std::int64_t slot, Mark mark, Log log, bool prepares_folders)
      : slot_(slot), mark_(mark), log_(std::move(log)), prepares_folders_(prepares_folders) {}

  void start(RunSpec run) override {
    run_ = std::move(run);
    prepared_.reset();
    peers_.clear();
    try {
      if (prepares_folders_ && run_.rank == 0)
        prepared_ = prepare_folder(working_directory(), run_);
      if (!run_.resources.is_distributed) return begin();
      rendezvous_ = hold_free_port();
      unannounced_port_ = rendezvous_.number;
      phase_ = Phase::AwaitingPeers;
    } catch (const Error& fault) {
      end_early(Ending::Faulted, fault.what());
    }
  }

  void release(Strings peers) override {
    if (phase_ != Phase::AwaitingPeers) return;
    rendezvous_ = {};
    peers_ = std::move(peers);
    begin();
  }

  void terminate(std::optional<Duration> grace) override {
    if (phase_ == Phase::AwaitingPeers || phase_ == Phase::ReadingOld)
      end_early(Ending::Interrupted, "");
    if (phase_ == Phase::Running) guardian_->terminate(grace.value_or(run_.grace));
    if (evaluator_) evaluator_->cancel(grace.value_or(run_.grace));
  }

  std::vector<int> fds(bool reads_output) const override {
    std::vector<int> fds = evaluator_ ? evaluator_->fds() : std::vector<int>();
    if (phase_ != Phase::Running) return fds;
    fds.push_back(guardian_->answer_fd());
    if (reads_output && !settles_at_)
      fds.insert(fds.end(), {guardian_->stdout_fd(), guardian_->stderr_fd()});
    return fds;
  }

  std::optional<Clock::time_point> next_timer() const override {
    if (unannounced_port_ != 0) return Clock::time_point();
    if (phase_ == Phase::Idle || phase_ == Phase::AwaitingPeers) return std::nullopt;
    if (phase_ != Phase::Running && phase_ != Phase::Evaluating) return Clock::time_point();
    if (settles_at_) return settles_at_;
    auto timer =
        earliest(reporter_->next_flush(), evaluator_ ? evaluator_->next_timer() : std::nullopt);
    if (run_.timeout && !verdict_) timer = earliest(timer, started_ + *run_.timeout);
    if (is_held_back_) return timer;
    if (const FileReporter* files = reporter_->files()) timer = earliest(timer, files->next_look());
    return phase_ == Phase::Running ? earliest(timer, reporter_->health().stalls_at()) : timer;
  }

  News poll(bool reads_output) override {
    if (unannounced_port_ != 0) return {.port = std::exchange(unannounced_port_, 0)};
    if (phase_ == Phase::Idle || phase_ == Phase::AwaitingPeers) return {};
    is_held_back_ = !reads_output;
    if (settles_at_ <= Clock::now()) settles_at_.reset();
    if (phase_ == Phase::ReadingOld) launch_when_ready();
    if (phase_ == Phase::Running) follow_program();
    if (phase_ == Phase::Running || phase_ == Phase::Evaluating) supervise();
    if (phase_ == Phase::ReadingLast) {
      FileReporter* files = reporter_->files();
      if (files == nullptr || files->read_last(outcome_.ending == Ending::Exited))
        phase_ = Phase::Ended;
    }
    if (phase_ == Phase::Ended) return conclude();
    News news{.points = reporter_->take_points()};
    if (const auto& alarm = reporter_->health().alarm())
      end_with({.ending = Ending::Interrupted, .alarm = alarm});
    return news;
  }

 private:
  // An attempt goes through these in order.
  enum class Phase { Idle, AwaitingPeers, ReadingOld, Running, Evaluating, ReadingLast, Ended };

  void end_early(Ending ending, std::string detail) {
    rendezvous_ = {};
    evaluator_.reset();
    outcome_ = {ending, std::move(detail), run_.seconds_so_far};
    phase_ = Phase::Ended;
  }

  // For a reason of the executor's own.
  void end_with(Outcome verdict) {
    if (verdict_ || phase_ < Phase::Running) return;
    verdict_ = std::move(verdict);
    terminate({});
  }

  void begin() {
    verdict_.reset();
    try {
      folder_ = prepared_ ? *prepared_ : open_folder(working_directory(), run_);
      context_ = {.trial = run_.trial,
                  .attempt = run_.number,
                  .seed = run_.seed,
                  .folder = folder_.path,
                  .budget = run_.budget,
                  .resuming = folder_.has_checkpoints};
      reporter_.emplace(folder_.path, run_, folder_.continues,
                        expand_globs(run_.metrics.files, run_.command, run_.params, context_),
                        log_);
      if (run_.evaluate && run_.is_lead()) {
        const auto order_maker = [this](const CommandSpec& command, RunContext context) {
          return order_for(command, std::move(context), {}).first;
        };
        evaluator_.emplace(
            Evaluator::Setting{run_, context_, folder_.continues, order_maker, mark_, log_},
            reporter_->stream());
      }
      GuardianLink::ensure(guardian_, mark_);
    } catch (const Error& fault) {
      return end_early(Ending::Faulted, fault.what());
    }
    phase_ = Phase::ReadingOld;
    launch_when_ready();
  }

  void launch_when_ready() {
    if (FileReporter* files = reporter_->files(); files != nullptr && !files->read_old()) return;
    started_ = Clock::now();
    settles_at_ = started_ + kSettlingTime;
    if (folder_.has_checkpoints) started_ -= from_seconds(run_.seconds_so_far);
    try {
      const auto [order, shown] = order_for(run_.command, context_, peers_);
      log_.info(fmt::format("trial {} starts, attempt {}{}, with {}: {}", run_.trial, run_.number,
                            peers_.empty() ? "" : fmt::format(", rank {}", run_.rank),
                            to_json(run_.params), shown));
      code_ = fingerprint_scripts(run_.command.words, order.work_dir);
      guardian_->start(order);
      phase_ = Phase::Running;
    } catch (const Error& failure) {
      end_early(Ending::Failed, failure.what());
    }
  }

  // With the same for a shell.
  std::pair<Order, std::string> order_for(const CommandSpec& command, RunContext context,
                                          const Strings& peers) const {
    if (uses_placeholder(command, "port")) context.port = hold_free_port().number;
    const Invocation invocation = expand(command, run_.params, context);
    TextMap variables = environment_for(run_, context, invocation.env, slot_, peers);
    Order order{.work_dir = command.work_dir, .grace = run_.grace, .argv = invocation.argv};
    for (const auto& [name, value] : variables)
      order.env.emplace_back(name).append("=").append(value);
    order.program = find_program(order.argv.front(), order.work_dir, variables["PATH"]);
    return {std::move(order), shell_line(invocation)};
  }

  bool read_output() {
    return guardian_->read_output(
        [this](Channel channel, std::string_view bytes) { reporter_->consume(channel, bytes); });
  }

  void follow_program() {
    if (!guardian_->has_answer()) {
      if (!is_held_back_ && !settles_at_) read_output();
      return;
    }
    const std::optional<Obituary> obituary = guardian_->await_obituary();
    const double seconds = to_seconds(Clock::now() - started_);
    while (read_output()) {
    }
    if (!obituary) guardian_.reset();
    reporter_->end_output(obituary && obituary->succeeded());
    outcome_ = classify(obituary);
    outcome_.seconds = seconds;
    outcome_.code = code_;
    if (obituary && obituary->left_processes)
      log_.warn(fmt::format("trial {} left processes behind, which were ended", run_.trial));
    if (evaluator_ && outcome_.ending != Ending::Exited) evaluator_->cancel(run_.grace);
    settles_at_.reset();
    phase_ = evaluator_ ? Phase::Evaluating : Phase::ReadingLast;
  }

  void supervise() {
    const Clock::time_point now = Clock::now();
    if (FileReporter* files = reporter_->files(); files != nullptr && !is_held_back_)
      files->read_if_due();
    // A program that Assay keeps waiting has not stalled.
    if (is_held_back_) reporter_->health().note_activity(now);
    if (phase_ == Phase::Running) reporter_->health().check_for_stall(now);
    if (run_.timeout && now >= started_ + *run_.timeout)
      end_with(
          {Ending::TimedOut, "timed out after " + format_duration(*run_.timeout) + " (`timeout`)"});
    if (!evaluator_) return;
    evaluator_->poll(phase_ == Phase::Running ? &*guardian_ : nullptr);
    if (const auto& verdict = evaluator_->verdict()) end_with(*verdict);
    if (phase_ != Phase::Evaluating || !evaluator_->is_done()) return;
    if (outcome_.ending == Ending::Exited && (evaluator_->was_cut_short() || evaluator_->verdict()))
      outcome_.ending = Ending::Interrupted;
    phase_ = Phase::ReadingLast;
  }

  News conclude() {
    News news;
    if (outcome_.ending == Ending::Interrupted && verdict_) {
      outcome_.ending = verdict_->ending;
      outcome_.detail = verdict_->detail;
      outcome_.alarm = verdict_->alarm;
    }
    evaluator_.reset();
    if (reporter_) {
      reporter_->finish(outcome_);
      news.points = reporter_->take_points();
      outcome_.has_checkpoints =
          outcome_.ending == Ending::Interrupted && has_checkpoints(folder_.path);
    }
    reporter_.reset();
    verdict_.reset();
    phase_ = Phase::Idle;
    news.outcome = std::move(outcome_);
    return news;
  }

  Outcome classify(const std::optional<Obituary>& obituary) const {
    const std::string failure = describe_failure(obituary, reporter_->last_error_line());
    if (!obituary) return {Ending::Lost, failure};
    if (!obituary->start_failure.empty()) return {Ending::Failed, failure};
    if (obituary->was_ended) return {Ending::Interrupted};
    if (obituary->succeeded()) return {Ending::Exited};
    // A trial that could not save its files is not to blame, and runs again when there is room.
    if (const auto& fault = reporter_->write_failure()) return {Ending::Faulted, *fault};
    if (is_disk_full(folder_.path)) {
      return {Ending::Faulted,
              fmt::format("cannot write in {}: {}", folder_.path, describe_errno(ENOSPC))};
    }
    return {Ending::Failed, failure};
  }

  std::int64_t slot_;
  Mark mark_;
  Log log_;
  bool prepares_folders_;
  std::optional<GuardianLink> guardian_;

  Phase phase_ = Phase::Idle;
  RunSpec run_;
  std::optional<RunFolder> prepared_;
  HeldPort rendezvous_;  // Held while the rank waits for the others.
  int unannounced_port_ = 0;
  Strings peers_;
  RunFolder folder_;
  RunContext context_;
  std::string code_;
  std::optional<Reporter> reporter_;
  std::optional<Evaluator> evaluator_;
  Clock::time_point started_;
  std::optional<Clock::time_point> settles_at_;
  bool is_held_back_ = false;
  std::optional<Outcome> verdict_;  // Why the executor is ending it.
  Outcome outcome_;
};

}  // namespace

std::unique_ptr<Runner> make_command_runner(std::int64_t slot, Mark mark, Log log,
                                            bool prepares_folders) {
  return std::make_unique<CommandRunner>(slot, mark, std::move(log), prepares_folders);
}

}  // namespace assay::executor
