#include <fmt/format.h>

#include <algorithm>

#include "optimizers/registry.hpp"

namespace assay {
namespace {

class AblationSampler : public Sampler {
 public:
  AblationSampler(const StudySpec& spec, std::int64_t /*seed*/) {
    for (const Variant& variant : spec.variants) {
      candidates_.push_back({variant.params, key_of(variant), variant.name, "ablation"});
    }
  }

  Proposal propose(TrialId /*trial*/, const KeySet& taken) override {
    while (next_ < candidates_.size() && taken.contains(candidates_[next_].key)) ++next_;
    if (next_ == candidates_.size()) return Exhausted{};
    return candidates_[next_];
  }

  std::optional<std::int64_t> size() const override { return std::ssize(candidates_); }

  bool covers(const Candidate& candidate) const override {
    return std::ranges::count(candidates_, candidate.key, &Candidate::key) > 0;
  }

 private:
  std::vector<Candidate> candidates_;
  std::size_t next_ = 0;
};

void check_ablation(const StudySpec& spec) {
  for (const Parameter& parameter : spec.space.parameters) {
    if (!is_searched(parameter)) continue;
    throw UnsuitableParameter(
        parameter.name,
        fmt::format("in an ablation the parameters are the baseline, so '{}' needs one value. Put "
                    "the others under `ablation.variants`",
                    parameter.name));
  }
}

}  // namespace

SearchEntry ablation_entry() {
  return {"ablation",
          make_as<AblationSampler>,
          {.is_exhaustive = true, .runs_variants = true},
          {},
          check_ablation};
}

}  // namespace assay
