#pragma once

#include <string>
#include <vector>

#include "driver/core/state.hpp"

// Executors, from their launch or arrival until nothing is left of them.
namespace assay::core {

Duration heartbeat_interval(const StudySpec& spec);

// Null if there is no such executor, or it is gone.
Member* find_member(State& state, const std::string& name);

// Keeps the free slots and the counters in step with the member.
void set_executor_state(State& state, Member& member, ExecutorState next, std::string note);

void restore_executor(State& state, const Executor& executor);
void launch_executor(State& state);

// Anything but a request, from a peer that speaks to this driver's epoch.
void on_executor_message(State& state, const std::string& peer, const Message& message);

// Counts silence in ticks rather than time, so that a stall of the driver costs executors nothing.
void count_silence(State& state);

// It takes no more work, and is told to leave once it is idle.
void drain(State& state, Member& member, std::string reason);

// Gives it up. Its attempts stay open until on_reaped().
void lose(State& state, Member& member, std::string reason, bool even_if_alive = false);

void on_reaped(State& state, ExecutorId id, bool confirmed, const std::vector<Message>& spool);

}  // namespace assay::core
