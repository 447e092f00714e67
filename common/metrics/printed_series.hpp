#pragma once

#include "common/metrics/excerpt.hpp"
#include "common/metrics/line_kind.hpp"

// How the values of one name fall into series.
namespace assay {

// One printed value. It points into an excerpt.
struct PrintedValue {
  const Line* line = nullptr;
  const Mention* mention = nullptr;
  std::size_t index = 0;  // The index of its line in the excerpt.
  std::int64_t tick = 0;  // Values have the same tick unless a counter moves between them.
  double epoch = 0;       // The latest epoch that any line has named.
  std::size_t form = 0;   // Values have the same form if their lines are worded alike.
  Heading heading;
  bool goes_back = false;   // The first counter of its line is lower than it was.
  std::int64_t copies = 0;  // How many times its line is printed, if more than once.

  double number() const { return mention->quantity.value; }
  std::pair<std::int64_t, std::size_t> place() const { return {line->number, mention->end}; }
};

struct PrintedSeries : Wording {
  std::vector<PrintedValue> values;
  bool is_known_by_heading = false;  // Only the lines above its own say which split it is.
  bool has_running_mean = false;     // A running mean follows each value in brackets.
  bool has_passes = false;  // Its lines count batches or are redrawn, and start again many times.
  // Its lines are the states of a single progress bar that is not over the batches of an
  // evaluation.
  bool fills_one_bar = false;
  bool is_echo = false;     // The series only repeats the values of another.
  bool ends_steps = false;  // Its lines say that a step is over, as `epoch 3 done` does.

  bool has(const Hit& hit) const {
    return std::ranges::binary_search(values, hit.place, {}, &PrintedValue::place);
  }
  // The first and the last line may be unusual, so the middle one stands for the series.
  const PrintedValue& middle() const { return values[values.size() / 2]; }
  bool recurs() const { return values.front().tick != values.back().tick; }
  std::int64_t preference() const { return preference_of(kind); }
};

// Returns the series among the values that `stated` selects, the likeliest first.
std::vector<PrintedSeries> find_series(const Excerpt& excerpt, const ReadingRule& stated);

// Checks whether two series have the same numbers in the same order, apart from rounding.
bool has_same_numbers(const PrintedSeries& one, const PrintedSeries& other);

}  // namespace assay
