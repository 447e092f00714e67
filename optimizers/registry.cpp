#include "optimizers/registry.hpp"

#include <algorithm>

#include "common/base/entry.hpp"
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
  static const std::vector entries{
      ASSAY_ENTRY(SamplerEntry, auto_search_entry), random_entry(),
      ASSAY_ENTRY(SamplerEntry, grid_entry),        ASSAY_ENTRY(SamplerEntry, sobol_entry),
      ASSAY_ENTRY(SamplerEntry, tpe_entry),         ASSAY_ENTRY(SamplerEntry, gp_entry),
      ASSAY_ENTRY(SamplerEntry, cmaes_entry),       ASSAY_ENTRY(SamplerEntry, pbt_entry),
      ASSAY_ENTRY(SamplerEntry, ablation_entry),
  };
  return entries;
}

const std::vector<StopperEntry>& stopper_entries() {
  static const std::vector entries{
      StopperEntry{"none"},
      ASSAY_ENTRY(StopperEntry, auto_stopping_entry),
      ASSAY_ENTRY(StopperEntry, median_entry),
      ASSAY_ENTRY(StopperEntry, asha_entry),
      ASSAY_ENTRY(StopperEntry, hyperband_entry),
  };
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
