#pragma once

#include <string_view>

// The words with which training code describes its numbers. Case does not matter.
namespace assay {

// The part of the data that a number was measured on.
enum class Split { Unstated, Training, Test, Validation };

constexpr bool is_held_out(Split split) {
  return split == Split::Test || split == Split::Validation;
}

// What a word says about the numbers near it.
enum class Sense {
  None,
  Training,
  Test,
  Validation,
  Epoch,  // An epoch is a round of work whose size does not depend on the batch size.
  Step,   // A step is any finer counter.
  Mean,
  Final,
  Ended,
  Record,   // The next value is an extreme or an earlier one.
  Recall,   // The line repeats an earlier measurement.
  Passing,  // The word varies between the lines of one series.
};

Sense sense_of(std::string_view word);
Split split_of_word(std::string_view word);

// Returns the split that a part of the name gives, as in `val_loss`, `metrics/testAcc` or
// `valid's l1`.
Split split_of_name(std::string_view name);

// Checks whether `word` is one of `words`, which are in lower case with spaces between them.
bool is_among(std::string_view word, std::string_view words);

// Checks whether any part of `name` is one of `words`. A part is a run of letters, and camel case
// starts a new one.
bool has_part_among(std::string_view name, std::string_view words);

// Returns the words with which the line says that training is over, such as `Finished training`, or
// else empty text.
std::string_view words_that_end_training(std::string_view line);

struct KnownWord {
  std::string_view word;
  Sense sense = Sense::None;
};

// Returns null if the word names no counter. A prefix such as `train/` is allowed. Of two results,
// the one with the lower address is the preferred counter.
const KnownWord* find_counter_word(std::string_view word);

// Returns the next position at or after `from` where a counter word may start, or the size of the
// line. It checks only three letters, which rule out nearly all other words.
std::size_t next_possible_counter_word(std::string_view line, std::size_t from);

}  // namespace assay
