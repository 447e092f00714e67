#include "common/metrics/vocabulary.hpp"

#include <algorithm>
#include <array>
#include <cstdint>
#include <unordered_map>

#include "common/base/text.hpp"

namespace assay {
namespace {

constexpr std::array<KnownWord, 11> kWordLists{{
    {"epoch current_epoch epochs ep round round_num generation", Sense::Epoch},
    {"total_timesteps num_timesteps timesteps_total timesteps env_steps env_step t_env total_steps "
     "global_step global_steps episode step _step train_step timestep num_updates "
     "training_iteration iteration iter itr update global_iter steps iters iterations updates "
     "episodes frames batch batch_id batch_idx",
     Sense::Step},
    {"train training trn learn", Sense::Training},
    {"test testing tested tst holdout heldout", Sense::Test},
    {"val valid validation validating validate validated vali dev cv eval evaluation evaluating "
     "evaluate evaluated",
     Sense::Validation},
    {"mean average avg averaged", Sense::Mean},
    {"final finally overall summary", Sense::Final},
    {"finished done complete completed ended", Sense::Ended},
    {"max maximum min minimum lowest highest previous prev", Sense::Record},
    {"best restoring reloading", Sense::Recall},
    {"info debug warning warn am pm utc jan feb mar apr may jun jul aug sep oct nov dec mon "
     "tue wed thu fri sat sun",
     Sense::Passing},
}};

// Chinese has no blanks, so these count wherever a word contains them.
constexpr std::array<KnownWord, 5> kChineseWords{{{"验证", Sense::Validation},
                                                  {"训练", Sense::Training},
                                                  {"测试", Sense::Test},
                                                  {"最佳", Sense::Recall},
                                                  {"最优", Sense::Recall}}};

constexpr auto kKnownWords = [] {
  std::array<KnownWord, 128> all{};
  std::size_t size = 0;
  for (const auto& [list, sense] : kWordLists) {
    for (std::size_t at = 0; at < list.size(); at += all.at(size++).word.size() + 1)
      all.at(size) = {list.substr(at, list.find(' ', at) - at), sense};
  }
  return all;
}();

constexpr bool is_counter(Sense sense) { return sense == Sense::Epoch || sense == Sense::Step; }

// Maps both cases of a letter to one number. Other characters collide with letters, which is
// harmless.
constexpr std::size_t folded(char c) { return static_cast<unsigned char>(c) & 0x1f; }

// Says for two folded letters which third ones may follow them, at the start of a counter word or
// one letter into it. So it is enough to look at every other byte of a line.
constexpr auto kThirdLetters = [] {
  std::array<std::uint32_t, std::size_t{32} * 32> table{};
  for (const auto& [word, sense] : kKnownWords) {
    for (std::size_t at = 0; is_counter(sense) && at < 2 && at + 1 < word.size(); ++at) {
      table.at(folded(word[at]) << 5 | folded(word[at + 1])) |=
          at + 2 < word.size() ? 1U << folded(word[at + 2]) : ~0U;
    }
    // A word of two letters is also found from the byte before it.
    for (std::size_t before = 0; is_counter(sense) && word.size() == 2 && before < 32; ++before)
      table.at(before << 5 | folded(word[0])) |= 1U << folded(word[1]);
  }
  return table;
}();

const KnownWord* find_word(std::string_view word) {
  using Hash = decltype([](std::string_view text) {
    return text.size() << 10 | folded(text.front()) << 5 | folded(text.back());
  });
  // A table's heading may have a blank where a name has an underscore.
  using Equal = decltype([](std::string_view one, std::string_view other) {
    const auto plain = [](char c) { return c == ' ' ? '_' : to_lower(c); };
    return std::ranges::equal(one, other, {}, plain, plain);
  });
  static const auto by_text = [] {
    std::unordered_map<std::string_view, const KnownWord*, Hash, Equal> all(1024);
    for (const KnownWord& known : kKnownWords) {
      if (!known.word.empty()) all.emplace(known.word, &known);
    }
    return all;
  }();
  const auto found = word.empty() ? by_text.end() : by_text.find(word);
  return found == by_text.end() ? nullptr : found->second;
}

// Calls `visit` for each run of letters until it returns true. A capital starts a new run.
template <class Visit>
bool any_part(std::string_view name, const Visit& visit) {
  for (std::size_t start = 0, end = 0; start < name.size(); start = end) {
    end = start + 1;
    if (!is_letter(name[start])) continue;
    while (end < name.size() && is_letter(name[end]) && !(name[end] < 'a' && name[end - 1] >= 'a'))
      ++end;
    if (visit(name.substr(start, end - start))) return true;
  }
  return false;
}

}  // namespace

bool is_among(std::string_view word, std::string_view words) {
  if (word.empty()) return false;
  const char first = to_lower(word[0]);
  for (std::size_t at = 0; at + word.size() <= words.size(); ++at) {
    if (words[at] != first || (at > 0 && words[at - 1] != ' ')) continue;
    const std::size_t end = at + word.size();
    if ((end == words.size() || words[end] == ' ') &&
        equal_ignoring_case(word, words.substr(at, word.size())))
      return true;
  }
  return false;
}

Sense sense_of(std::string_view word) {
  if (const KnownWord* known = find_word(word)) return known->sense;
  if (word.empty() || is_ascii(word[0])) return Sense::None;
  const auto* known = std::ranges::find_if(
      kChineseWords, [&](const KnownWord& one) { return contains(word, one.word); });
  return known == kChineseWords.end() ? Sense::None : known->sense;
}

Split split_of_word(std::string_view word) {
  switch (sense_of(word)) {
    case Sense::Training: return Split::Training;
    case Sense::Test: return Split::Test;
    case Sense::Validation: return Split::Validation;
    default: return Split::Unstated;
  }
}

Split split_of_name(std::string_view name) {
  Split split = is_ascii(name.empty() ? ' ' : name[0]) ? Split::Unstated : split_of_word(name);
  any_part(name, [&](std::string_view part) {
    // `eval_test_loss` is a test score, and `eval_train_loss` a training one.
    if (const Split own = split_of_word(part); own != Split::Unstated) split = own;
    return split == Split::Test;
  });
  return split;
}

bool has_part_among(std::string_view name, std::string_view words) {
  return any_part(name, [&](std::string_view part) { return is_among(part, words); });
}

std::string_view words_that_end_training(std::string_view line) {
  constexpr std::ptrdiff_t kMostBytes = 40;
  std::string_view training;
  std::string_view ended;
  const bool has_both = any_part(line, [&](std::string_view part) {
    if (is_among(part, "training")) training = part;
    if (sense_of(part) == Sense::Ended) ended = part;
    return !training.empty() && !ended.empty() &&
           std::abs(training.data() - ended.data()) < kMostBytes;
  });
  if (!has_both) return {};
  return {std::min(training.begin(), ended.begin()), std::max(training.end(), ended.end())};
}

const KnownWord* find_counter_word(std::string_view word) {
  if (const auto slash = word.find('/'); slash != std::string_view::npos) {
    if (!is_among(word.substr(0, slash), "train trainer time misc")) return nullptr;
    word.remove_prefix(slash + 1);
  }
  const KnownWord* known = find_word(word);
  return known != nullptr && is_counter(known->sense) ? known : nullptr;
}

std::size_t next_possible_counter_word(std::string_view line, std::size_t from) {
#pragma GCC unroll 4
  for (std::size_t at = from; at + 2 < line.size(); at += 2) {
    const std::uint32_t thirds = kThirdLetters[folded(line[at]) << 5 | folded(line[at + 1])];
    if ((thirds >> folded(line[at + 2]) & 1) == 0) [[likely]]
      continue;
    // Digits fold to letters too.
    if (is_digit(line[at + 1])) continue;
    for (std::size_t start = at > from ? at - 1 : at; start <= at + 1; ++start) {
      if (is_word_char(line[start]) && (start == 0 || !is_word_char(line[start - 1]))) return start;
    }
  }
  return line.size();
}

}  // namespace assay
