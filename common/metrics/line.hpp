#pragma once

#include <algorithm>
#include <tuple>

#include "common/metrics/printed_steps.hpp"
#include "common/metrics/printed_values.hpp"

// A scanned line of output.
namespace assay {

enum class Channel { Stdout, Stderr };

struct Line {
  std::string text;
  std::int64_t number = 0;  // Only lines with a letter or a digit are counted.
  // How many uncounted lines, such as blank lines and separators, precede it.
  std::int64_t block = 0;
  Channel channel = Channel::Stdout;
  bool is_redrawn = false;
  bool has_name = false;  // The line has the first word of a wanted name, with or without a value.
  bool ends_training = false;  // It has words such as `Finished training`.
  std::string header;          // The table's header, if the line is a row of a table.
  std::vector<Mention> values;
  std::vector<StepMention> counters;
  // The last batch count before the line's first value, or its bar's.
  std::optional<BatchCount> progress;

  bool has_value_of(std::string_view name) const {
    return std::ranges::find(values, name, &Mention::name) != values.end();
  }

  // Every line is swapped, and this avoids the three moves of std::swap().
  friend void swap(Line& one, Line& other) noexcept {
    const auto parts = [](Line& line) {
      auto& [text, number, block, channel, is_redrawn, has_name, ends_training, header, values,
             counters, progress] = line;
      return std::tie(text, number, block, channel, is_redrawn, has_name, ends_training, header,
                      values, counters, progress);
    };
    auto theirs = parts(other);
    parts(one).swap(theirs);
  }
};

inline bool is_at_same_steps(const Line& one, const Line& other) {
  return std::ranges::equal(one.counters, other.counters, {}, &StepMention::value,
                            &StepMention::value);
}

}  // namespace assay
