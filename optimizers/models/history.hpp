#pragma once

#include <deque>
#include <map>
#include <vector>
#include "common/model/study_spec.hpp"
#include "optimizers/models/encoding.hpp"
#include "optimizers/models/record.hpp"

namespace assay {

// What a model learns from: the unfinished trials, and the best and the latest of the rest.
class History {
 public:
  static constexpr std::size_t kMostKept = 400;

  // Parallel lists, which hold until the next observation.
  struct Evidence {
    Records records;
    std::vector<const Coordinates*> points;
    std::vector<const Coordinates*> pending;  // Of trials that have nothing to tell yet.
  };

  History(const Encoding& encoding, std::vector<Objective> objectives)
      : encoding_(encoding), objectives_(std::move(objectives)) {}

  void observe(const Observation& trial);

  // Finished trials come first, oldest first.
  Evidence evidence() const;
  // How many finished trials it has learned from, whether or not it still has them.
  std::int64_t observed() const { return observed_; }

 private:
  struct Entry {
    Record record;
    Coordinates point;
  };

  bool is_among_best(const Record& record) const;

  const Encoding& encoding_;
  std::vector<Objective> objectives_;
  std::deque<Entry> finished_;
  std::map<TrialId, Entry> unfinished_;
  TrialId newest_ = -1;
  std::int64_t observed_ = 0;
};

}  // namespace assay
