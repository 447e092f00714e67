#include "executor/runners/guardian.hpp"

#include <sys/prctl.h>
#include <sys/wait.h>

#include <csignal>

#include "common/base/error.hpp"
#include "common/os/signals.hpp"
#include "common/os/spawn.hpp"
#include "executor/runners/guardian_protocol.hpp"

namespace assay::executor {
namespace {

// Lets `program > >(tee log)` pass on its last lines.
constexpr Duration kLinger(100);
// What a process forks while the tree is being killed is found by the next round.
constexpr Duration kKillRound(100);

// One trial's processes, from their start until the last is reaped.
class Tree {
 public:
  explicit Tree(const Order& order)
      : grace_(order.grace),
        leader_(spawn({.program = order.program,
                       .argv = order.argv,
                       .env = order.env,
                       .work_dir = order.work_dir,
                       .fds = {-1, kStdoutFd, kStderrFd},
                       .dies_with_parent = true})) {}

  // False while any is left.
  bool reap() {
    int status = 0;
    pid_t ended = 0;
    while ((ended = ::waitpid(-1, &status, WNOHANG)) > 0) {
      if (ended != leader_) continue;
      leader_ = 0;
      obituary_.wait_status = status;
      if (!timer_) timer_ = Clock::now() + kLinger;
    }
    return ended < 0;
  }

  void set_grace(Duration grace) { grace_ = grace; }

  void terminate() {
    if (std::exchange(terminated_, true)) return;
    (leader_ != 0 ? obituary_.was_ended : obituary_.left_processes) = true;
    signal_all(SIGTERM);
    signal_all(SIGCONT);
    timer_ = Clock::now() + grace_;
  }

  void on_timer() {
    if (!timer_ || Clock::now() < *timer_) return;
    if (!terminated_) return terminate();
    signal_all(SIGKILL);
    timer_ = Clock::now() + kKillRound;
  }

  std::optional<Clock::time_point> timer() const { return timer_; }
  const TreeExit& tree_exit() const { return obituary_; }

 private:
  // A signal to the group also reaches what is being forked. Its id is safe only while the leader
  // is unreaped.
  void signal_all(int number) const {
    const auto tree =
        find_trees([](const ProcessInfo& process) { return process.parent == ::getpid(); });
    if (leader_ != 0) ::kill(-leader_, number);
    for (const ProcessInfo& process : tree) {
      if (process.group != leader_) send_signal(process, number);
    }
  }

  Duration grace_;
  pid_t leader_;
  bool terminated_ = false;
  std::optional<Clock::time_point> timer_;
  TreeExit obituary_;
};

TreeExit guard(const Order& order, const Signals& signals) {
  std::optional<Tree> tree;
  try {
    tree.emplace(order);
  } catch (const Error& failure) {
    while (::waitpid(-1, nullptr, 0) > 0) {
    }
    return {.start_failure = failure.what()};
  }
  int orders = kOrdersFd;
  while (true) {
    const bool ordered = wait_readable({orders, signals.fd()}, tree->timer())[0];
    while (signals.next()) {
    }
    const auto next = ordered ? receive_order(orders) : std::nullopt;
    if (next) tree->set_grace(next->grace);
    if (ordered && !next) orders = -1;
    if (tree->reap()) return tree->tree_exit();
    if (ordered) tree->terminate();
    tree->on_timer();
  }
}

}  // namespace

int run_guardian() {
  ::prctl(PR_SET_NAME, kGuardianName);
  ::prctl(PR_SET_CHILD_SUBREAPER, 1);
  // It must outlast a signal to the whole job. It ends when its executor does.
  const Signals signals{SIGCHLD, SIGTERM, SIGINT, SIGHUP, SIGUSR1, SIGUSR2};
  while (const auto order = receive_order(kOrdersFd)) {
    if (!order->program.empty()) send_obituary(kOrdersFd, guard(*order, signals));
  }
  return kExitDone;
}

}  // namespace assay::executor
