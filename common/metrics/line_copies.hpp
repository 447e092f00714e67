#pragma once

#include <deque>
#include <map>

#include "common/metrics/line.hpp"

// Several processes, or several handlers of one logger, may each print the same line.
namespace assay {

// What a line has in common with its copies.
class Likeness {
 public:
  Likeness(const Line& line, std::string_view name);

  // A logger's prefix may differ within one channel. The order between two channels is uncertain,
  // so with other prefixes there the first of a pair would be now in one wording and now in
  // another.
  bool operator==(const Likeness& other) const {
    return message_ == other.message_ && (channel_ == other.channel_ || logger_ == other.logger_);
  }

 private:
  Channel channel_;
  std::size_t logger_;
  std::size_t message_;
};

// Tells the copies of a line from the original. Other lines may stand between them.
class LineCopies {
 public:
  // Only lines with a value of `name` can be copies.
  explicit LineCopies(std::string name) : name_(std::move(name)) {}

  // Checks whether the line is a copy, given that each line is printed `times` times. So a value
  // that does not change still has an original among every so many lines.
  bool is_copy(const Line& line, std::int64_t times);

 private:
  struct Original {
    Likeness likeness;
    std::int64_t seen = 1;
  };

  std::string name_;
  std::deque<Original> awaiting_;  // These lines may have more copies to come.
};

// Guesses how many times each line with a value of `name` is printed, from all the lines that are
// worded like it. The result is by line number, and leaves out lines that are printed once.
std::map<std::int64_t, std::int64_t> count_copies(const std::deque<Line>& lines,
                                                  std::string_view name);

}  // namespace assay
