#include "optimizers/samplers/start_with.hpp"

#include <algorithm>

namespace assay {
namespace {

class StartWith : public Sampler {
 public:
  StartWith(const StudySpec& spec, std::int64_t seed, std::unique_ptr<Sampler> rest)
      : rest_(std::move(rest)) {
    const auto add = [&](const Configuration& given, const char* method, bool runs_to_end) {
      Candidate candidate = candidate_of(complete_named(spec, given, seed), method);
      candidate.runs_to_end = runs_to_end;
      if (!is_first(candidate)) first_.push_back(std::move(candidate));
    };
    if (spec.guess) add(*spec.guess, "guess", true);
    // In a population they are founders, which must pause with the others.
    for (const Configuration& given : spec.start_with)
      add(given, "start_with", !spec.search_traits.breeds);
  }

  void cancel() override { rest_->cancel(); }

  Proposal propose(TrialId trial, const KeySet& taken) override {
    while (next_ < first_.size() && taken.contains(first_[next_].key)) ++next_;
    return next_ < first_.size() ? first_[next_] : rest_->propose(trial, taken);
  }

  bool learns() const override { return rest_->learns(); }
  void observe(const Observation& trial) override { rest_->observe(trial); }
  std::string plan() const override { return rest_->plan(); }

  std::optional<std::int64_t> size() const override {
    const auto size = rest_->size();
    if (!size) return std::nullopt;
    return *size +
           std::ranges::count_if(first_, [&](const auto& own) { return !rest_->covers(own); });
  }

  bool covers(const Candidate& candidate) const override {
    return is_first(candidate) || rest_->covers(candidate);
  }

 private:
  bool is_first(const Candidate& candidate) const {
    return std::ranges::count(first_, candidate.key, &Candidate::key) > 0;
  }

  std::unique_ptr<Sampler> rest_;
  std::vector<Candidate> first_;
  std::size_t next_ = 0;
};

}  // namespace

std::unique_ptr<Sampler> start_with(const StudySpec& spec, std::int64_t seed,
                                    std::unique_ptr<Sampler> rest) {
  if (spec.start_with.empty() && !spec.guess) return rest;
  return std::make_unique<StartWith>(spec, seed, std::move(rest));
}

}  // namespace assay
