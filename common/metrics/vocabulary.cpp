#include "common/metrics/vocabulary.hpp"

#include <algorithm>
#include <array>
#include <cstdint>

#include "common/base/text.hpp"

namespace assay {
namespace {

constexpr auto kCounterWords = [] {
  constexpr std::array kEpochs{"epoch", "current_epoch", "epochs",    "ep",
                               "round", "round_num",     "generation"};
  constexpr std::array kSteps{"total_timesteps",
                              "num_timesteps",
                              "timesteps_total",
                              "timesteps",
                              "env_steps",
                              "env_step",
                              "t_env",
                              "total_steps",
                              "global_step",
                              "global_steps",
                              "episode",
                              "step",
                              "_step",
                              "train_step",
                              "timestep",
                              "num_updates",
                              "training_iteration",
                              "iteration",
                              "iter",
                              "itr",
                              "update",
                              "global_iter",
                              "steps",
                              "iters",
                              "iterations",
                              "updates",
                              "episodes",
                              "frames",
                              "batch",
                              "batch_id",
                              "batch_idx"};
  std::array<CounterWord, kEpochs.size() + kSteps.size()> words{};
  std::size_t size = 0;
  for (const char* word : kEpochs) words.at(size++) = {word, Counter::Epoch};
  for (const char* word : kSteps) words.at(size++) = {word, Counter::Step};
  return words;
}();

// Maps both cases of a letter to one number. Other characters collide with letters, which is
// harmless.
constexpr std::size_t folded(char c) { return static_cast<unsigned char>(c) & 0x1f; }

constexpr std::size_t kTriples = std::size_t{32} * 32 * 32;

// Says for each three folded letters whether a counter word starts with them. A word of two letters
// allows any third.
constexpr auto kOpenings = [] {
  std::array<bool, kTriples> table{};
  for (const auto& [word, counter] : kCounterWords) {
    for (std::size_t third = 0; third < 32; ++third) {
      if (word.size() == 2 || third == folded(word[2]))
        table.at(folded(word[0]) << 10 | folded(word[1]) << 5 | third) = true;
    }
  }
  return table;
}();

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

Split split_of_word(std::string_view word) {
  // Every word of a line with a metric is tested here, so the first letter picks the few words to
  // try.
  switch (word.empty() ? '\0' : to_lower(word[0])) {
    case 't':
      if (is_among(word, "train training trn")) return Split::Training;
      return is_among(word, "test testing tested tst") ? Split::Test : Split::Unstated;
    case 'l': return is_among(word, "learn") ? Split::Training : Split::Unstated;
    case 'h': return is_among(word, "holdout heldout") ? Split::Test : Split::Unstated;
    case 'c':
    case 'd':
    case 'e':
    case 'v':
      return is_among(word,
                      "val valid validation validating validate vali dev eval evaluation "
                      "evaluating evaluate evaluated validated cv")
                 ? Split::Validation
                 : Split::Unstated;
    default:
      return is_ascii(word.empty() ? ' ' : word[0]) ? Split::Unstated
             : contains(word, "验证")               ? Split::Validation
             : contains(word, "训练")               ? Split::Training
             : contains(word, "测试")               ? Split::Test
                                                    : Split::Unstated;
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

const CounterWord* find_counter_word(std::string_view word) {
  if (const auto slash = word.find('/'); slash != std::string_view::npos) {
    if (!is_among(word.substr(0, slash), "train trainer time misc")) return nullptr;
    word.remove_prefix(slash + 1);
  }
  const auto* found = std::ranges::find_if(kCounterWords, [&](const CounterWord& known) {
    return std::ranges::equal(known.word, word, {}, {},
                              [](char c) { return c == ' ' ? '_' : to_lower(c); });
  });
  return found == kCounterWords.end() ? nullptr : found;
}

std::size_t next_possible_counter_word(std::string_view line, std::size_t from) {
  std::size_t triple = 0;
#pragma GCC unroll 4
  for (std::size_t last = from; last < line.size(); ++last) {
    triple = triple << 5 | folded(line[last]);
    if (!kOpenings[triple % kTriples]) [[likely]]
      continue;
    const std::size_t at = last - 2;
    if (is_word_char(line[at]) && (at == 0 || !is_word_char(line[at - 1]))) return at;
  }
  return line.size();
}

}  // namespace assay
