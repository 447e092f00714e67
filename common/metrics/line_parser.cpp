#include "common/metrics/line_parser.hpp"

#include <algorithm>
#include <array>

namespace assay {
namespace {

// Few lines have a metric's name. Looking for its first and last letter in blocks of fixed length
// takes a few vector instructions, and rules most lines out several times faster than a search.
bool has_first_word(std::string_view line, std::string_view word) {
  constexpr std::size_t kBlock = 16;
  if (word.empty() || line.size() < word.size() + kBlock) return contains(line, word);
  const std::size_t starts = line.size() - word.size() + 1;
  std::array<unsigned char, kBlock> has_ends{};
  for (std::size_t block = 0; block < starts; block += kBlock) {
    const char* const first = line.data() + std::min(block, starts - kBlock);
    const char* const last = first + word.size() - 1;
    for (std::size_t at = 0; at < kBlock; ++at)
      has_ends[at] |= (first[at] == word.front() ? 1 : 0) & (last[at] == word.back() ? 1 : 0);
  }
  return has_ends != decltype(has_ends){} && contains(line, word);
}

std::optional<BatchCount> progress_of(const Line& line) {
  const std::string_view text = line.text;
  // The `3/10` of an epoch counts no batches.
  std::size_t start = 0;
  const std::size_t end = line.values.empty() ? text.size() : line.values.front().position;
  for (const StepMention& counter : line.counters) {
    if (counter.is_epoch() && counter.end <= end &&
        contains(text.substr(counter.begin, counter.end - counter.begin), "/"))
      start = counter.end;
  }
  const auto count = last_batch_count(text.substr(start, end - start));
  if (count || (!line.counters.empty() && line.header.empty())) return count;
  // The values may also stand in the description of a bar, before its count.
  const std::string_view bar = text.substr(std::min(text.find('%', end), text.size()));
  return is_meter(bar) ? last_batch_count(bar.substr(0, bar.find('['))) : std::nullopt;
}

}  // namespace

LineParser::LineParser(const Wanted& wanted)
    : wanted_(wanted), tables_(wanted.names, wanted.step_words) {
  for (const std::string& name : wanted.names) first_words_.emplace_back(first_word_of(name));
}

void LineParser::parse(const Segment& segment, Line& line) {
  const std::string_view text = segment.text;
  line.text = text;
  line.has_name = std::ranges::any_of(
      first_words_, [&](const std::string& word) { return has_first_word(text, word); });
  line.header.clear();
  line.values.clear();
  line.counters.clear();
  line.progress.reset();
  const bool may_count =
      !wanted_.step_words.empty() || next_possible_counter_word(text, 0) < text.size();
  if (may_count) line.counters = find_steps(text, wanted_.step_words);
  // Some counter words begin with `train`, so that check has ruled out most lines already.
  line.ends_training =
      may_count && has_first_word(text, "raining") && !words_that_end_training(text).empty();
  if (line.has_name) line.values = find_values(text, wanted_.names);
  if (line.values.empty() && !label_.empty())
    line.values = values_below(label_, text, wanted_.names);
  label_.clear();
  if (line.has_name && line.values.empty()) label_ = text;
  // A counter word without a number may head a column.
  tables_.take(line, line.has_name || (may_count && line.counters.empty()));
  for (const auto& [name, pattern] : wanted_.patterns) {
    if (auto mention = pattern.find(text, segment.own_begin))
      line.values.emplace_back(std::move(*mention)).name = name;
  }
  if (segment.own_end - segment.own_begin < text.size()) {
    const auto is_of_neighbour = [&](const auto& item) {
      return item.position < segment.own_begin || item.position >= segment.own_end;
    };
    std::erase_if(line.values, is_of_neighbour);
    std::erase_if(line.counters, is_of_neighbour);
  }
  if (!line.values.empty() || line.is_redrawn) line.progress = progress_of(line);
}

}  // namespace assay
