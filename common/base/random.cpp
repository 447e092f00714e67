#include "common/base/random.hpp"

#include <fmt/format.h>

#include <boost/random/normal_distribution.hpp>
#include <boost/random/uniform_01.hpp>
#include <boost/random/uniform_int_distribution.hpp>
#include <random>

namespace assay {
namespace {

// SplitMix64's increment and output function. Boost 1.74 has no engine that is cheap to seed.
constexpr std::uint64_t kIncrement = 0x9e3779b97f4a7c15;

std::uint64_t mix(std::uint64_t bits) {
  bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
  return bits ^ (bits >> 31);
}

}  // namespace

std::uint64_t stable_hash(std::string_view bytes) {
  std::uint64_t hash = bytes.size();
  for (const char byte : bytes) hash = mix(hash + kIncrement + static_cast<unsigned char>(byte));
  return hash;
}

Random Random::derive(std::uint64_t label) const {
  return Random(mix(mix(state_ + kIncrement) ^ label));
}

Random::result_type Random::operator()() { return mix(state_ += kIncrement); }

double Random::uniform() { return boost::random::uniform_01<double>()(*this); }

double Random::normal() { return boost::random::normal_distribution<double>()(*this); }

std::int64_t Random::integer(std::int64_t low, std::int64_t high) {
  return boost::random::uniform_int_distribution<std::int64_t>(low, high)(*this);
}

std::uint64_t entropy() {
  std::random_device device;
  return (std::uint64_t{device()} << 32) | device();
}

std::string random_token() { return fmt::format("{:016x}", entropy()); }

}  // namespace assay
