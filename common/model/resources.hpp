#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "common/base/capacity.hpp"

// Every rank of a study asks for the same, so a host divides into equal slots.
namespace assay {

inline constexpr std::int64_t kMostSlots = 4096;

// The roles in TF_CONFIG. Rank 0 is the chief, and an evaluator is the last rank.
enum class TfRoles { None, Workers, Evaluator };
constexpr auto names_of(TfRoles) { return std::array{"false", "true", "evaluator"}; }

struct Resources {
  std::int64_t cpus = 0;  // These three are for each rank. 0 does not say.
  std::int64_t memory_bytes = 0;
  std::optional<double> gpus;   // Whole, or below 1. 0 hides them all.
  bool is_distributed = false;  // Its processes get RANK and its kin, even if there is only one.
  std::int64_t ranks = 1;
  std::int64_t lead_rank = 0;   // Whose output and metrics stand for the run.
  bool averages_ranks = false;  // The mean of the ranks' metrics counts instead.
  TfRoles tf_roles = TfRoles::None;

  double gpus_per_run() const { return gpus.value_or(0) * static_cast<double>(ranks); }
  bool needs_hardware() const { return cpus > 0 || memory_bytes > 0 || gpus > 0; }
  bool operator==(const Resources&) const = default;
};

std::int64_t slots_that_fit(const Capacity& capacity, const Resources& resources);

// How many devices that many slots take between them.
std::int64_t gpus_for(const Resources& resources, std::int64_t slots);

// The devices of these slots, each once. Slots that share devices are spread over them.
Strings gpus_of_slots(const Capacity& capacity, const Resources& resources,
                      const std::vector<std::int64_t>& slots);

// "2 CPUs, 4 GiB and 0.5 GPUs".
std::string describe(const Resources& resources);
std::string describe(const Capacity& capacity);

// `512M`, `4G`, `1.5GiB`: powers of 1024, as schedulers count.
std::optional<std::int64_t> parse_bytes(std::string_view text);

}  // namespace assay
