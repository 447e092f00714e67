// crowd STUDY_DIR EXECUTORS SECONDS
// Many executors in one process, each with the real state machine and an encrypted connection of
// its own. Their trials only wait. Prints the milliseconds from each result to the next assignment.
#include <fmt/format.h>
#include <sys/epoll.h>

#include <deque>
#include <functional>
#include <map>

#include "common/base/error.hpp"
#include "common/base/overloaded.hpp"
#include "common/os/fd.hpp"
#include "common/wire/rendezvous.hpp"
#include "common/wire/zmq_support.hpp"
#include "executor/core/executor_machine.hpp"

namespace assay::executor {
namespace {

struct Member {
  zmq::socket_t socket;
  ExecutorMachine machine;
  std::optional<Clock::time_point> idle_since;
  bool has_left = false;
};

class Crowd {
 public:
  Crowd(const std::string& dir, int size, Duration trial_time)
      : keys_(read_keys(dir).value_or(Keys{})),
        address_(read_address(dir).value_or(DriverAddress{})),
        trial_time_(trial_time),
        staying_(size) {
    context_.set(zmq::ctxopt::max_sockets, size + 1);
    // Spread over one trial's time, as jobs of a cluster do not start together either.
    for (int index = 0; index < size; ++index)
      after(Clock::duration(trial_time) * index / size, [this] { join(); });
  }

  void run() {
    while (staying_ > 0) {
      std::array<epoll_event, 256> ready{};
      const auto wait = std::chrono::ceil<Duration>(queue_.begin()->first - Clock::now());
      const int count = ::epoll_wait(epoll_.get(), ready.data(), ready.size(),
                                     std::max(static_cast<int>(wait.count()), 0));
      for (int index = 0; index < count; ++index)
        tend(*static_cast<Member*>(ready.at(index).data.ptr));
      while (!queue_.empty() && queue_.begin()->first <= Clock::now())
        queue_.extract(queue_.begin()).mapped()();
    }
  }

 private:
  void after(Clock::duration delay, std::function<void()> event) {
    queue_.emplace(Clock::now() + delay, std::move(event));
  }

  void join() {
    const std::string name = fmt::format("crowd-{}", members_.size());
    Member& member = members_.emplace_back(
        Member{zmq_support::open_client(context_, keys_, name),
               {Register{name, {.host = name, .pid = 1}}, std::chrono::minutes(1)}});
    member.socket.set(zmq::sockopt::linger, zmq_support::kFarewellMs);
    member.socket.connect(address_.local_endpoint);
    epoll_event wish{.events = EPOLLIN, .data = {.ptr = &member}};
    ::epoll_ctl(epoll_.get(), EPOLL_CTL_ADD, member.socket.get(zmq::sockopt::fd), &wish);
    member.machine.on_connected(address_.epoch);
    tick(member);
  }

  void tick(Member& member) {
    tend(member);
    after(member.machine.tick_interval(), [this, &member] {
      if (member.has_left) return;
      member.machine.on_tick();
      tick(member);
    });
  }

  void tend(Member& member) {
    for (bool is_busy = true; is_busy;) {
      const zmq_support::Frames frames = zmq_support::receive_frames(member.socket);
      if (!frames.empty()) member.machine.on_message(decode(frames[0].to_string_view()));
      const std::vector<Effect> effects = member.machine.take_effects();
      for (const Effect& effect : effects) perform(member, effect);
      is_busy = !effects.empty() || zmq_support::is_readable(member.socket);
    }
  }

  void perform(Member& member, const Effect& effect) {
    std::visit(Overloaded{[&](const Transmit& order) {
                            member.socket.send(zmq::buffer(encode(order.message)),
                                               zmq::send_flags::dontwait);
                          },
                          [&](const Start&) { start(member); },
                          [&](const Spool&) { member.machine.on_spooled(true); },
                          [&](const Exit&) {
                            member.has_left = true;
                            --staying_;
                          },
                          [](const auto&) {}},
               effect);
  }

  void start(Member& member) {
    if (member.idle_since) fmt::print("{}\n", 1000 * to_seconds(Clock::now() - *member.idle_since));
    after(trial_time_, [this, &member] {
      member.idle_since = Clock::now();
      member.machine.on_points(0, {{"loss", 1, 1}});
      member.machine.on_ended(0, {.ending = Ending::Exited, .seconds = to_seconds(trial_time_)});
      tend(member);
    });
  }

  Keys keys_;
  DriverAddress address_;
  Duration trial_time_;
  int staying_;
  zmq::context_t context_;
  Fd epoll_{::epoll_create1(0)};
  std::deque<Member> members_;
  std::multimap<Clock::time_point, std::function<void()>> queue_;
};

}  // namespace
}  // namespace assay::executor

int main(int argc, char** argv) {
  using namespace assay;  // NOLINT(google-build-using-namespace)
  return report_failures("crowd", [&] {
    const Strings words(argv + 1, argv + argc);
    if (words.size() != 3) throw UsageError("usage: crowd STUDY_DIR EXECUTORS SECONDS");
    allow_many_descriptors();
    executor::Crowd(words[0], std::stoi(words[1]), from_seconds(std::stod(words[2]))).run();
    return kExitDone;
  });
}
