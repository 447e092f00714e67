#include "optimizers/registry.hpp"

#include <algorithm>

#include "optimizers/samplers/start_with.hpp"

namespace assay {

namespace {

template <class Entry>
const Entry& entry_named(const std::vector<Entry>& entries, const std::string& name) {
  const auto found = std::ranges::find(entries, name, &Entry::name);
  ASSAY_ASSERT(found != entries.end());
  return *found;
}

}  // namespace

const std::vector<SamplerEntry>& sampler_entries() {
  static const std::vector entries{auto_search_entry(), random_entry(), grid_entry(),
                                   sobol_entry(),       tpe_entry(),    gp_entry(),
                                   cmaes_entry(),       pbt_entry(),    ablation_entry()};
  return entries;
}

const std::vector<StopperEntry>& stopper_entries() {
  static const std::vector entries{StopperEntry{"none"}, auto_stopping_entry(), median_entry(),
                                   asha_entry(), hyperband_entry()};
  return entries;
}

std::unique_ptr<Sampler> make_sampler(const StudySpec& spec, std::int64_t seed) {
  auto sampler = entry_named(sampler_entries(), spec.search.name).make(spec, seed);
  return spec.start_with.empty() ? std::move(sampler) : start_with(spec, seed, std::move(sampler));
}

std::unique_ptr<Stopper> make_stopper(const StudySpec& spec) {
  if (spec.search.name == "pbt") return make_pbt_stopper(spec);
  const StopperEntry& entry = entry_named(stopper_entries(), spec.stopping.rule.name);
  return entry.make != nullptr ? entry.make(spec) : nullptr;
}

}  // namespace assay
