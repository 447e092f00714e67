#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "common/metrics/printed_steps.hpp"
#include "common/metrics/printed_values.hpp"
#include "common/metrics/vocabulary.hpp"

namespace assay {

// How much data stands behind a number, in rising order of preference.
enum class Coverage { Batch, Whole, Mean };

// `50/80`, where that counts something other than epochs.
struct BatchCount {
  double done = 0;
  double total = 0;
};

// What the words around a printed value say about it. Values of one kind form a series.
struct LineKind {
  Split split = Split::Unstated;
  Coverage coverage = Coverage::Whole;
  bool is_final = false;        // It sums the run up, as `final loss` does.
  bool is_best_so_far = false;  // It is a record, as `best loss` is, and no new measurement.
  std::string label;            // The words before it that belong to no number.
  int ordinal = 0;              // How often the line has had this name and split before.

  bool operator==(const LineKind&) const = default;
};

// Of two series, the one with the higher preference is read. It is stored, so it never changes.
std::int64_t preference_of(const LineKind& kind);

struct LineReading {
  std::vector<LineKind> kinds;  // One for each mention.
  std::optional<BatchCount> batches;
};

// `mentions` and `steps` are in order. The ordinals are left to the caller.
LineReading classify(std::string_view line, std::span<const Mention> mentions,
                     std::span<const StepMention> steps, bool is_table_row);

// What a line says about the values on the next one, as `Validation results:` does.
struct Heading {
  Split split = Split::Unstated;  // Never that of training, which is announced too loosely.
  bool announces_best = false;
};
Heading read_heading(std::string_view line);

}  // namespace assay
