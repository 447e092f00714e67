#include "tests/simulator/cluster.hpp"

#include <algorithm>

#include "common/wire/codec.hpp"

namespace assay::sim {

ExecutorHost& Cluster::add_executor(std::string name, std::int64_t slots, bool is_local) {
  world.trace("executor ", name, " starts");
  return executors.emplace_back(*this, std::move(name), slots, is_local);
}

ExecutorHost* Cluster::find_executor(const std::string& name) {
  const auto found = std::ranges::find(executors, name, &ExecutorHost::name);
  return found == executors.end() ? nullptr : &*found;
}

void Cluster::carry(const ExecutorHost& far_end, const std::function<void()>& deliver) {
  if (world.now_ms() < far_end.cut_off_until_ms || world.chance(loss_rate)) return;
  for (int copies = world.chance(mischief_rate) ? 2 : 1; copies > 0; --copies) {
    world.after(world.chance(mischief_rate) ? world.between(2, 900) : 1, deliver);
  }
}

void Cluster::send_to_driver(const ExecutorHost& from, const Message& message) {
  carry(from, [this, &from, bytes = encode(message)] {
    if (driver.listening_epoch() == 0) return;
    driver.handle([&](StudyMachine& machine) {
      ++messages_to_driver;
      machine.on_message(from.name(), decode(bytes));
    });
  });
}

void Cluster::send_to_executor(const Send& send) {
  if (const auto* assign = std::get_if<Assign>(&send.message.body)) {
    require(store.attempts.contains(assign->run.attempt - assign->run.rank),
            "an attempt is committed before it is assigned");
  }
  if (const auto* ack = std::get_if<Ack>(&send.message.body)) {
    const Attempt& attempt = std::prev(store.attempts.upper_bound(ack->attempt))->second;
    const Rank& rank = attempt.ranks.at(ack->attempt - attempt.id);
    require(rank.received >= ack->sequence || !rank.is_open, "what is acknowledged is committed");
  }
  if (ExecutorHost* to = find_executor(send.peer))
    carry(*to, [to, bytes = encode(send.message)] { to->receive(decode(bytes)); });
}

}  // namespace assay::sim
