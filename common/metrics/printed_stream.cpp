#include "common/metrics/printed_stream.hpp"

#include <algorithm>
#include <tuple>

#include "common/metrics/series_advice.hpp"

namespace assay {
namespace {

constexpr std::size_t kLongestHeading = 300;
constexpr std::size_t kKeptAroundValue = 300;
constexpr std::size_t kMostHeld = 10'000;

template <class Item>
void keep_owned(const Segment& segment, std::vector<Item>& items) {
  std::erase_if(items, [&](const Item& item) {
    return item.position < segment.own_begin || item.position >= segment.own_end;
  });
}

// The first cell of a row that is drawn with bars.
std::string_view first_cell(std::string_view line) {
  line = trim(line);
  line.remove_prefix(length_of_bar(line));
  std::size_t end = 0;
  while (end < line.size() && length_of_bar(line.substr(end)) == 0) ++end;
  return trim(line.substr(0, end));
}

// `| loss | 0.5 |`, but not `| epoch 3 | loss 0.5 |`.
bool is_name_and_value(std::string_view text) {
  if (length_of_bar(text) == 0) return false;
  const std::string_view name = first_cell(text);
  const std::string_view rest = text.substr(name.data() + name.size() - text.data());
  const std::string_view value = first_cell(rest);
  const std::string_view after = trim(rest.substr(value.data() + value.size() - rest.data()));
  return after.size() == length_of_bar(after) && (value.empty() || leading_value(value));
}

bool has_letter(std::string_view text) { return std::ranges::any_of(text, is_letter); }

// A redrawn line's value takes the place of the one that had the same part in it before.
bool is_same_part(const PrintedValue& one, const PrintedValue& other) {
  return one.reading.name == other.reading.name && one.kind.split == other.kind.split &&
         one.kind.is_best_so_far == other.kind.is_best_so_far &&
         one.kind.ordinal == other.kind.ordinal;
}

}  // namespace

PrintedRules::PrintedRules(MetricsSpec metrics) : spec(std::move(metrics)) {
  for (const auto& [name, text] : spec.patterns) patterns.emplace_back(name, Pattern(text));
  for (const std::string& name : spec.names) {
    if (!spec.patterns.contains(name)) plain_names.push_back(name);
  }
}

PrintedStream::PrintedStream(const PrintedRules& rules, const PrintedStream& other,
                             Listener& listener)
    : rules_(rules),
      other_(other),
      listener_(listener),
      tables_(rules.plain_names, rules.spec.step) {}

void PrintedStream::begin(const Segment& segment) {
  const std::string_view text = trim(segment.text);
  has_nested_bars_ = has_nested_bars_ || segment.moved_up;
  const bool ends_line = segment.end == Segment::End::Newline;
  // A carriage return right before a newline, as in a file from Windows, redraws nothing.
  const bool ends_in_return = ends_line && text.empty() && draws_ == 1 && last_draw_had_text_;
  if (ends_in_return) {
    for (PrintedValue& value : held_) value.is_redrawn = false;
  }
  // Under nested bars a newline only moves to the next bar, and the cursor will be back. Only a
  // line of ordinary text then shows that the bars above it are done.
  is_ordinary_ = ends_in_return || (ends_line && draws_ == 0 && !text.empty());
  if (text.empty()) return;
  const bool is_rule = is_in_block_ && (text.starts_with("+-") || text.starts_with("├"));
  const bool is_row = is_rule || is_name_and_value(text);
  if (is_in_block_ ? !is_row : is_ordinary_) release();
  if (std::exchange(is_in_block_, is_row) == is_row) return;
  block_words_.clear();
  section_.clear();
}

void PrintedStream::end(const Segment& segment) {
  const bool is_done =
      segment.end == Segment::End::Newline && !is_in_block_ && (is_ordinary_ || !has_nested_bars_);
  if (is_done || held_.size() > kMostHeld) release();
  if (segment.end == Segment::End::Newline) draws_ = 0;
  if (segment.end == Segment::End::Redraw) draws_ = std::min(draws_ + 1, 2);
  last_draw_had_text_ = !segment.text.empty();
  if (has_letter(segment.text) && !is_in_block_)
    previous_line_ = segment.text.substr(0, kLongestHeading);
}

void PrintedStream::read(const Segment& segment) {
  std::vector<Mention> mentions = mentions_in(segment);
  TableReader::Row row = mentions.empty() ? tables_.read(segment.text) : TableReader::Row();
  // Under a header such as `| metric | value |`, each row still names its own value.
  if (is_in_block_ && !leading_value(first_cell(segment.text)) &&
      split_of_word(first_cell(segment.text)) == Split::Unstated)
    row = {};
  const bool is_in_table = !row.header.empty();
  if (is_in_table) is_in_block_ = false;
  if (is_in_block_ && first_cell(segment.text).ends_with('/')) section_ = first_cell(segment.text);
  if (is_in_table) mentions = std::move(row.values);
  const std::vector<StepMention> steps =
      is_in_table ? std::move(row.steps) : steps_in(segment, !mentions.empty());
  if (!mentions.empty()) keep_selected(mentions, segment.text, row.header);

  if (!mentions.empty()) {
    read_values(segment, mentions, steps, is_in_table);
  } else if (!steps.empty()) {
    is_in_block_ ? read_block_step(steps.front()) : move_to(after(steps));
  }
  read_patterns(segment);
  follows_values_ = !mentions.empty() || (follows_values_ && !has_letter(segment.text));
}

std::vector<StepMention> PrintedStream::steps_in(const Segment& segment, bool has_values) const {
  std::vector<StepMention> steps = find_steps(segment.text, rules_.spec.step);
  keep_owned(segment, steps);
  // A number at a line's start may as well be a list item's, so it counts only beside a value.
  if (steps.empty() && rules_.spec.step.empty() && segment.own_begin == 0 &&
      (has_values || contains(segment.text, "Train: ")))
    return find_wordless_steps(segment.text);
  return steps;
}

std::vector<Mention> PrintedStream::mentions_in(const Segment& segment) const {
  std::vector<Mention> mentions = find_values(segment.text, rules_.plain_names);
  keep_owned(segment, mentions);
  if (!is_in_block_ || section_.empty()) return mentions;
  const std::string_view cell = first_cell(segment.text);
  const auto name = std::ranges::find(rules_.plain_names, section_ + std::string(cell));
  const auto start = static_cast<std::size_t>(cell.data() - segment.text.data());
  if (auto mention = value_after(segment.text, start, start + cell.size());
      mention && name != rules_.plain_names.end()) {
    mention->name = *name;
    mentions.push_back(*mention);
  }
  return mentions;
}

void PrintedStream::keep_selected(std::vector<Mention>& mentions, std::string_view line,
                                  std::string_view header) const {
  for (const auto& [name, text] : rules_.spec.lines) {
    if (contains(header, text)) continue;
    std::vector<std::size_t> positions;
    for (const Mention& mention : mentions) {
      if (mention.name == name) positions.push_back(mention.position);
    }
    const auto selected = select_mention(line, text, positions);
    std::erase_if(mentions, [&, &own = name](const Mention& mention) {
      return mention.name == own && (!selected || mention.position != positions[*selected]);
    });
  }
}

std::vector<PrintedValue> PrintedStream::values_of(const Segment& segment,
                                                   const std::vector<Mention>& mentions,
                                                   Steps steps, bool is_in_table) const {
  const std::string_view line = segment.text;
  // What kind of line it is does not depend on the word that the user has chosen for the step.
  const std::vector<StepMention> usual_steps =
      rules_.spec.step.empty() || is_in_table ? std::vector<StepMention>() : find_steps(line);
  LineReading words =
      classify(line, mentions, usual_steps.empty() ? steps : usual_steps, is_in_table);
  // After a line of values, only one with no count of its own may sum that up.
  const Heading heading = follows_values_ && (words.batches || !steps.empty())
                              ? Heading()
                              : read_heading(previous_line_);
  std::vector<PrintedValue> values;
  for (const Mention& mention : mentions) {
    const std::size_t begin = mention.position - std::min(mention.position, kKeptAroundValue);
    PrintedValue& value = values.emplace_back(PrintedValue{
        .reading = {.name = std::string(mention.name),
                    .value = mention.quantity.value,
                    .scale = mention.quantity.scale},
        .kind = std::move(words.kinds[values.size()]),
        .batches = is_in_table ? std::nullopt : words.batches,
        .bracketed = mention.bracketed,
        .heading = heading,
        .has_own_step = !steps.empty(),
        .is_redrawn = draws_ > 0 || segment.end == Segment::End::Redraw,
        .line = std::string(line.substr(begin, mention.end - begin + kKeptAroundValue)),
        .position = mention.position - begin});
    // Only a value with a sign could be read before the other forms were, in the basic units.
    if (mention.has_sign) value.reading.basic_at.emplace();
    if (value.kind.split == Split::Unstated && split_of_name(mention.name) == Split::Unstated)
      value.kind.split = split_of_name(section_);
  }
  return values;
}

void PrintedStream::read_values(const Segment& segment, const std::vector<Mention>& mentions,
                                Steps steps, bool is_in_table) {
  std::vector<PrintedValue> values = values_of(segment, mentions, steps, is_in_table);
  // A line's first steps hold for all of it, unless the line is a row of step-and-value records.
  const auto take_record = [&] {
    const auto is_like_first = [&](const StepMention& step) {
      return step.word == steps.front().word && step.counter == steps.front().counter;
    };
    const std::size_t size =
        std::find_if(steps.begin() + 1, steps.end(), is_like_first) - steps.begin();
    return std::exchange(steps, steps.subspan(size)).first(size);
  };
  const std::size_t first_step_position = steps.empty() ? 0 : steps.front().position;
  if (!steps.empty()) {
    const Counters next = after(take_record());
    if (segment.end == Segment::End::Redraw && is_new_step(next) &&
        next.usual.unit() == counters_.usual.unit() && shows_empty_bar(segment.text))
      credit_ending_step(values);
    move_to(next);
  }
  std::map<std::tuple<std::string_view, Split, bool>, int> counts;
  for (std::size_t index = 0; index < values.size(); ++index) {
    const bool follows_value = index > 0 && mentions[index - 1].position > first_step_position;
    while (follows_value && !steps.empty() && steps.front().position < mentions[index].position) {
      move_to(after(take_record()));
      counts.clear();
    }
    PrintedValue& value = values[index];
    if (values.size() > 1)
      value.kind.ordinal =
          counts[{mentions[index].name, value.kind.split, value.kind.is_best_so_far}]++;
    const Shown fresh{value.reading.value, true};
    place(value.reading);
    const bool is_record = value.kind.is_best_so_far;
    const auto shown = shown_.try_emplace(value.reading.name, fresh).first;
    hold(std::move(value));
    if (shown->second.value != fresh.value && !is_record) shown->second = fresh;
  }
}

// A bar that refreshes on a timer may first show a step's result once it has been emptied for the
// next. No work has been done there yet, so the value belongs to the step that had none of its own.
void PrintedStream::credit_ending_step(const std::vector<PrintedValue>& values) {
  for (PrintedValue value : values) {
    Shown& shown = shown_[value.reading.name];
    if (shown.is_fresh) continue;
    shown.value = value.reading.value;
    place(value.reading);
    hold(std::move(value));
  }
}

void PrintedStream::read_block_step(const StepMention& step) {
  // A word that comes again starts the next record.
  if (std::ranges::count(block_words_, step.word) > 0) {
    release();
    block_words_.clear();
  }
  const bool is_outranked = std::ranges::any_of(block_words_, [&](const CounterWord* earlier) {
    return earlier != nullptr && earlier->counter == step.counter && earlier < step.word;
  });
  block_words_.push_back(step.word);
  if (is_outranked) return;
  counters_ = after({&step, 1});
  for (PrintedValue& value : held_) place(value.reading);
}

void PrintedStream::read_patterns(const Segment& segment) {
  for (const auto& [name, pattern] : rules_.patterns) {
    const auto match = pattern.find(segment.text, segment.own_begin);
    const auto text = match ? rules_.spec.lines.find(name) : rules_.spec.lines.end();
    if (!match || match->position >= segment.own_end ||
        (text != rules_.spec.lines.end() && !contains(segment.text, text->second)))
      continue;
    PrintedValue value{.reading = {.name = name, .value = match->value, .basic_at = Position()},
                       .is_redrawn = draws_ > 0 || segment.end == Segment::End::Redraw,
                       .line = std::string(segment.text.substr(match->position, kKeptAroundValue))};
    place(value.reading);
    if (match->step)
      value.reading = {name, match->value, {.step = match->step}, Source::Text, true};
    hold(std::move(value));
  }
}

PrintedStream::Counters PrintedStream::after(Steps steps) const {
  Counters next = counters_;
  const StepMention* best_step = nullptr;
  bool has_epoch = false;
  bool has_basic_step = false;
  for (const StepMention& step : steps) {
    const bool is_basic_epoch = step.is_basic && step.counter == Counter::Epoch;
    if (is_basic_epoch && !has_epoch) next.basic.epoch = step.value;
    if (step.is_basic && !is_basic_epoch && !std::exchange(has_basic_step, true))
      next.basic.step = step.value;
    // Beside `epoch`, a word such as `round` counts something else.
    const bool is_outranked =
        step.word != nullptr && next.epoch_word != nullptr && next.epoch_word < step.word;
    if (step.counter == Counter::Step || is_outranked) {
      if (best_step == nullptr || step.word < best_step->word) best_step = &step;
    } else if (!has_epoch || step.word != next.epoch_word) {
      has_epoch = true;
      next.usual.epoch = step.value;
      next.usual.epoch_word = step.word != nullptr ? step.word->word : "";
      next.epoch_word = step.word;
    }
  }
  if (best_step != nullptr) {
    next.usual.step = best_step->value;
    next.usual.step_word = best_step->word != nullptr ? best_step->word->word : "";
  }
  return next;
}

bool PrintedStream::is_new_step(const Counters& next) const {
  const StepUnit unit = next.usual.unit();
  return next.usual.in(unit) != counters_.usual.in(unit);
}

void PrintedStream::move_to(const Counters& next) {
  if (is_new_step(next)) {
    release();
    listener_.note_new_step();
    for (auto& [name, shown] : shown_) shown.is_fresh = false;
  }
  counters_ = next;
}

void PrintedStream::place(Reading& reading) const {
  const Counters& counters = counters_.usual.is_empty() ? other_.counters_ : counters_;
  reading.at = counters.usual;
  reading.has_named_step = !rules_.spec.step.empty();
  if (!reading.basic_at) return;
  reading.basic_at = counters_.basic.is_empty() ? other_.counters_.basic : counters_.basic;
  if (reading.has_named_step) reading.basic_at.reset();
}

Reading PrintedStream::blank_reading() const {
  Reading reading{.basic_at = Position()};
  place(reading);
  return reading;
}

void PrintedStream::hold(PrintedValue value) {
  const auto earlier = std::ranges::find_if(
      held_, [&](const PrintedValue& other) { return is_same_part(other, value); });
  if (earlier == held_.end()) return held_.push_back(std::move(value));
  const Reading& before = earlier->reading;
  const bool is_in_same_epoch = before.at.epoch && before.at.epoch == value.reading.at.epoch;
  // Within an epoch, a bar that counts steps goes on showing a value until it has a new one.
  if (earlier->is_redrawn && is_in_same_epoch && before.value == value.reading.value)
    value.reading.at = before.at;
  const bool is_stale = is_in_same_epoch && !shown_[before.name].is_fresh;
  if (!earlier->is_redrawn || (!before.at.is_at(value.reading.at) && !is_stale))
    listener_.take(std::move(*earlier));
  *earlier = std::move(value);
}

void PrintedStream::release() {
  for (PrintedValue& value : held_) listener_.take(std::move(value));
  held_.clear();
}

}  // namespace assay
