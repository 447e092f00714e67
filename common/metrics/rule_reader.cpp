#include "common/metrics/rule_reader.hpp"

#include <algorithm>
#include <cmath>

#include "common/metrics/line_text.hpp"

namespace assay {

std::string shown_line(const Line& line, const Mention& mention) {
  constexpr std::size_t kWidth = 240;
  constexpr std::size_t kLeastAfter = 40;
  const std::string_view text = line.text;
  if (text.size() <= kWidth) return printable(trim(text), kWidth);
  const std::size_t wanted = std::min(mention.end + kLeastAfter, text.size());
  const std::size_t begin =
      wanted > kWidth ? std::min(text.find(' ', wanted - kWidth), mention.position) : 0;
  const std::size_t end = std::min(text.find(' ', std::max(wanted, begin + kWidth)), text.size());
  return (begin > 0 ? "..." : "") + printable(trim(text.substr(begin, end - begin)), 2 * kWidth) +
         (end < text.size() ? "..." : "");
}

bool selects(const ReadingRule& rule, const Line& line, const Mention& mention) {
  if (!rule.column.empty() && line.header.empty()) return false;
  if (rule.text.empty() || find_text(line.header, rule.text)) return true;
  for (auto match = find_text(line.text, rule.text); match;
       match = find_text(line.text, rule.text, std::max(match->end, match->begin + 1))) {
    const Mention* taken = nullptr;
    for (const Mention& other : line.values) {
      if (other.name == mention.name && (taken == nullptr || taken->end < match->end))
        taken = &other;
    }
    if (taken == &mention) return true;
    if (taken->end < match->end) break;
  }
  return false;
}

RuleReader::RuleReader(std::string name, ReadingRule rule, bool quotes_lines)
    : name_(std::move(name)),
      rule_(std::move(rule)),
      quotes_lines_(quotes_lines),
      step_word_(find_counter_word(rule_.step)),
      has_step_text_(contains(rule_.step, "#")),
      stretch_(rule_.after.empty() ? Stretch::Within : Stretch::Before),
      copies_(name_) {}

void RuleReader::take_step(const Line& line) {
  if (has_step_text_) {
    const auto match = find_text(line.text, rule_.step);
    if (const double step = match ? match->number().value_or(NAN) : NAN; std::isfinite(step))
      return move_to(line.channel, step);
  }
  for (const StepMention& counter : line.counters) {
    if (counter.word == rule_.step || (step_word_ != nullptr && counter.known == step_word_))
      return move_to(line.channel, counter.value);
  }
}

void RuleReader::take(const Line& line) {
  if (stretch_ == Stretch::Within && !rule_.until.empty() && find_text(line.text, rule_.until))
    stretch_ = Stretch::Past;
  if (stretch_ == Stretch::Before) {
    take_step(line);
    if (find_text(line.text, rule_.after)) stretch_ = Stretch::Within;
    return;
  }
  if (stretch_ == Stretch::Past) return;
  if (copies_.is_copy(line, rule_.copies)) return;
  take_step(line);
  if (!rule_.except.empty() && find_text(line.text, rule_.except))
    excepted_until_ = line.number + kReachOfHeading;
  for (const Mention& mention : line.values) {
    if (mention.name != name_ || !selects(rule_, line, mention)) continue;
    const bool is_below = rule_.below.empty() || std::exchange(below_until_, 0) >= line.number;
    if (std::exchange(excepted_until_, 0) < line.number && is_below) offer(line, mention);
  }
  if (!rule_.below.empty() && find_text(line.text, rule_.below))
    below_until_ = line.number + kReachOfHeading;
}

void RuleReader::move_to(Channel channel, double step) {
  steps_.at(static_cast<std::size_t>(channel)) = step;
  if (latest_ && latest_->step != step) release();
  for (Hit& hit : unplaced_) hits_.emplace_back(std::move(hit)).step = step;
  unplaced_.clear();
}

void RuleReader::offer(const Line& line, const Mention& mention) {
  constexpr std::size_t kMostUnplaced = 10'000;
  if (rule_.takes_brackets && !mention.bracketed) return;
  Hit hit{rule_.takes_brackets ? *mention.bracketed : mention.quantity.value,
          mention.quantity.scale,
          mention.step,
          {line.number, mention.end},
          quotes_lines_ ? shown_line(line, mention) : ""};
  const auto own = static_cast<std::size_t>(line.channel);
  if (!hit.step && rule_.step != kCountedStep)
    hit.step = steps_.at(own).value_or(steps_.at(1 - own).value_or(0));
  const bool is_at_same_step = latest_ && latest_->step == hit.step;
  const bool counts_on = progress_ && line.progress && line.progress->total == progress_->total &&
                         line.progress->done >= progress_->done;
  // A progress bar that has been reset for its next round still shows its previous values.
  const bool is_emptied = line.is_redrawn && line.progress && line.progress->done == 0;
  const bool goes_on =
      rule_.takes_last && is_at_same_step && !(is_result_ && latest_->value != hit.value) &&
      (counts_on || (hit.step && is_emptied) || (hit.step && !(progress_ && line.progress)));
  if (!goes_on) {
    release();
    const bool is_further = !hit.step || !(hit.step <= furthest_);
    furthest_ = std::max(furthest_, hit.step);
    passes_ = rule_.of == 0 && is_further && !is_at_same_step ? 1 : passes_ + 1;
    if (rule_.of > 0 && passes_ > rule_.of) passes_ = 1;
  }
  latest_ = std::move(hit);
  is_result_ = mention.is_result;
  if (!goes_on || !is_emptied) progress_ = line.progress;
  is_held_ = (rule_.nth == 0 || passes_ == rule_.nth) && unplaced_.size() < kMostUnplaced;
  if (!rule_.takes_last) release();
}

void RuleReader::release() {
  if (!std::exchange(is_held_, false)) return;
  std::string line = std::move(latest_->line);
  (rule_.step_follows ? unplaced_ : hits_).emplace_back(*latest_).line = std::move(line);
}

void RuleReader::finish(bool succeeded) {
  if (succeeded || (progress_ && progress_->done == progress_->total)) release();
  // No step followed these hits, so they stay at the last step that was seen.
  if (succeeded) std::ranges::move(std::exchange(unplaced_, {}), std::back_inserter(hits_));
}

}  // namespace assay
