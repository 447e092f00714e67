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

// Every trial, by id. Those that are done are kept serialized, which takes a fifth of the memory.
class TrialTable {
 public:
  TrialTable() = default;
  explicit TrialTable(Completer complete) : complete_(std::move(complete)) {}

  std::int64_t size() const { return std::ssize(serialized_); }
  bool empty() const { return serialized_.empty(); }

  // These deserialize the trial. The reference is valid until compact() is called.
  Trial& operator[](TrialId id) { return load(id); }
  const Trial& operator[](TrialId id) const { return load(id); }

  // These leave serialized trials as they are.
  void add(Trial trial, Strings details = {});
  Trial copy_of(TrialId id) const;
  void for_each(const std::function<void(const Trial&)>& visit) const;
  void for_each_summary(
      const std::function<void(const Trial&)>& visit) const;  // It omits the details.
  std::vector<TrialId> not_done() const;

  // Serializes the trials that are done. Any that may have become done must be among `changed`.
  void compact(const std::vector<Trial>& changed);

 private:
  Trial& load(TrialId id) const;
  Trial whole(TrialSummary summary) const;

  Completer complete_;

  mutable std::deque<std::string> serialized_;  // An entry is empty while its trial is loaded.
  mutable std::map<TrialId, Trial> loaded_;
  mutable std::vector<TrialId> just_loaded_;
};

}  // namespace assay
