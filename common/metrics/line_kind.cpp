#include "common/metrics/line_kind.hpp"

#include <algorithm>
#include <utility>

#include "common/metrics/line_text.hpp"

namespace assay {
namespace {

constexpr std::size_t kLongestLabel = 200;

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
  const bool is_over = split == Split::Training && sense_of(word_from(line, end)) == Sense::Ended;
  return is_over ? Split::Unstated : split;
}

// Returns a split that is named after a value, as in `loss=0.3 split=val` and
// `loss: 0.3 (validation)`, but not in `loss: 0.3 (val loss: 0.4)`.
Split split_after(std::string_view line, std::size_t from) {
  constexpr std::size_t kFarthest = 1000;
  for (std::size_t at = from; at < std::min(line.size(), from + kFarthest); ++at) {
    if (!is_letter(line[at])) continue;
    const std::size_t start = std::exchange(at, end_of_word(line, at));
    const Split split = split_of_word(line.substr(start, at - start));
    if (split == Split::Unstated) continue;
    const std::string_view before = line.substr(0, line.find_last_not_of(" '\"", start - 1) + 1);
    if (is_one_of(char_at(line, at), ")]") || before.ends_with('=') || before.ends_with(':') ||
        before.ends_with(" on"))
      return split;
  }
  return Split::Unstated;
}

// Walks through a line once, and tracks what the words so far have said about the next value.
class Walk {
 public:
  Walk(const Line& line, bool skips_logger)
      : line_(line),
        text_(line.text),
        steps_(line.counters),
        logger_end_(logger_of(text_).size()),
        from_(skips_logger ? logger_end_ : 0) {}

  Wording wording_of(const Mention& mention) {
    // The numbers of one list share their words.
    if (std::exchange(goal_, mention.position) != mention.position && at_ > 0) pass_value();
    at_ = std::max(at_, std::min(from_, goal_));
    walk_to_goal();
    Wording wording = onward_;
    LineKind& kind = wording.kind;
    kind.split = split_of(mention);
    kind.is_best_so_far |= next_.is_best_so_far || is_among(mention.remark, "best max min");
    // A table's row for one class is not the metric of all of them.
    wording.is_compound =
        is_row() ? !wording.label.empty() &&
                       !has_part_among(wording.label, "all total overall global mean average avg")
                 : follows_plain_word(goal_);
    // A line that counts training's steps may also show a whole evaluation.
    if (kind.coverage != Coverage::Batch || is_held_out(kind.split)) kind.coverage = next_.coverage;
    // The `avg score` of a step is another metric than its `score`.
    wording.is_compound |= kind.coverage == Coverage::Batch && next_.coverage == Coverage::Mean;
    at_ = std::max(at_, mention.end);
    return wording;
  }

 private:
  // In a table's row, words label the row and name no number.
  bool is_row() const { return !line_.header.empty(); }

  bool follows_plain_word(std::size_t start) const {
    return plain_end_ > 0 && plain_end_ + 1 == start && text_[plain_end_] == ' ';
  }

  Split split_of(const Mention& mention) const {
    // A split in the metric's name overrides the line's words, except that a line about the test
    // set turns a validation name into a test score.
    const Split named = split_of_name(mention.name);
    if (named == Split::Validation && (opening_split_ == Split::Test || next_.split == Split::Test))
      return Split::Test;
    for (const Split split : {named, split_of_name(mention.remark), onward_.kind.split}) {
      if (split != Split::Unstated) return split;
    }
    return split_after(text_, mention.end);
  }

  void walk_to_goal() {
    while (at_ < goal_) {
      while (!steps_.empty() && steps_.front().position < at_) steps_ = steps_.subspan(1);
      if (!steps_.empty() && steps_.front().position == at_) {
        take_step(steps_.front());
      } else if (is_digit(text_[at_])) {
        std::string_view rest = text_.substr(at_);
        const auto count = take_batch_count(rest);
        if (count && !is_row()) onward_.kind.coverage = Coverage::Batch;
        at_ = count ? text_.size() - rest.size() : end_of_word(text_, at_);
      } else if (is_word_char(text_[at_]) || is_ideograph(text_[at_])) {
        take_word();
      } else {
        // A progress bar shows its speed as `?it/s` until it knows it.
        at_ = text_[at_] == '?' ? end_of_word(text_, at_ + 1) : at_ + 1;
      }
    }
  }

  void take_step(const StepMention& step) {
    if (step.known != nullptr && !step.is_epoch()) onward_.kind.coverage = Coverage::Batch;
    const Split split = split_of_name(text_.substr(step.position, step.end - step.position));
    if (split != Split::Unstated) onward_.kind.split = split;
    if (is_opening_) opening_split_ = onward_.kind.split;
    next_.is_best_so_far = false;
    at_ = step.end;
  }

  void take_word() {
    const std::size_t start = std::exchange(at_, end_of_word(text_, at_));
    const std::string_view word = text_.substr(start, at_ - start);
    const auto value = is_row() || split_of_word(word) != Split::Unstated
                           ? std::nullopt
                           : value_after(text_, start, at_);
    std::string_view after = text_.substr(at_);
    skip_all(after, " \t:[");
    // In `Fit: [3/9]` and `Fit: 3 [`, the word labels the line and not the number.
    if (value && value->end <= goal_ && !take_batch_count(after) &&
        (steps_.empty() || steps_.front().position >= value->end)) {
      at_ = value->end;
      ++onward_.place_in_line;
      // A logger's `main.py: 182` is no value, whatever form its prefix has.
      if (start >= logger_end_ && !contains(word, ".")) pass_value();
    } else if (const Split split = split_said_by(text_, start, at_); split != Split::Unstated) {
      onward_.kind.split = next_.split = split;
      onward_.split_word = word;
      // `Std Test Accuracy` is as much another metric as `Std Accuracy` is.
      if (follows_plain_word(start)) plain_end_ = at_;
      // `test acc 0.8` gives the split of one number, and `Test: acc 0.8` that of the whole line.
      if (is_opening_ && !names_next_value()) opening_split_ = split;
    } else {
      take_plain_word(word);
    }
  }

  void take_plain_word(std::string_view word) {
    const Sense sense = sense_of(word);
    const std::string_view last = std::exchange(last_word_, word);
    // "New best" announces a measurement that has just been made.
    const bool recalls = sense == Sense::Recall ? !equal_ignoring_case(last, "new")
                                                : is_among(last, "loading loaded") &&
                                                      is_among(word, "checkpoint model weights");
    // All of "Best acc 0.9, loss 0.3" is about the best epoch. After a step counter, the "best" of
    // "best acc 0.9" applies to that one value.
    if (recalls && is_opening_ && (steps_.size() == line_.counters.size() || !names_next_value()))
      onward_.kind.is_best_so_far = true;
    next_.is_best_so_far =
        recalls || sense == Sense::Record ||
        (next_.is_best_so_far && (sense == Sense::Mean || is_among(word, "so far")));
    if (sense == Sense::Mean) next_.coverage = Coverage::Mean;
    onward_.kind.is_final |= sense == Sense::Final || sense == Sense::Ended;
    if (sense == Sense::Passing) return;
    if (!next_.is_best_so_far && next_.coverage != Coverage::Mean && !onward_.kind.is_final)
      plain_end_ = at_;
    std::string& label = onward_.label;
    if (label.size() < kLongestLabel && std::ranges::none_of(word, is_digit))
      label.append(label.empty() ? "" : " ").append(word);
  }

  bool names_next_value() const {
    const std::string_view next = word_from(text_, at_);
    const auto start = static_cast<std::size_t>(next.data() - text_.data());
    return !next.empty() && find_counter_word(next) == nullptr &&
           value_after(text_, start, start + next.size());
  }

  void pass_value() {
    is_opening_ = false;
    next_ = {};
  }

  const Line& line_;
  std::string_view text_;
  std::span<const StepMention> steps_;  // The counters that are still ahead.
  std::size_t logger_end_;              // No number before this is a value.
  std::size_t from_;
  std::size_t at_ = 0;
  std::size_t goal_ = 0;
  std::string_view last_word_;
  std::size_t plain_end_ = 0;  // The last word that is not of the vocabulary ends here.
  bool is_opening_ = true;     // No value has been passed.
  Split opening_split_ = Split::Unstated;
  Wording onward_;  // What holds for the rest of the line.
  LineKind next_;   // What holds only for the next value.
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

std::vector<Wording> read_wording(const Line& line, std::string_view name, bool skips_logger) {
  Walk walk(line, skips_logger);
  std::vector<Wording> all;
  for (const Mention& mention : line.values) {
    if (mention.name != name) continue;
    Wording wording = walk.wording_of(mention);
    for (const Wording& earlier : all) wording.kind.ordinal += earlier.kind == wording.kind ? 1 : 0;
    all.push_back(std::move(wording));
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
  // `Saving best model` is about the value above it.
  Heading heading{.announces_best = has_part_among(line, "best") &&
                                    (trim(line).ends_with(':') ||
                                     !has_part_among(line, "save saving saved new"))};
  for (std::size_t at = 0; at < line.size(); ++at) {
    if (!is_word_char(line[at])) continue;
    const std::size_t start = std::exchange(at, end_of_word(line, at));
    const std::string_view word = line.substr(start, at - start);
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
    const std::string_view text = message_of(line);
    if (std::ranges::none_of(text, is_digit)) heading.word = printable(text, 60);
  }
  return (!heading.word.empty() || heading.announces_best) && has_values(line) ? Heading()
                                                                               : heading;
}

}  // namespace assay
