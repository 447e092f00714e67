// Where trials run, and what happens when something there goes wrong.
#include <algorithm>

#include "common/os/host.hpp"
#include "common/os/spawn.hpp"
#include "driver/config/readers.hpp"
#include "driver/config/sections.hpp"

namespace assay::config {
namespace {

std::int64_t runs_that_fit(Resources resources) {
  if (resources.cpus == 0 && resources.gpus.value_or(0) == 0) resources.cpus = 1;
  return std::max<std::int64_t>(slots_that_fit(own_capacity(), resources) / resources.ranks, 1);
}

std::optional<std::int64_t> tasks_of_allocation() {
  const auto tasks = parse_integer(environment_variable("SLURM_NTASKS"));
  return tasks ? tasks : parse_integer(environment_variable("SLURM_JOB_NUM_NODES"));
}

std::string read_host(const Node& node) {
  std::string host = read_text(node);
  const auto is_allowed = [](char c) { return is_word_char(c) || is_one_of(c, ".-"); };
  if (host.empty() || !std::ranges::all_of(host, is_allowed))
    refuse_type(node, "an IPv4 address or a name, without a port");
  return host;
}

void read_network(const Node& node, NetworkSpec& network) {
  check_keys(node, {"listen", "advertise", "ports"});
  if (const Node* listen = optional_key(node, "listen")) network.listen = read_host(*listen);
  if (const Node* advertise = optional_key(node, "advertise"))
    network.advertise = read_host(*advertise);
  if (const Node* ports = optional_key(node, "ports")) {
    const auto ends = read_items(*ports);
    if (ends.empty() || ends.size() > 2) refuse_type(*ports, "a port, or [first, last]");
    network.first_port = static_cast<int>(read_integer(ends.front(), 1, UINT16_MAX));
    network.last_port = static_cast<int>(read_integer(ends.back(), network.first_port, UINT16_MAX));
  }
}

void read_recovery(const Node& node, RecoverySpec& recovery) {
  constexpr Duration kShortest(100);
  check_keys(node, {"executor_timeout", "driver_timeout"});
  if (const Node* time = optional_key(node, "executor_timeout"))
    recovery.executor_timeout = read_duration(*time, kShortest);
  if (const Node* time = optional_key(node, "driver_timeout"))
    recovery.driver_timeout = read_duration(*time, kShortest);
}

}  // namespace

void read_placement(const Node& study, StudySpec& spec) {
  constexpr std::int64_t kMostRetries = 1000;
  const bool local = spec.launcher.kind == LauncherKind::Local;
  if (!local) spec.network.listen = "0.0.0.0";
  if (const Node* network = optional_key(study, "network")) read_network(*network, spec.network);

  const Node* parallel = optional_key(study, "parallel");
  if (parallel != nullptr && parallel->text != "auto") {
    spec.parallel = read_integer(*parallel, 1, kMostParallel);
  } else if (local) {
    spec.parallel = parallel != nullptr ? runs_that_fit(spec.resources) : 1;
  }

  if (spec.launcher.kind == LauncherKind::Srun && !spec.parallel && !spec.executors)
    spec.executors = tasks_of_allocation();
  if (const Node* timeout = optional_key(study, "timeout")) spec.timeout = read_duration(*timeout);

  if (const Node* retries = optional_key(study, "retries"))
    spec.retries = read_integer(*retries, 0, kMostRetries);
  if (const Node* count = optional_key(study, "give_up_after"))
    spec.give_up_after = read_integer(*count, 0, kMostTrials);
  if (const Node* recovery = optional_key(study, "recovery"))
    read_recovery(*recovery, spec.recovery);
}

}  // namespace assay::config
