#include "common/formats/row_keys.hpp"

#include <algorithm>
#include <cmath>

namespace assay {

bool is_split_key(std::string_view name) {
  return is_among(name, "split mode phase stage set subset dataset");
}

RowKeys::RowKeys(const std::vector<std::string_view>& names, const ParserContext& context) {
  for (const std::string& key : context.step_keys()) {
    const auto found = std::ranges::find_if(names, [&](std::string_view name) {
      return !key.empty() && equal_ignoring_case(name, key);
    });
    if (found == names.end()) continue;
    step_ = found - names.begin();
    is_named_ = key == context.step_key;
    break;
  }
  for (std::size_t index = 0; index < names.size(); ++index) {
    if (is_split_key(names[index])) split_ = index;
    const KnownWord* word = find_counter_word(names[index]);
    // In a file, `epochs` and `batch` are more often settings of the run than counters.
    if (word == nullptr || word->word == "epochs" || word->word == "batch") continue;
    Key& key = word->sense == Sense::Epoch ? epoch_ : fine_;
    if (key.word == nullptr || word < key.word) key = {index, word};
  }
}

void RowKeys::place(Entry& entry, const std::vector<std::optional<double>>& numbers) const {
  const auto update = [&](std::optional<double>& counter, std::optional<std::size_t> index) {
    if (index && numbers[*index] && std::isfinite(*numbers[*index])) counter = numbers[*index];
  };
  update(entry.step, step_ ? step_ : epoch_.index ? epoch_.index : fine_.index);
  update(entry.at.epoch, epoch_.index);
  update(entry.at.step, fine_.index);
  entry.at.epoch_word = epoch_.word != nullptr ? epoch_.word->word : "";
  entry.at.step_word = fine_.word != nullptr ? fine_.word->word : "";
  entry.has_named_step = is_named_;
}

}  // namespace assay
