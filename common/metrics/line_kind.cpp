#include "common/metrics/line_kind.hpp"

#include <algorithm>
#include <utility>

#include "common/metrics/line_text.hpp"

namespace assay {
namespace {

constexpr std::size_t kLongestLabel = 200;
constexpr std::string_view kEndWords = "finished done complete completed ended";
constexpr std::string_view kFinalWords = "final finally overall summary";
constexpr std::string_view kMeanWords = "mean average avg averaged";
constexpr std::string_view kRecordWords = "max maximum min minimum lowest highest previous prev";
// These words mark a line that repeats an earlier measurement.
constexpr std::string_view kRecallWords = "best restoring reloading";
// These words vary between the lines of one series, so labels leave them out.
constexpr std::string_view kPassingWords =
    "info debug warning warn am pm utc jan feb mar apr may jun jul aug sep oct nov dec mon tue wed "
    "thu fri sat sun";

// Returns the end of the word that starts at `start`. Joined words, such as a path, count as one.
std::size_t end_of_word(std::string_view line, std::size_t start) {
  std::size_t end = start;
  while (is_ideograph(char_at(line, end))) end = std::min(end + 3, line.size());
  if (end > start) return end;
  while (is_word_char(char_at(line, end)) ||
         (is_one_of(char_at(line, end), "-./@") && is_word_char(char_at(line, end + 1))))
    ++end;
  return end;
}

std::string_view word_from(std::string_view line, std::size_t start) {
  while (char_at(line, start) == ' ') ++start;
  return line.substr(start, end_of_word(line, start) - start);
}

// Returns the split that a word names. Neither the file `train.py` nor "training finished" names
// one.
Split split_said_by(std::string_view line, std::size_t start, std::size_t end) {
  const std::string_view word = line.substr(start, end - start);
  if (word.find_first_of("./") != std::string_view::npos) return Split::Unstated;
  const Split split = split_of_name(word);
  const bool is_over = split == Split::Training && is_among(word_from(line, end), kEndWords);
  return is_over ? Split::Unstated : split;
}

// Walks through a line once, and tracks what the words so far have said about the next value.
class Walk {
 public:
  explicit Walk(const Line& line)
      : line_(line.text), steps_(line.counters), is_table_row_(!line.header.empty()) {}

  Wording wording_of(const Mention& mention) {
    // The numbers of one list share their words.
    if (std::exchange(goal_, mention.position) != mention.position && at_ > 0) pass_value();
    walk_to_goal();
    const std::string_view gap =
        line_.substr(plain_end_, mention.position - std::min(plain_end_, mention.position));
    Wording wording{{.split = split_,
                     .coverage = has_mean_word_ ? Coverage::Mean : Coverage::Whole,
                     .is_final = is_final_,
                     .is_best_so_far = is_about_best_ || has_record_word_ ||
                                       is_among(mention.remark, "best max min")},
                    label_,
                    plain_end_ > 0 && gap == " ",
                    std::string(split_word_),
                    values_passed_};
    LineKind& kind = wording.kind;
    // A table's row for one class is not the metric of all of them.
    if (is_table_row_)
      wording.is_compound =
          !label_.empty() && !has_part_among(label_, "all total overall global mean average avg");
    if (const Split said = split_of_name(mention.remark); said != Split::Unstated)
      kind.split = said;
    if (kind.split == Split::Unstated) kind.split = split_after(mention.end);
    const Split named = split_of_name(mention.name);
    // A split in the metric's name overrides the line's words, except that a line about the test
    // set turns a validation name into a test score.
    if (named == Split::Validation && (opening_split_ == Split::Test || has_test_word_)) {
      kind.split = Split::Test;
    } else if (named != Split::Unstated) {
      kind.split = named;
    }
    // A line that counts training's steps may also show a whole evaluation.
    if (has_batch_count_ && !is_held_out(kind.split)) {
      // The `avg score` of a step is another metric than its `score`.
      wording.is_compound = wording.is_compound || kind.coverage == Coverage::Mean;
      kind.coverage = Coverage::Batch;
    }
    at_ = std::max(at_, mention.end);
    return wording;
  }

 private:
  void walk_to_goal() {
    while (at_ < goal_) {
      while (!steps_.empty() && steps_.front().position < at_) steps_ = steps_.subspan(1);
      if (!steps_.empty() && steps_.front().position == at_) {
        take_step(steps_.front());
      } else if (is_digit(line_[at_])) {
        take_digits();
      } else if (line_[at_] == '?') {
        // A progress bar shows its speed as `?it/s` until it knows it.
        at_ = end_of_word(line_, at_ + 1);
      } else if (is_word_char(line_[at_]) || is_ideograph(line_[at_])) {
        take_word();
      } else {
        ++at_;
      }
    }
  }

  void take_step(const StepMention& step) {
    has_batch_count_ = has_batch_count_ || (step.known != nullptr && !step.is_epoch());
    const std::string_view text = line_.substr(step.position, step.end - step.position);
    if (const Split split = split_of_name(text); split != Split::Unstated) split_ = split;
    if (!has_passed_value_) opening_split_ = split_;
    has_record_word_ = false;
    has_passed_step_ = true;
    at_ = step.end;
  }

  void take_digits() {
    std::string_view rest = line_.substr(at_);
    const auto count = take_batch_count(rest);
    has_batch_count_ = has_batch_count_ || (count && !is_table_row_);
    at_ = count ? line_.size() - rest.size() : end_of_word(line_, at_);
  }

  void take_word() {
    const std::size_t start = std::exchange(at_, end_of_word(line_, at_));
    const std::string_view word = line_.substr(start, at_ - start);
    const auto value = is_table_row_ ? std::nullopt : value_after(line_, start, at_);
    std::string_view after = line_.substr(at_);
    skip_all(after, " \t:[");
    // In `Test: [3/9]` and `Train: 3 [`, the word labels the line and not the number.
    const bool opens_count = take_batch_count(after) ||
                             (value && !steps_.empty() && steps_.front().position < value->end);
    if (value && value->end <= goal_ && !opens_count && split_of_word(word) == Split::Unstated) {
      at_ = value->end;
      ++values_passed_;
      // A logger's `main.py: 182` is no value.
      return contains(word, ".") ? void() : pass_value();
    }
    if (const Split split = split_said_by(line_, start, at_); split != Split::Unstated) {
      std::tie(split_, split_word_) = std::tie(split, word);
      has_test_word_ = split == Split::Test;
      // `test acc 0.8` gives the split of one number, and `Test: acc 0.8` that of the whole line.
      if (!has_passed_value_ && !names_next_value()) opening_split_ = split;
      return;
    }
    take_plain_word(word);
  }

  void take_plain_word(std::string_view word) {
    const bool is_best =
        is_among(word, kRecallWords) || contains(word, "最佳") || contains(word, "最优") ||
        (is_among(last_word_, "loading loaded") && is_among(word, "checkpoint model weights"));
    // "New best" announces a measurement that has just been made.
    const bool is_record = is_best && !equal_ignoring_case(last_word_, "new");
    // All of "Best acc 0.9, loss 0.3" is about the best epoch. After a step counter, the "best" of
    // "best acc 0.9" applies to that one value.
    is_about_best_ = is_about_best_ ||
                     (is_record && !has_passed_value_ && !(has_passed_step_ && names_next_value()));
    has_record_word_ = is_record || is_among(word, kRecordWords) ||
                       (has_record_word_ && is_among(word, "so far mean average avg"));
    has_mean_word_ = has_mean_word_ || is_among(word, kMeanWords);
    is_final_ = is_final_ || is_among(word, kFinalWords) || is_among(word, kEndWords);
    last_word_ = word;
    if (is_among(word, kPassingWords)) return;
    if (!has_record_word_ && !has_mean_word_ && !is_final_) plain_end_ = at_;
    if (label_.size() < kLongestLabel && std::ranges::none_of(word, is_digit))
      label_.append(label_.empty() ? "" : " ").append(word);
  }

  bool names_next_value() const {
    const std::string_view next = word_from(line_, at_);
    const auto start = static_cast<std::size_t>(next.data() - line_.data());
    return !next.empty() && find_counter_word(next) == nullptr &&
           value_after(line_, start, start + next.size());
  }

  void pass_value() {
    has_passed_value_ = true;
    has_record_word_ = has_mean_word_ = has_test_word_ = false;
  }

  // Returns a split that is named after the value, as in `loss=0.3 split=val` and
  // `loss: 0.3 (validation)`, but not in `loss: 0.3 (val loss: 0.4)`.
  Split split_after(std::size_t from) const {
    constexpr std::size_t kFarthest = 200;
    for (std::size_t at = from; at < std::min(line_.size(), from + kFarthest); ++at) {
      if (!is_letter(line_[at])) continue;
      const std::size_t start = std::exchange(at, end_of_word(line_, at));
      const Split split = split_of_word(line_.substr(start, at - start));
      if (split == Split::Unstated) continue;
      std::string_view before = line_.substr(0, start);
      while (!before.empty() && is_one_of(before.back(), " '\"")) before.remove_suffix(1);
      const bool is_enclosed = is_one_of(char_at(line_, at), ")]");
      const bool is_value =
          before.ends_with('=') || before.ends_with(':') || before.ends_with(" on");
      if (is_enclosed || is_value) return split;
    }
    return Split::Unstated;
  }

  std::string_view line_;
  std::span<const StepMention> steps_;  // The counters that are still ahead.
  bool is_table_row_;                   // In a table row, words label the row and name no number.
  std::size_t at_ = 0;
  std::size_t goal_ = 0;
  std::string label_;
  std::string_view last_word_;
  std::size_t plain_end_ = 0;  // The last word that is not of the vocabulary ends here.
  int values_passed_ = 0;
  bool has_batch_count_ = false;
  bool has_passed_value_ = false;
  bool has_passed_step_ = false;
  // The next five fields hold for the rest of the line.
  Split split_ = Split::Unstated;
  std::string_view split_word_;
  Split opening_split_ = Split::Unstated;
  bool is_final_ = false;
  bool is_about_best_ = false;
  // The remaining fields hold only for the next value.
  bool has_record_word_ = false;
  bool has_mean_word_ = false;
  bool has_test_word_ = false;
};

}  // namespace

std::int64_t preference_of(const LineKind& kind) {
  if (kind.is_best_so_far) return 0;
  const auto coverage = static_cast<std::int64_t>(kind.coverage);
  switch (kind.split) {
    case Split::Training: return coverage == 0 ? 1 : 2 + coverage;
    case Split::Unstated: return coverage == 0 ? 2 : 4 + coverage;
    case Split::Test: return 7 + coverage;
    default: return 10 + coverage;
  }
}

std::string describe(const LineKind& kind) {
  if (kind.is_best_so_far) return "best so far";
  constexpr std::array kSplits{"", "training", "test", "validation"};
  Strings words{kind.is_final ? "final" : "", kSplits.at(static_cast<std::size_t>(kind.split)),
                kind.coverage == Coverage::Mean ? "mean" : ""};
  std::erase(words, "");
  return words.empty() ? "plain" : join(words, " ");
}

std::vector<Wording> read_wording(const Line& line, std::string_view name) {
  Walk walk(line);
  std::vector<Wording> all;
  // A line may hold several records of a step and its values. The latest starts at all[record].
  std::size_t record = 0;
  std::size_t last_end = line.text.size();
  for (const Mention& mention : line.values) {
    if (mention.name != name) continue;
    const auto starts_record = [&](const StepMention& step) {
      return step.word == line.counters[0].word && &step != line.counters.data() &&
             step.position >= last_end && step.position < mention.position;
    };
    if (std::ranges::any_of(line.counters, starts_record)) record = all.size();
    Wording wording = walk.wording_of(mention);
    for (const Wording& earlier : std::span(all).subspan(record))
      wording.kind.ordinal += earlier.kind == wording.kind ? 1 : 0;
    all.push_back(std::move(wording));
    last_end = mention.end;
  }
  return all;
}

bool has_values(std::string_view line) {
  for (std::size_t at = 0; at < line.size(); ++at) {
    if (!is_word_char(line[at])) continue;
    const std::size_t start = std::exchange(at, end_of_word(line, at));
    const auto value = is_digit(line[start]) ? std::nullopt : value_after(line, start, at);
    if (value && !value->quantity.is_integer &&
        !contains(line.substr(value->begin, value->end - value->begin), ":"))
      return true;
  }
  return false;
}

Heading read_heading(std::string_view line) {
  Heading heading;
  for (std::size_t at = 0; at < line.size(); ++at) {
    if (!is_word_char(line[at])) continue;
    const std::size_t start = std::exchange(at, end_of_word(line, at));
    const std::string_view word = line.substr(start, at - start);
    heading.announces_best = heading.announces_best || has_part_among(word, "best");
    const Split split = split_of_word(word);
    // "Evaluating on the test set" names the test set.
    if (split != Split::Unstated && heading.split != Split::Test) {
      const bool is_mixed =
          heading.split != Split::Unstated && is_held_out(heading.split) != is_held_out(split);
      if (is_mixed) return {};
      heading.split = split;
      heading.word = word;
      heading.onward = line.substr(start);
    }
  }
  if (heading.word.empty() && trim(line).ends_with(':')) {
    const std::string_view text = trim(line.substr(length_of_prefix(line)));
    if (std::ranges::none_of(text, is_digit)) heading.word = printable(text, 60);
  }
  return (!heading.word.empty() || heading.announces_best) && has_values(line) ? Heading()
                                                                               : heading;
}

}  // namespace assay
