#include "executor/runners/command_runner.hpp"

#include <fmt/format.h>
#include <sys/wait.h>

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
#include "executor/reporters/output_reporter.hpp"
#include "executor/runners/guardian_link.hpp"
#include "executor/runners/trial_environment.hpp"

namespace assay::executor {
namespace {

constexpr std::size_t kReadBytes = 65536;
// Per poll, so that a trial that prints without pause cannot hold up heartbeats.
constexpr int kMostReads = 16;
// Output is left unread this long, so that a trial that ends at once costs one commit, not two.
constexpr Duration kSettlingTime(5);

class CommandRunner : public Runner {
 public:
  CommandRunner(std::int64_t slot, Mark mark, Log log, bool prepares_folders)
      : slot_(slot), mark_(mark), log_(std::move(log)), prepares_folders_(prepares_folders) {}

  void start(RunSpec run) override {
    run_ = std::move(run);
    prepared_.reset();
    try {
      if (prepares_folders_ && run_.rank == 0)
        prepared_ = prepare_folder(working_directory(), run_);
      if (!run_.resources.is_distributed) return begin({});
      rendezvous_ = hold_free_port();
      unannounced_port_ = rendezvous_.number;
    } catch (const Error& fault) {
      end_early(Ending::Faulted, fault.what());
    }
  }

  void release(Strings peers) override {
    if (!std::exchange(rendezvous_, {}).socket) return;
    begin(peers);
  }

  void terminate(std::optional<Duration> grace) override {
    if (std::exchange(rendezvous_, {}).socket) end_early(Ending::Interrupted, "");
    if (is_running()) guardian_->terminate(grace.value_or(run_.grace));
  }

  std::vector<int> fds(bool reads_output) const override {
    if (!is_running()) return {};
    if (!reads_output || settles_at_) return {guardian_->answer_fd()};
    return {guardian_->answer_fd(), guardian_->stdout_fd(), guardian_->stderr_fd()};
  }

  std::optional<Clock::time_point> next_timer() const override {
    if (early_outcome_ || unannounced_port_ != 0) return Clock::time_point();
    if (!reporter_) return std::nullopt;
    if (settles_at_) return settles_at_;
    const auto flush = reporter_->next_flush();
    if (!run_.timeout || timed_out_) return flush;
    return std::min(started_ + *run_.timeout, flush.value_or(Clock::time_point::max()));
  }

  News poll(bool reads_output) override {
    if (unannounced_port_ != 0) return {.port = std::exchange(unannounced_port_, 0)};
    if (early_outcome_) {
      reporter_.reset();
      return {.outcome = std::exchange(early_outcome_, {})};
    }
    if (!reporter_) return {};
    if (is_ready(guardian_->answer_fd())) return conclude();
    if (settles_at_ <= Clock::now()) settles_at_.reset();
    if (reads_output && !settles_at_) read_output();
    if (run_.timeout && !timed_out_ && Clock::now() >= started_ + *run_.timeout) {
      timed_out_ = true;
      terminate({});
    }
    return {.points = reporter_->take_points()};
  }

 private:
  static bool is_ready(int fd) { return wait_readable({fd}, Clock::time_point())[0]; }
  bool is_running() const { return reporter_ && !early_outcome_; }

  void end_early(Ending ending, std::string detail) {
    early_outcome_ = Outcome{ending, std::move(detail), run_.seconds_so_far};
  }

  void begin(const Strings& peers) {
    started_ = Clock::now();
    timed_out_ = false;
    settles_at_ = started_ + kSettlingTime;
    try {
      folder_ = prepared_ ? *prepared_ : open_folder(working_directory(), run_);
      reporter_.emplace(folder_.path, run_, folder_.continues, log_);
      if (guardian_ && is_ready(guardian_->answer_fd())) {  // It died while it was idle.
        guardian_->await_obituary();
        guardian_.reset();
      }
      if (!guardian_) guardian_.emplace(mark_);
    } catch (const Error& fault) {
      return end_early(Ending::Faulted, fault.what());
    }
    if (folder_.has_checkpoints) started_ -= from_seconds(run_.seconds_so_far);
    try {
      launch(peers);
    } catch (const Error& failure) {
      end_early(Ending::Failed, failure.what());
    }
  }

  void launch(const Strings& peers) {
    const RunContext context{
        .trial = run_.trial,
        .attempt = run_.number,
        .seed = run_.seed,
        .folder = folder_.path,
        .budget = run_.budget,
        .port = uses_placeholder(run_.command, "port") ? hold_free_port().number : 0,
        .resuming = folder_.has_checkpoints};
    const Invocation invocation = expand(run_.command, run_.params, context);
    log_.info(fmt::format("trial {} starts, attempt {}{}, with {}: {}", run_.trial, run_.number,
                          peers.empty() ? "" : fmt::format(", rank {}", run_.rank),
                          to_json(run_.params), shell_line(invocation)));
    TextMap variables = environment_for(run_, context, invocation.env, slot_, peers);
    Order order{.work_dir = run_.command.work_dir, .grace = run_.grace, .argv = invocation.argv};
    for (const auto& [name, value] : variables)
      order.env.emplace_back(name).append("=").append(value);
    order.program = find_program(order.argv.front(), order.work_dir, variables["PATH"]);
    code_ = fingerprint_scripts(run_.command.words, order.work_dir);
    guardian_->start(order);
  }

  // False once there is nothing more to read.
  bool read_output() {
    static std::string buffer(kReadBytes, '\0');
    for (int reads = 0; reads < kMostReads; ++reads) {
      const std::string_view out = read_some(guardian_->stdout_fd(), buffer);
      reporter_->consume(Channel::Stdout, out);
      const std::string_view err = read_some(guardian_->stderr_fd(), buffer);
      reporter_->consume(Channel::Stderr, err);
      if (out.empty() && err.empty()) return false;
    }
    return true;
  }

  News conclude() {
    const std::optional<Obituary> obituary = guardian_->await_obituary();
    const double seconds = to_seconds(Clock::now() - started_);
    while (read_output()) {
    }
    if (!obituary) guardian_.reset();
    reporter_->finish(obituary && obituary->wait_status == 0 && !obituary->was_ended);

    Outcome outcome = classify(obituary);
    outcome.seconds = seconds;
    outcome.names_seen = reporter_->names_seen();
    outcome.warnings = reporter_->warnings();
    outcome.owns_metrics_csv = reporter_->is_table_displaced();
    outcome.code = code_;
    outcome.has_checkpoints =
        outcome.ending == Ending::Interrupted && has_checkpoints(folder_.path);
    if (obituary && obituary->left_processes) {
      log_.warn(fmt::format("trial {} left processes behind, which were ended", run_.trial));
    }
    News news{.points = reporter_->take_points(), .outcome = std::move(outcome)};
    reporter_.reset();
    return news;
  }

  Outcome classify(const std::optional<Obituary>& obituary) const {
    if (!obituary) return {Ending::Lost, "its guardian process was killed"};
    if (!obituary->start_failure.empty()) return {Ending::Failed, obituary->start_failure};
    if (obituary->was_ended && timed_out_) {
      return {
          Ending::TimedOut,
          "timed out after " + format_duration(run_.timeout.value_or(Duration())) + " (`timeout`)"};
    }
    if (obituary->was_ended) return {Ending::Interrupted};
    if (obituary->wait_status == 0) return {Ending::Exited};
    // A trial that could not save its files is not to blame, and runs again when there is room.
    if (const auto& fault = reporter_->write_failure()) return {Ending::Faulted, *fault};
    if (is_disk_full(folder_.path)) {
      return {Ending::Faulted,
              fmt::format("cannot write in {}: {}", folder_.path, describe_errno(ENOSPC))};
    }
    const std::string& last_words = reporter_->last_error_line();
    return {Ending::Failed, describe_exit(static_cast<int>(obituary->wait_status)) +
                                (last_words.empty() ? "" : ": " + printable(last_words))};
  }

  std::int64_t slot_;
  Mark mark_;
  Log log_;
  bool prepares_folders_;
  std::optional<GuardianLink> guardian_;
  RunSpec run_;
  std::optional<RunFolder> prepared_;
  HeldPort rendezvous_;  // Held while the rank waits for the others.
  int unannounced_port_ = 0;
  RunFolder folder_;
  std::string code_;
  std::optional<OutputReporter> reporter_;  // Set while there is an attempt.
  std::optional<Outcome> early_outcome_;    // It could not be started.
  Clock::time_point started_;
  std::optional<Clock::time_point> settles_at_;
  bool timed_out_ = false;
};

}  // namespace

std::unique_ptr<Runner> make_command_runner(std::int64_t slot, Mark mark, Log log,
                                            bool prepares_folders) {
  return std::make_unique<CommandRunner>(slot, mark, std::move(log), prepares_folders);
}

}  // namespace assay::executor
