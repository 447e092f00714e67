#include "common/model/resources.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace assay {
namespace {

std::int64_t slots_per_gpu(double gpus) {
  constexpr double kRoundingSlack = 1e-6;
  return std::max<std::int64_t>(static_cast<std::int64_t>(1 / gpus + kRoundingSlack), 1);
}

std::int64_t gpus_per_slot(double gpus) { return std::max<std::int64_t>(std::llround(gpus), 1); }

std::string describe(std::int64_t cpus, std::int64_t memory_bytes, std::optional<double> gpus) {
  Strings parts;
  if (cpus > 0) parts.push_back(count_of(cpus, "CPU"));
  if (memory_bytes > 0)
    parts.push_back(fmt::format("{:.4g} GiB", static_cast<double>(memory_bytes) / (1 << 30)));
  if (gpus) parts.push_back(fmt::format("{} GPU{}", format_number(*gpus), *gpus == 1 ? "" : "s"));
  return join(parts, ", ");
}

}  // namespace

std::int64_t slots_that_fit(const Capacity& capacity, const Resources& resources) {
  std::int64_t slots = kMostSlots;
  if (resources.cpus > 0) slots = std::min(slots, capacity.cpus / resources.cpus);
  if (resources.memory_bytes > 0)
    slots = std::min(slots, capacity.memory_bytes / resources.memory_bytes);
  if (const double gpus = resources.gpus.value_or(0); gpus > 0) {
    slots = std::min(slots, std::ssize(capacity.gpus) * slots_per_gpu(gpus) / gpus_per_slot(gpus));
  }
  return std::max<std::int64_t>(slots, 0);
}

std::int64_t gpus_for(const Resources& resources, std::int64_t slots) {
  const double gpus = resources.gpus.value_or(0);
  return gpus > 0 ? (slots * gpus_per_slot(gpus) - 1) / slots_per_gpu(gpus) + 1 : 0;
}

Strings gpus_of_slots(const Capacity& capacity, const Resources& resources,
                      const std::vector<std::int64_t>& slots) {
  Strings devices;
  const std::int64_t each = capacity.gpus.empty() ? 0 : gpus_for(resources, 1);
  for (const std::int64_t slot : slots) {
    for (std::int64_t index = slot * each; index < (slot + 1) * each; ++index) {
      const std::string& device =
          capacity.gpus[static_cast<std::size_t>(index) % capacity.gpus.size()];
      if (!is_listed(device, devices)) devices.push_back(device);
    }
  }
  return devices;
}

std::string describe(const Resources& resources) {
  return describe(resources.cpus, resources.memory_bytes, resources.gpus);
}

std::string describe(const Capacity& capacity) {
  return describe(capacity.cpus, capacity.memory_bytes, static_cast<double>(capacity.gpus.size()));
}

std::optional<std::int64_t> parse_bytes(std::string_view text) {
  constexpr std::string_view kUnits = "kmgt";
  const auto unit = static_cast<std::size_t>(std::ranges::find_if(text, is_letter) - text.begin());
  const auto number = parse_float(trim(text.substr(0, unit)));
  if (unit == text.size() || !number || !is_one_of(to_lower(text[unit]), kUnits))
    return std::nullopt;
  const std::string_view rest = text.substr(unit + 1);
  if (!rest.empty() && !equal_ignoring_case(rest, "b") && !equal_ignoring_case(rest, "ib") &&
      rest != "i")
    return std::nullopt;
  const double bytes =
      std::ldexp(*number, 10 * static_cast<int>(kUnits.find(to_lower(text[unit])) + 1));
  return bytes >= 1 && bytes < 0x1p50 ? std::optional(std::llround(bytes)) : std::nullopt;
}

}  // namespace assay
