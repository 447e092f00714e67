#pragma once

#include <cstddef>
#include <optional>
#include <string_view>
#include <vector>

#include "common/base/text.hpp"
#include "common/metrics/vocabulary.hpp"

// The rules by which one line of ordinary output says how far training has come.
namespace assay {

struct StepMention {
  std::size_t position = 0;
  std::size_t end = 0;  // The number ends here, or the total after it in `3/10`.
  double value = 0;
  std::string_view word;  // The text has static storage, or belongs to one of the user's words.
  const KnownWord* known = nullptr;  // `known` is null for one of the user's words.
  std::size_t begin = 0;             // The number begins here.

  bool is_epoch() const { return known != nullptr && known->sense == Sense::Epoch; }
};

// Returns each counter of the form `word=3`, `Word 3/10`, `WORD [3]` or `Word(val) [3]`, in order.
// The word is a known counter word or one of `own_words`, which must outlive the result.
std::vector<StepMention> find_steps(std::string_view line, const Strings& own_words = {});

// A count such as `50/80`.
struct BatchCount {
  double done = 0;
  double total = 0;
};

// Removes a leading count from `text` and returns it.
std::optional<BatchCount> take_batch_count(std::string_view& text);

// Returns the last count in `text`.
std::optional<BatchCount> last_batch_count(std::string_view text);

}  // namespace assay
