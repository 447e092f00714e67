#include <algorithm>
#include "optimizers/models/model.hpp"
#include "optimizers/pbt/population.hpp"
#include "optimizers/samplers/sobol.hpp"

namespace assay {
namespace {

class PbtSampler : public SobolSampler {
 public:
  PbtSampler(const StudySpec& spec, std::int64_t seed)
      : SobolSampler(spec, seed), population_(spec) {
    if (spec.objectives.size() > 1)
      throw UsageError("pbt serves one objective. For several, use `search: gp` or `tpe`");
    if (!spec.stopping.max_steps)
      throw UsageError("pbt needs to know how long a run is. Add `stopping: {max_steps: N}`");
    if (spec.stopping.rule.name != "none")
      throw UsageError(
          "pbt stops its worst trials itself. Remove the stopping rule, or use `search: auto`");
    resample_ = Value(spec.search.options)["resample"].number().value_or(0);
  }

  bool learns() const override { return true; }
  void observe(const Observation& trial) override { population_.observe(trial); }
  std::optional<std::int64_t> size() const override { return std::nullopt; }

  Proposal propose(TrialId trial, const KeySet& taken) override {
    if (population_.has_ended()) return Exhausted{};
    if (population_.vacancies() == 0) return Wait{};
    if (population_.members().empty() || trial < population_.size())
      return SobolSampler::propose(trial, taken);

    const auto rung = population_.gathered_at();
    const std::vector<TrialId> parents =
        rung ? population_.parents_at(*rung) : std::vector<TrialId>();
    if (parents.empty()) return Wait{};
    Random random = stream_for(trial);
    const Observation& parent =
        population_.members().at(parents[random.integer(0, std::ssize(parents) - 1)]);
    const auto perturbed = perturb(parent.params, random, taken);
    Proposal proposal = perturbed ? *perturbed : SobolSampler::propose(trial, taken);
    if (auto* child = std::get_if<Candidate>(&proposal)) child->parent = parent.trial;
    return proposal;
  }

 private:
  std::optional<Candidate> perturb(const Configuration& params, Random& random,
                                   const KeySet& taken) const {
    constexpr int kMostDraws = 100;
    constexpr double kStride = 0.1;  // Of an axis.
    const auto start = encoding().encode(params);
    for (int draws = 0; start && draws < kMostDraws; ++draws) {
      Coordinates point = *start;
      for (std::size_t index = 0; index < point.size(); ++index) {
        const Axis& axis = encoding().axes()[index];
        const double least = axis.count > 0 ? 0.5 / static_cast<double>(axis.count) : 0;
        if (!axis.is_categorical())
          point[index] = reflected(point[index] + std::max(kStride, least) * random.normal());
        if (random.uniform() < resample_) point[index] = NAN;
      }
      encoding().fill(point, random);
      if (auto candidate = candidate_at(point, taken, "pbt")) return candidate;
    }
    return std::nullopt;
  }

  Population population_;
  double resample_ = 0;
};

}  // namespace

SamplerEntry pbt_entry() {
  return {"pbt",
          make_as<PbtSampler>,
          true,
          {{"population", 8, 2},
           {"interval", 0.0, 0},
           {"quantile", 0.25, 0, 0.5},
           {"resample", 0.2, 0, 1}}};
}

}  // namespace assay
