#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <unordered_set>
#include <variant>

#include "common/base/ids.hpp"
#include "common/space/value.hpp"

namespace assay {

struct Candidate {
  Configuration params;
  ConfigurationKey key = 0;
  std::string variant;  // Its name, in an ablation.
};

struct Wait {};       // Ask again when another trial has finished.
struct Exhausted {};  // There is nothing new left.
using Proposal = std::variant<Candidate, Wait, Exhausted>;

using KeySet = std::unordered_set<ConfigurationKey>;

inline Candidate candidate_of(Configuration params) {
  const ConfigurationKey key = key_of(params);
  return {std::move(params), key, {}};
}

// Chooses configurations. It keeps nothing that a new one, given the same keys, would lack: that
// is what makes a resumed study equal an unbroken one.
class Sampler {
 public:
  virtual ~Sampler() = default;

  // Never a configuration whose key is taken. Throws Error if the space cannot be sampled.
  virtual Proposal propose(TrialId trial, const KeySet& taken) = 0;

  // How many configurations there are, if that is finite and quick to find out.
  virtual std::optional<std::int64_t> size() const = 0;

  // Whether a configuration from an earlier revision of the study is still one of them.
  virtual bool covers(const Candidate& candidate) const = 0;
};

}  // namespace assay
