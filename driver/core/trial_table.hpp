#pragma once

#include <deque>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "common/model/records.hpp"

namespace assay {

// A trial whose parameters and metrics are still text. They take longest to read from a store, and
// a driver needs them of few finished trials.
struct TrialSummary {
  Trial trial;
  Strings details;
};
using Completer = std::function<Trial(TrialSummary)>;

// Every trial, by id. Those that are done rest as bytes, in a fifth of the memory.
class TrialTable {
 public:
  TrialTable() = default;
  explicit TrialTable(Completer complete) : complete_(std::move(complete)) {}

  std::int64_t size() const { return std::ssize(resting_); }
  bool empty() const { return resting_.empty(); }

  // These wake the trial, and the reference lasts until settle().
  Trial& operator[](TrialId id) { return wake(id); }
  const Trial& operator[](TrialId id) const { return wake(id); }

  // These wake none.
  void add(Trial trial, Strings details = {});
  Trial copy_of(TrialId id) const;
  void for_each(const std::function<void(const Trial&)>& visit) const;
  void for_each_summary(const std::function<void(const Trial&)>& visit) const;  // Quicker.
  std::vector<TrialId> not_done() const;

  // Lays the woken trials that are done to rest. Any that may have become done must be `changed`.
  void settle(const std::vector<Trial>& changed);

 private:
  Trial& wake(TrialId id) const;
  Trial whole(TrialSummary summary) const;

  Completer complete_;

  mutable std::deque<std::string> resting_;  // Empty while the trial is awake.
  mutable std::map<TrialId, Trial> awake_;
  mutable std::vector<TrialId> woken_;
};

}  // namespace assay
