#pragma once

#include <cstddef>
#include <string_view>
#include <vector>

#include "common/metrics/vocabulary.hpp"

// The rules by which one line of ordinary output says how far training has come.
namespace assay {

struct StepMention {
  std::size_t position = 0;
  std::size_t end = 0;  // Of the number, and of the total after it in `3/10`.
  double value = 0;
  Counter counter = Counter::Step;
  const CounterWord* word = nullptr;  // Null for a shape such as `[50]`, or the user's own word.
  // It is a plain `epoch` or `step`, which are all that a study with fixed units goes by.
  bool is_basic = false;
};

// Each `word=3`, `Word 3/10`, `WORD [3]` or `Word(val) [3]`, in order. The word is `own_word` or,
// if that is empty, any of the usual ones.
std::vector<StepMention> find_steps(std::string_view line, std::string_view own_word = {});

// What a line without such a word says by its opening: `[50]`, `50:`, `[3, 200]`, `[3/10][50/80]`
// or `Train: 3 [`.
std::vector<StepMention> find_wordless_steps(std::string_view line);

// Whether the line holds a progress count that stands at nothing, such as `0/36`.
bool shows_empty_bar(std::string_view line);

}  // namespace assay
