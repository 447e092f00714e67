#include "optimizers/samplers/sobol.hpp"

#include <boost/random/sobol.hpp>
#include <cmath>

namespace assay {
namespace {

constexpr std::size_t kBits = 31;
using Sequence = boost::random::sobol_engine<std::uint32_t, 32>;

// Owen's scrambling: each bit flips or not by a hash of the bits above it.
double scrambled(std::uint32_t bits, const Random& stream) {
  constexpr int kScrambledBits = 20;
  std::uint32_t flips = 0;
  for (int bit = 0; bit < kScrambledBits; ++bit) {
    const std::uint64_t above = (std::uint64_t{1} << 32 | bits) >> (32 - bit);
    flips |= static_cast<std::uint32_t>(stream.derive(above)() & 1) << (31 - bit);
  }
  const auto kept = static_cast<double>((bits ^ flips) >> (32 - kScrambledBits));
  return std::ldexp(kept + stream.derive(std::uint64_t{1} << 40 | bits).uniform(), -kScrambledBits);
}

}  // namespace

SobolSampler::SobolSampler(const StudySpec& spec, std::int64_t seed)
    : encoding_(spec.space),
      stream_(Random(seed).derive("sobol")),
      random_(random_entry().make(spec, seed)) {
  const std::size_t axes = encoding_.size();
  if (axes == 0 || axes > boost::random::default_sobol_table::max_dimension) return;
  // The sequence comes in Gray code's order, and without its first point.
  Sequence sequence(axes);
  for (std::size_t bit = 0; bit < kBits; ++bit) {
    sequence.seed((std::uint32_t{2} << bit) - 2);
    for (std::size_t axis = 0; axis < axes; ++axis) directions_.push_back(sequence());
  }
}

Proposal SobolSampler::propose(TrialId trial, const KeySet& taken) {
  Coordinates point(encoding_.size());
  if (directions_.empty()) return random_->propose(trial, taken);
  for (std::size_t axis = 0; axis < point.size(); ++axis) {
    std::uint32_t bits = 0;
    for (std::size_t bit = 0; bit < kBits; ++bit)
      bits ^= (trial >> bit & 1) != 0 ? directions_[bit * point.size() + axis] : 0;
    point[axis] = encoding_.from_share(axis, scrambled(bits, stream_.derive(axis)));
  }
  auto candidate = candidate_at(point, taken, "sobol");
  return candidate ? std::move(*candidate) : random_->propose(trial, taken);
}

std::optional<Candidate> SobolSampler::candidate_at(const Coordinates& point, const KeySet& taken,
                                                    const char* method) const {
  auto params = encoding_.decode(point);
  if (!params) return std::nullopt;
  Candidate candidate = candidate_of(std::move(*params), method);
  return taken.contains(candidate.key) ? std::nullopt : std::optional(std::move(candidate));
}

SearchEntry sobol_entry() { return {"sobol", make_as<SobolSampler>}; }

}  // namespace assay
