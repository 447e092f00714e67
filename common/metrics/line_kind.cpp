#include "common/metrics/line_kind.hpp"

#include <algorithm>
#include <utility>

namespace assay {
namespace {

constexpr std::size_t kLongestLabel = 200;
constexpr std::string_view kEndWords = "finished done complete completed ended";
constexpr std::string_view kFinalWords = "final finally overall summary";
constexpr std::string_view kMeanWords = "mean average avg averaged";
constexpr std::string_view kRecordWords =
    "max maximum min minimum lowest highest previous prev target";
// These bring an earlier measurement back.
constexpr std::string_view kRecallWords = "best restoring reloading";
// These change from line to line of one series.
constexpr std::string_view kPassingWords =
    "info debug warning warn am pm utc jan feb mar apr may jun jul aug sep oct nov dec mon tue wed "
    "thu fri sat sun";

// A word, or a run of them such as a path, that starts at `start`.
std::size_t end_of_word(std::string_view line, std::size_t start) {
  std::size_t end = start;
  while (is_word_char(char_at(line, end)) ||
         (is_one_of(char_at(line, end), "-./@") && is_word_char(char_at(line, end + 1))))
    ++end;
  return end;
}

std::string_view word_from(std::string_view line, std::size_t start) {
  while (char_at(line, start) == ' ') ++start;
  return line.substr(start, end_of_word(line, start) - start);
}

// `train.py` is a file, and "training finished" no longer speaks of training.
Split split_said_by(std::string_view line, std::size_t start, std::size_t end) {
  const std::string_view word = line.substr(start, end - start);
  if (word.find_first_of("./") != std::string_view::npos) return Split::Unstated;
  const Split split = split_of_name(word);
  const bool is_over = split == Split::Training && is_among(word_from(line, end), kEndWords);
  return is_over ? Split::Unstated : split;
}

// `text` loses the count.
std::optional<BatchCount> take_batch_count(std::string_view& text) {
  std::string_view rest = text;
  const auto done = take_number(rest);
  skip_all(rest, " ");
  if (!done || !done->is_integer || !skip_one(rest, "/")) return std::nullopt;
  skip_all(rest, " ");
  const auto total = take_number(rest);
  // A date such as `03/04 09:11` has a time after it, or a third part.
  const bool is_date =
      rest.starts_with('/') ||
      (char_at(rest, 0) == ' ' && char_at(rest, 3) == ':' && is_digit(char_at(rest, 4)));
  if (!total || !total->is_integer || is_date || done->value > total->value) return std::nullopt;
  text = rest;
  return BatchCount{done->value, total->value};
}

// Walks through a line once, and knows at each place what the words before it have said.
class Walk {
 public:
  Walk(std::string_view line, std::span<const StepMention> steps, bool is_table_row)
      : line_(line), steps_(steps), is_table_row_(is_table_row) {}

  LineKind kind_of(const Mention& mention) {
    walk_to(mention.position);
    LineKind kind{.split = split_,
                  .coverage = has_mean_word_ ? Coverage::Mean : Coverage::Whole,
                  .is_final = is_final_,
                  .is_best_so_far = is_about_best_ || has_record_word_,
                  .label = label_};
    if (!mention.qualifier.empty()) kind.split = split_of_word(mention.qualifier);
    if (kind.split == Split::Unstated) kind.split = split_after(mention.end);
    const Split named = split_of_name(mention.name);
    // A name that says its split leaves the line only to say that it is the test set's after all.
    if (named == Split::Validation) {
      kind.split = opening_split_ == Split::Test || has_test_word_ ? Split::Test : named;
    } else if (named != Split::Unstated) {
      kind.split = Split::Unstated;
    }
    // A bar that counts training batches may also show the latest validation score.
    const bool counts_its_batches = named != Split::Validation || is_held_out(opening_split_);
    if (counts_its_batches && (batches_ || (has_fine_step_ && named != Split::Validation)))
      kind.coverage = Coverage::Batch;
    at_ = std::max(at_, mention.end);
    pass_value();
    return kind;
  }

  const std::optional<BatchCount>& batches() const { return batches_; }

 private:
  void walk_to(std::size_t end) {
    while (at_ < end) {
      while (!steps_.empty() && steps_.front().position < at_) steps_ = steps_.subspan(1);
      if (!steps_.empty() && steps_.front().position == at_) {
        take_step(steps_.front());
      } else if (is_digit(line_[at_])) {
        take_digits();
      } else if (is_word_char(line_[at_])) {
        take_word();
      } else {
        ++at_;
      }
    }
  }

  void take_step(const StepMention& step) {
    has_fine_step_ = has_fine_step_ || step.counter == Counter::Step;
    const std::string_view text = line_.substr(step.position, step.end - step.position);
    if (const Split split = contains(text, "(") ? split_of_name(text) : Split::Unstated;
        split != Split::Unstated)
      split_ = split;
    if (!has_passed_value_) opening_split_ = split_;
    has_record_word_ = false;
    has_passed_step_ = true;
    at_ = step.end;
  }

  void take_digits() {
    std::string_view rest = line_.substr(at_);
    const auto count = take_batch_count(rest);
    if (count) batches_ = count;
    at_ = count ? line_.size() - rest.size() : end_of_word(line_, at_);
  }

  void take_word() {
    const std::size_t start = std::exchange(at_, end_of_word(line_, at_));
    const std::string_view word = line_.substr(start, at_ - start);
    const auto value = is_table_row_ ? std::nullopt : value_after(line_, start, at_);
    std::string_view after = line_.substr(at_);
    skip_all(after, " \t:[");
    // In `Test: [3/9]` and `Train: 3 [`, the word names the line and not the number.
    const bool opens_count = take_batch_count(after) ||
                             (value && !steps_.empty() && steps_.front().position < value->end);
    if (is_among(word, "batch minibatch") && value && !contains(line_.substr(at_, 2), "="))
      has_fine_step_ = true;
    if (value && !opens_count && split_of_word(word) == Split::Unstated) {
      at_ = value->end;
      return pass_value();
    }
    if (const Split split = split_said_by(line_, start, at_); split != Split::Unstated) {
      split_ = split;
      has_test_word_ = split == Split::Test;
      // `test acc 0.8` speaks of one number, and `Test: acc 0.8` of the whole line.
      if (!has_passed_value_ && !names_next_value()) opening_split_ = split;
      return;
    }
    take_plain_word(word);
  }

  void take_plain_word(std::string_view word) {
    const bool is_best =
        is_among(word, kRecallWords) ||
        (is_among(last_word_, "loading loaded") && is_among(word, "checkpoint model weights"));
    // "New best" announces a measurement that has just been made.
    const bool is_record = is_best && !equal_ignoring_case(last_word_, "new");
    // "Best acc 0.9, loss 0.3" is all about the best epoch. After a step, "best acc 0.9" is not.
    is_about_best_ = is_about_best_ ||
                     (is_record && !has_passed_value_ && !(has_passed_step_ && names_next_value()));
    has_record_word_ = is_record || is_among(word, kRecordWords) ||
                       (has_record_word_ && is_among(word, "so far mean average avg"));
    has_mean_word_ = has_mean_word_ || is_among(word, kMeanWords);
    is_final_ = is_final_ || is_among(word, kFinalWords) || is_among(word, kEndWords);
    last_word_ = word;
    if (label_.size() < kLongestLabel && std::ranges::none_of(word, is_digit) &&
        !is_among(word, kPassingWords))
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

  // `loss=0.3 split=val` and `loss: 0.3 (validation)`, but not `loss: 0.3 (val loss: 0.4)`.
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
  std::span<const StepMention> steps_;  // Those that are still ahead.
  bool is_table_row_;                   // Its words label the row, and name no number.
  std::size_t at_ = 0;
  std::string label_;
  std::string_view last_word_;
  std::optional<BatchCount> batches_;
  bool has_fine_step_ = false;
  bool has_passed_value_ = false;
  bool has_passed_step_ = false;
  // These hold for the rest of the line.
  Split split_ = Split::Unstated;
  Split opening_split_ = Split::Unstated;
  bool is_final_ = false;
  bool is_about_best_ = false;
  // These hold only for the next value.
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

LineReading classify(std::string_view line, std::span<const Mention> mentions,
                     std::span<const StepMention> steps, bool is_table_row) {
  Walk walk(line, steps, is_table_row);
  LineReading reading;
  for (const Mention& mention : mentions) reading.kinds.push_back(walk.kind_of(mention));
  reading.batches = walk.batches();
  return reading;
}

Heading read_heading(std::string_view line) {
  Heading heading;
  bool is_mixed = false;
  for (std::size_t at = 0; at < line.size(); ++at) {
    if (!is_word_char(line[at])) continue;
    const std::size_t start = std::exchange(at, end_of_word(line, at));
    const std::string_view word = line.substr(start, at - start);
    heading.announces_best = heading.announces_best || equal_ignoring_case(word, "best");
    // A line with values of its own is about those, unless it counts an evaluation's batches.
    std::string_view after = line.substr(at);
    skip_all(after, " \t:[");
    if (heading.split != Split::Unstated && take_batch_count(after)) break;
    const Split split = split_of_word(word);
    if (split != Split::Unstated && take_batch_count(after)) {
      heading.split = split;
      break;
    }
    if (const auto value = value_after(line, start, at); value && !value->quantity.is_integer)
      return {};
    if (split == Split::Unstated) continue;
    // "Evaluating on the test set" names the test set.
    is_mixed = is_mixed || split == Split::Training;
    if (heading.split != Split::Test) heading.split = split;
  }
  if (is_mixed || !is_held_out(heading.split)) heading.split = Split::Unstated;
  heading.announces_best = heading.announces_best && trim(line).ends_with(':');
  return heading;
}

}  // namespace assay
