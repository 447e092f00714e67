#pragma once

#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

#include "common/model/study_spec.hpp"
#include "driver/core/effects.hpp"
#include "driver/core/track.hpp"
#include "optimizers/sampler.hpp"
#include "optimizers/stopper.hpp"

// The study machine's one state. Only the functions in this folder change it.
namespace assay::core {

// What this driver was started for.
struct DriverOptions {
  std::int64_t revision = 0;
  bool adopts = true;          // Otherwise an earlier driver's executors are ended.
  bool searches = true;        // Otherwise it only runs what is queued.
  bool adopts_waiting = true;  // Otherwise those that have not joined yet are.
  std::int64_t snapshot = 0;   // See Run.
};

// An executor that is not gone.
struct Member {
  Executor record;
  std::set<std::pair<std::int64_t, AttemptId>> attempts;  // Slot first. A slot runs its lowest.
  std::set<AttemptId> vacated;  // Open, but out of their slots: see Report.
  std::int64_t quick_in_a_row = 0;
  double usual_seconds = 0;  // Of those quick trials.
  std::int64_t silent_ticks = 0;
  bool inherited = false;   // From an earlier driver.
  bool registered = false;  // With this driver.
  bool vouched = false;     // It said that its trials' processes are gone.
  bool blameless = false;   // Its end says nothing about the trials that it ran.

  bool has_succeeded = false;
  std::int64_t faults_in_a_row = 0;
  std::set<TrialId> failures;  // Trials that have failed here and nowhere else.

  std::vector<AttemptId> attempts_in(std::int64_t slot) const {
    std::vector<AttemptId> ids;
    for (auto at = attempts.lower_bound({slot, 0}); at != attempts.end() && at->first == slot;
         ++at) {
      if (!vacated.contains(at->second)) ids.push_back(at->second);
    }
    return ids;
  }

  bool takes_work() const { return registered && record.state == ExecutorState::Active; }
};

// What has changed since the last batch.
struct Outbox {
  bool progress = false;
  std::set<TrialId> trials;
  std::map<AttemptId, Attempt> attempts;
  std::map<ExecutorId, Executor> executors;
  std::vector<PointChange> points;
  std::vector<Action> actions;
  std::vector<Send> at_once;
};

// A finished trial whose checkpoints `keep` has spared so far.
struct Keeper {
  std::vector<double> values;
  bool is_finalist = false;  // Of a retest.
  bool is_on_front = false;  // Of several objectives.
};

struct Conclusion {
  StudyState state = StudyState::Finished;
  std::string reason;
  bool by_user = false;
};

struct State {
  StudySpec spec;
  DriverOptions options;
  std::unique_ptr<Sampler> sampler;
  std::unique_ptr<Stopper> stopper;  // Null if nothing stops early.

  Progress progress;
  TrialTable trials;
  KeySet keys;
  std::set<RunId> queue;
  std::set<RunId> paused;
  std::map<RunId, Track> tracks;  // Of unfinished trials' runs that have reported.
  std::map<RunId, RankCurves> rank_curves;
  std::map<AttemptId, Attempt> open;
  std::int64_t vacated = 0;      // Over all members.
  std::set<AttemptId> lined_up;  // Open, but behind another in their slot. Their runs are queued.
  // Slots whose trials are so short that they should not wait for the next.
  std::set<std::pair<ExecutorId, std::int64_t>> hungry;
  std::int64_t searched = 0;           // Trials that count against `trials`.
  std::optional<std::int64_t> unborn;  // How many more the search will give, if that is known.
  std::int64_t last_finished_as = 0;
  std::map<TrialId, Keeper> keepers;
  std::string method;  // That of the latest trial.
  bool exhausted = false;
  bool has_used_stand_in = false;
  std::optional<std::string> search_failure;
  bool target_reached = false;
  std::optional<std::string> search_end;  // Why it was cut short. A retest may still run.
  Seeds seeds;                            // Of every trial's repeats.

  std::map<ExecutorId, Member> members;
  std::unordered_map<std::string, ExecutorId> ids;           // Of every executor ever, by name.
  std::set<std::pair<std::int64_t, ExecutorId>> free_slots;  // Slot first, to spread the work.
  std::set<ExecutorId> launched;                             // And able to work now or soon.
  std::set<ExecutorId> starting;
  std::int64_t handed_back = 0;    // Launched executors that the user drained.
  std::int64_t failed_starts = 0;  // In a row.
  std::string start_failure;
  std::int64_t next_launch_tick = 0;
  std::string scheduler_trouble;
  // Nodes that jobs keep away from, with the trials that failed there, if that is why.
  std::map<std::string, std::set<TrialId>> suspect_nodes;
  std::set<TrialId> on_second_opinion;  // Requeued because their executor was set aside.

  std::int64_t commits_at_start = 0;
  std::int64_t failed_at_start = 0;
  bool failed_after_reporting = false;
  double seconds_at_start = 0;
  std::int64_t ticks = 0;
  std::set<std::string> output_warnings;
  std::set<std::string> codes;           // See Run.
  std::optional<Conclusion> conclusion;  // Once set, nothing new starts.

  Outbox out;

  Run& run(RunId id) { return trials[id.trial].runs.at(id.repeat); }
  const Run& run(RunId id) const { return trials[id.trial].runs.at(id.repeat); }

  std::int64_t running() const { return std::ssize(open) - std::ssize(lined_up) - vacated; }

  // The open attempt of which executors know one rank by this id, or null.
  const Attempt* attempt_of(AttemptId rank_id) const {
    const auto after = open.upper_bound(rank_id);
    if (after == open.begin()) return nullptr;
    const Attempt& attempt = std::prev(after)->second;
    return rank_id - attempt.id < std::ssize(attempt.ranks) ? &attempt : nullptr;
  }
  Attempt* attempt_of(AttemptId rank_id) {
    return const_cast<Attempt*>(std::as_const(*this).attempt_of(rank_id));
  }

  void send(const std::string& peer, Body body) {
    out.actions.emplace_back(Send{peer, {.epoch = progress.epoch, .body = std::move(body)}});
  }
  void send_at_once(const std::string& peer, Body body) {
    out.at_once.push_back({peer, {.epoch = progress.epoch, .body = std::move(body)}});
  }
  void note(std::string text) { out.actions.emplace_back(Note{std::move(text)}); }
  void tell(std::string text) {
    out.actions.emplace_back(Note{std::move(text), Note::Level::Shown});
  }
  void warn(std::string text) {
    out.actions.emplace_back(Note{std::move(text), Note::Level::Warning});
  }

  // Every trial runs the same script, so a warning that differs only in its numbers is no news.
  void warn_once(TrialId trial, const std::string& text) {
    constexpr std::size_t kMostKinds = 10;
    std::string kind = text;
    std::erase_if(kind, [](char c) { return !is_letter(c) || c == 'e'; });
    if (output_warnings.size() < kMostKinds && output_warnings.insert(kind).second)
      warn("trial " + std::to_string(trial) + ": " + text);
  }
};

}  // namespace assay::core
