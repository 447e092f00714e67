#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "common/model/study_spec.hpp"
#include "optimizers/sampler.hpp"
#include "optimizers/stopper.hpp"

namespace assay {

// A number that a study file may set for a method.
struct MethodOption {
  std::string name;
  Value preset;  // An integer if only integers will do.
  double least = 0;
  double most = static_cast<double>(kMostTrials);
};

struct SamplerEntry {
  std::string name;
  // Throws UsageError, or UnsuitableParameter, if the method cannot serve the study.
  std::unique_ptr<Sampler> (*make)(const StudySpec& spec, std::int64_t seed) = nullptr;
  bool is_exhaustive = false;  // It runs everything unless `trials` says otherwise.
  std::vector<MethodOption> options;
};

struct StopperEntry {
  std::string name;
  std::unique_ptr<Stopper> (*make)(const StudySpec& spec) = nullptr;  // Null for `none`.
  std::vector<MethodOption> options;
  double min_steps = 1;  // Unless the study says.
  bool can_pause = false;
};

template <class Kind>
std::unique_ptr<Sampler> make_as(const StudySpec& spec, std::int64_t seed) {
  return std::make_unique<Kind>(spec, seed);
}

template <class Kind>
std::unique_ptr<Stopper> make_stopper_as(const StudySpec& spec) {
  return std::make_unique<Kind>(spec);
}

SamplerEntry random_entry();  // Others fall back on it.
std::unique_ptr<Stopper> make_pbt_stopper(const StudySpec& spec);

class UnsuitableParameter : public UsageError {
 public:
  UnsuitableParameter(std::string parameter, const std::string& message)
      : UsageError(message), parameter_(std::move(parameter)) {}

  const std::string& parameter() const { return parameter_; }

 private:
  std::string parameter_;
};

const std::vector<SamplerEntry>& sampler_entries();
const std::vector<StopperEntry>& stopper_entries();

// The study's method, preceded by its `start_with`.
std::unique_ptr<Sampler> make_sampler(const StudySpec& spec, std::int64_t seed);

// Null if the study stops nothing early.
std::unique_ptr<Stopper> make_stopper(const StudySpec& spec);

}  // namespace assay
