#include "common/metrics/excerpt.hpp"

#include <algorithm>
#include <bit>

#include "common/metrics/line_text.hpp"

namespace assay {
namespace {

constexpr std::size_t kMostShapes = 64;
constexpr std::int64_t kMostOfOneShape = 2000;
constexpr std::size_t kMostExcerptBytes = 6 << 20;
constexpr std::size_t kLongestSurrounding = 2000;

// Hashes each counter's word with the word before it, and the start of the line, since `iteration
// 500/1500` and `scoring iteration: 0` count different things.
std::uint64_t form_of_counters(const Line& line) {
  const std::string_view text = line.text;
  std::uint64_t form = hash_of_letters(text.substr(0, 2));
  for (const StepMention& counter : line.counters) {
    const std::size_t start = counter.position > 1 ? text.rfind(' ', counter.position - 2) + 1 : 0;
    form = 31 * form + hash_of_letters(text.substr(start, counter.begin - start)) +
           (line.header.empty() ? 0 : hash_of_letters(counter.word));
  }
  return form;
}

}  // namespace

void Surroundings::take(Line& line) {
  if (line.text.size() > kLongestSurrounding) return;
  swap(line, recent_.at(line.number % kReachOfHeading));
  if (line.counters.empty()) return;
  const std::uint64_t form = form_of_counters(line);
  Line& kept = by_form_[by_form_.size() < kMostShapes || by_form_.contains(form) ? form : 0];
  if (kept.number < line.number) swap(line, kept);
}

std::vector<const Line*> Surroundings::lines_after(std::int64_t number) const {
  std::vector<const Line*> lines;
  for (const Line& line : recent_) line.number > number ? lines.push_back(&line) : void();
  for (const auto& [form, line] : by_form_) line.number > number ? lines.push_back(&line) : void();
  std::ranges::sort(lines, {}, &Line::number);
  lines.erase(std::ranges::unique(lines, {}, &Line::number).begin(), lines.end());
  return lines;
}

bool Excerpt::take(const Line& line, const Surroundings& surroundings) {
  const auto epoch = std::ranges::find_if(line.counters, &StepMention::is_epoch);
  if (epoch != line.counters.end() && std::exchange(epoch_, epoch->value) != epoch->value)
    std::tie(epochs_, values_in_epoch_) = std::pair(epochs_ + 1, 0);
  const auto mention = std::ranges::find(line.values, name_, &Mention::name);
  if (mention == line.values.end()) {
    const bool has_news =
        !line.counters.empty() && has_values() && keep_counters(line, surroundings);
    keep_if_landmark(line, surroundings);
    return has_news;
  }
  std::uint64_t shape = hash_of_letters(std::string_view(line.text).substr(0, mention->begin));
  // The summary after a pass may have the same words as the lines that show its running mean.
  shape += mention->bracketed ? 1 : 0;
  if (counts_.size() >= kMostShapes && !counts_.contains(shape)) shape = 0;
  const auto count = static_cast<std::uint64_t>(++counts_[shape]);
  is_thinned_ = !keep(line, surroundings, shape) || is_thinned_;
  last_shape_ = shape;
  counters_since_.clear();
  const bool opens_early_epoch = values_in_epoch_++ == 0 && epochs_ <= 3;
  return opens_early_epoch || count <= 4 ||
         (std::has_single_bit(count) && count <= kMostOfOneShape);
}

// Keeps a line at which a rule may begin or end. Only the first few can matter.
void Excerpt::keep_if_landmark(const Line& line, const Surroundings& surroundings) {
  constexpr std::int64_t kMostLandmarks = 64;
  const auto has = [&](const std::string& text) {
    return !text.empty() && find_text(line.text, text);
  };
  const bool is_landmark =
      after_.empty() && until_.empty() ? line.ends_training : has(after_) || has(until_);
  if (is_landmark && ++landmarks_ <= kMostLandmarks &&
      (lines_.empty() || lines_.back().number < line.number))
    append(line, surroundings);
}

// A step may follow its value, so the first line of each form of counters after a value is kept.
bool Excerpt::keep_counters(const Line& line, const Surroundings& surroundings) {
  const std::int64_t count = counts_[last_shape_];
  if (count > kMostOfOneShape || counters_since_.size() == kMostShapes ||
      !counters_since_.insert(form_of_counters(line)).second)
    return false;
  if (bytes_ < kMostExcerptBytes) append(line, surroundings);
  return count <= 2;
}

// Adds the line to the excerpt, and returns false if a value was left out. A very common shape
// keeps only the first and the last line of each epoch, and gets only half of the room.
bool Excerpt::keep(const Line& line, const Surroundings& surroundings, std::uint64_t shape) {
  const bool is_common = counts_[shape] > kMostOfOneShape;
  if (is_common && shape == last_shape_ && values_in_epoch_ > 1 && !lines_.back().values.empty()) {
    lines_.back() = line;
    return false;
  }
  if (bytes_ > kMostExcerptBytes / (is_common ? 2 : 1)) return false;
  append(line, surroundings);
  return !is_common;
}

void Excerpt::append(const Line& line, const Surroundings& surroundings) {
  const bool has_value = line.has_value_of(name_);
  for (const Line* other : surroundings.lines_after(lines_.empty() ? 0 : lines_.back().number)) {
    // Only a value needs the headings above it.
    if (other->has_value_of(name_) || (!has_value && other->counters.empty())) continue;
    bytes_ += sizeof(Line) + lines_.emplace_back(*other).text.size();
    lines_.back().values = std::vector<Mention>();
  }
  bytes_ += sizeof(Line) + line.values.size() * sizeof(Mention) + line.text.size();
  lines_.push_back(line);
}

RuleReader Excerpt::replay(const ReadingRule& rule, bool quotes_lines) const {
  RuleReader reader(name_, rule, quotes_lines);
  for (const Line& line : lines_) reader.take(line);
  return reader;
}

std::vector<Hit> Excerpt::apply(const ReadingRule& rule, bool succeeded, bool quotes_lines) const {
  RuleReader reader = replay(rule, quotes_lines);
  reader.finish(succeeded);
  return reader.take_hits();
}

}  // namespace assay
