#include "tests/simulator/scenario.hpp"

#include <algorithm>
#include <cmath>

#include "tests/simulator/cluster.hpp"

namespace assay::sim {
namespace {

constexpr std::int64_t kFaultyMs = 2500;
constexpr std::int64_t kLongestMs = 120'000;

StoppingSpec draw_stopping(World& world) {
  const std::array<MethodSpec, 4> rules{{{"median", {{"min_trials", 2}, {"interval", 0}}},
                                         {"auto"},
                                         {"asha", {{"reduction_factor", 2}}},
                                         {"hyperband", {{"reduction_factor", 2}}}}};
  const std::int64_t rule = world.between(0, rules.size() - 1);
  return {rules.at(rule), 1, kSteps, rule >= 2 && world.chance(0.7)};
}

StudySpec draw_spec(Cluster& cluster) {
  World& world = cluster.world;
  StudySpec spec{.objectives = {{"loss"}}, .search = {"random"}};
  spec.space = {{"x"}, {{.name = "x", .domain = {FloatRange{0, 1}}, .outputs = {0}}}};
  spec.trials = cluster.has_quick_trials ? world.between(40, 70) : world.between(1, 10);
  spec.launcher.kind =
      std::array{LauncherKind::Local, LauncherKind::Manual, LauncherKind::Slurm}.at(
          world.between(0, 2));
  if (spec.launcher.kind != LauncherKind::Manual && !cluster.has_quick_trials && world.chance(0.3))
    spec.resources = {.is_distributed = true, .ranks = world.between(2, 3)};
  spec.launcher.slots =
      spec.launcher.kind == LauncherKind::Slurm ? world.between(1, 2) : spec.resources.ranks;
  if (spec.launcher.kind != LauncherKind::Manual || world.chance(0.5))
    spec.parallel = world.between(1, cluster.has_quick_trials ? 2 : 4);
  if (world.chance(0.6) && !cluster.has_quick_trials) spec.stopping = draw_stopping(world);
  spec.retries = world.between(0, 1);
  spec.give_up_after = 0;
  spec.recovery = {Duration(500), Duration(2000)};
  return spec;
}

// From a stream of its own, so that seeds which once found a bug still tell the same story.
void draw_repeats(std::uint64_t seed, StudySpec& spec) {
  Random random = Random(seed).derive("repeats");
  spec.repeats.count = random.integer(1, 3);
  if (random.uniform() < 0.5) spec.retest = {random.integer(1, 3), random.integer(1, 2)};
}

void draw_keeping(std::uint64_t seed, StudySpec& spec) {
  Random random = Random(seed).derive("keep");
  if (random.uniform() < 0.5) spec.keep_best = random.integer(1, 2);
}

// The user keeps executors coming, as they would for `launcher: manual`.
void supply_executors(Cluster& cluster, std::int64_t wanted) {
  if (cluster.store.progress.state == StudyState::Finished) return;
  const bool none_will_work = contains(cluster.store.progress.note, "no executor");
  if (std::ranges::count_if(cluster.executors, &ExecutorHost::is_alive) < wanted ||
      none_will_work) {
    cluster.add_executor("joined-" + std::to_string(cluster.executors.size()),
                         cluster.world.between(1, 2), cluster.world.chance(0.3));
  }
  cluster.world.after(200, [&cluster, wanted] { supply_executors(cluster, wanted); });
}

void harm_executor(Cluster& cluster) {
  World& world = cluster.world;
  std::vector<ExecutorHost*> alive;
  for (ExecutorHost& host : cluster.executors) {
    if (host.is_alive()) alive.push_back(&host);
  }
  if (alive.empty()) return;
  ExecutorHost& victim = *alive[world.between(0, std::ssize(alive) - 1)];
  const std::int64_t time_ms = world.between(20, 1500);
  const std::array harms{"killed", "frozen", "preempted", "out of time", "cut off", "out of disk"};
  const std::string_view harm = harms.at(world.between(0, harms.size() - 1));
  world.trace(victim.name(), " is ", harm, " (", time_ms, " ms)");
  if (harm == "killed") victim.kill();
  if (harm == "frozen") victim.freeze(time_ms);
  if (harm == "preempted") victim.preempt();
  if (harm == "out of time") victim.reach_time_limit();
  if (harm == "cut off") victim.cut_off_until_ms = world.now_ms() + time_ms;
  if (harm == "out of disk") {
    victim.disk_is_full = true;
    world.after(time_ms, [&victim] { victim.disk_is_full = false; });
  }
}

void strike(Cluster& cluster) {
  World& world = cluster.world;
  const std::int64_t roll = world.between(0, 19);
  if (roll < 11) return harm_executor(cluster);
  if (roll < 15) return cluster.driver.crash();
  if (roll < 17) return cluster.driver.fail_next_commit();
  world.trace("the user intervenes");
  cluster.driver.handle([&](StudyMachine& machine) {
    if (machine.is_over()) return;
    if (roll < 19) return machine.on_interrupt(world.chance(0.3));
    machine.on_request(
        {.verb = Verb::Stop, .trials = {world.between(0, machine.state().trials.size())}});
  });
}

void check_run(const Cluster& cluster, RunId id, const std::map<RunId, AttemptId>& successes) {
  const Run& run = cluster.store.trials[id.trial].runs[id.repeat];
  const bool is_flawed = !cluster.has_quick_trials && id.trial % 5 == 3;
  require(is_finished(run.state), "every run finishes");
  require(run.failures <= (is_flawed ? 1 : 0), "only a run's own failure costs a retry");
  require((run.state == TrialState::Completed) == successes.contains(id),
          "a run completes when an attempt succeeds");
  if (run.state != TrialState::Completed) return;
  Curve expected;
  for (std::int64_t step = 1; step <= kSteps; ++step)
    expected.push_back(
        {static_cast<double>(step), reported_value(id.trial, step, successes.at(id))});
  require(cluster.store.curves.at(id) == expected,
          "a curve is that of the attempt that counted, whole");
  require(run.values == std::vector{expected.back().value},
          "a value is that of the attempt that counted");
}

void check_mean(const Trial& trial) {
  double sum = 0;
  double count = 0;
  for (const Run& run : trial.runs) {
    if (run.is_retest || run.values.empty()) continue;
    sum += run.values.front();
    ++count;
  }
  require(trial.values.empty() ? count == 0 : std::abs(trial.values.front() - sum / count) < 1e-9,
          "a trial's value is the mean of its repeats");
}

// A retest's winner is one of its finalists, so all of those must be whole.
void check_checkpoints(const Cluster& cluster, const Trial& trial) {
  const bool may_win = cluster.store.progress.best == trial.id || trial.runs.back().is_retest;
  for (const Run& run : trial.runs) {
    if (!cluster.discarded.contains(run.folder)) continue;
    require(!may_win || run.has_lost_checkpoints, "a winner has its checkpoints, or says so");
  }
}

void check_results(const Cluster& cluster) {
  const MemoryStore& store = cluster.store;
  require(std::ssize(store.trials) == cluster.spec.trials,
          "the study has as many trials as it asked for");
  require(store.progress.finished() == cluster.spec.trials, "every trial finishes");
  std::map<RunId, AttemptId> successes;
  for (const auto& [id, attempt] : store.attempts) {
    require(attempt.ending != Ending::Open, "no attempt stays open");
    if (attempt.ending == Ending::Exited)
      require(successes.emplace(attempt.run, id).second, "no result counts twice");
  }
  for (const Trial& trial : store.trials) {
    require(trial.repeats() == cluster.spec.repeats.count, "a trial has all of its repeats");
    for (RunId id{trial.id, 0}; id.repeat < std::ssize(trial.runs); ++id.repeat)
      check_run(cluster, id, successes);
    check_mean(trial);
    check_checkpoints(cluster, trial);
  }
  if (cluster.spec.retest && store.progress.best)
    require(store.trials[*store.progress.best].runs.back().is_retest, "the leader is retested");
}

}  // namespace

std::int64_t simulate(std::uint64_t seed, std::ostream* trace) {
  Cluster cluster(seed, trace);
  World& world = cluster.world;
  cluster.has_quick_trials = world.chance(0.12);
  cluster.spec = draw_spec(cluster);
  if (seed % 3 == 1) draw_repeats(seed, cluster.spec);
  draw_keeping(seed, cluster.spec);
  cluster.loss_rate = world.chance(0.6) ? static_cast<double>(world.between(1, 25)) / 100 : 0;
  cluster.mischief_rate = world.chance(0.6) ? static_cast<double>(world.between(1, 25)) / 100 : 0;
  for (std::int64_t faults = world.between(0, 12); faults > 0; --faults) {
    world.after(world.between(0, kFaultyMs), [&] { strike(cluster); });
  }
  world.after(kFaultyMs, [&] { cluster.loss_rate = cluster.mischief_rate = 0; });

  if (cluster.spec.launcher.kind == LauncherKind::Manual)
    supply_executors(cluster, world.between(1, 3));
  cluster.driver.start();
  while (world.step())
    require(world.now_ms() < kLongestMs,
            "the study ends, and every process with it, once faults stop");
  require(cluster.store.progress.state == StudyState::Finished, "the study finishes");
  check_results(cluster);
  return cluster.messages_to_driver;
}

}  // namespace assay::sim
