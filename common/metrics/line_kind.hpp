#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "common/metrics/scanner.hpp"

// What the words of a line say about its values.
namespace assay {

// How much data stands behind a number, in rising order of preference.
enum class Coverage { Batch, Whole, Mean };

struct LineKind {
  Split split = Split::Unstated;
  Coverage coverage = Coverage::Whole;
  bool is_final = false;  // The line sums up the run, as `final loss` does.
  // The value is a record, such as `best loss`, and not a new measurement.
  bool is_best_so_far = false;
  int ordinal = 0;  // How many values of this name and kind precede this one in its line.

  bool operator==(const LineKind&) const = default;
};

struct Wording {
  LineKind kind;
  std::string label;         // The words before the value that belong to no number.
  bool is_compound = false;  // The word before the name makes it another metric, as in `KL loss`.
  std::string split_word;    // The word that names the split, as it is printed.
  int place_in_line = 0;     // How many numbers of other names precede the value.
};

// Of two series, the one with the higher preference is proposed. Preferences are stored, so the
// numbers must never change.
std::int64_t preference_of(const LineKind& kind);

// Returns a description such as "validation" or "final training mean".
std::string describe(const LineKind& kind);

// Returns one Wording for each value of `name` in the line.
std::vector<Wording> read_wording(const Line& line, std::string_view name, bool skips_logger);

// What a line says about the values below it, as `Validation results:` does.
struct Heading {
  Split split = Split::Unstated;
  // The word that names the split, or else the whole of a title such as `Segmentation results:`.
  std::string word;
  std::string_view onward;  // The line from that word on.
  bool announces_best = false;
};

// Checks whether the line names a number with a point. A time of day or a duration does not count.
bool has_values(std::string_view line);

// A line with values of its own is no heading.
Heading read_heading(std::string_view line);

}  // namespace assay
