#include "common/metrics/output_reader.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "common/metrics/reading_setting.hpp"
#include "common/metrics/structured_line.hpp"

namespace assay {
namespace {

constexpr std::size_t kMostNamesSeen = 20;
constexpr std::size_t kMostSearchedBytes = 1 << 20;
constexpr std::size_t kMostAdvisedNames = 16;  // The objectives come first.
constexpr std::size_t kLongestKeptLine = 500;

}  // namespace

OutputReader::OutputReader(PointStream& points)
    : points_(points),
      scanner_(make_metrics(), std::bind_front(&OutputReader::take, this),
               std::bind_front(&OutputReader::filter, this)) {
  for (const std::string& name : spec_.names) {
    if (missing_.size() < kMostAdvisedNames) missing_.try_emplace(name, name);
  }
}

Wanted OutputReader::make_metrics() {
  Wanted wanted;
  for (const std::string& name : spec_.names) {
    const PrintedMetric& metric = metrics_.emplace_back(name, points_);
    const ReadingRule& rule = metric.given();
    if (!rule.pattern.empty()) {
      wanted.patterns.emplace_back(metric.printed_name(), Pattern(rule.pattern));
    } else if (!is_listed(metric.printed_name(), wanted.names)) {
      wanted.names.push_back(metric.printed_name());
    }
    if (unit_of_step(rule.step) >= StepUnit::Step && !contains(rule.step, "#") &&
        (contains(rule.step, " ") || find_counter_word(rule.step) == nullptr) &&
        !is_listed(rule.step, wanted.step_words))
      wanted.step_words.push_back(rule.step);
  }
  return wanted;
}

void OutputReader::feed(Channel channel, std::string_view bytes) {
  std::erase_if(missing_, [&](const auto& entry) { return points_.has(entry.first); });
  scanner_.feed(channel, bytes);
}

const std::string& OutputReader::last_line(Channel channel) const {
  return last_lines_.at(static_cast<std::size_t>(channel));
}

void OutputReader::finish(bool succeeded) {
  scanner_.finish();
  for (PrintedMetric& metric : metrics_) metric.finish(succeeded);
  if (succeeded) take_bare_number();
}

void OutputReader::take_bare_number() {
  const std::string& name = spec_.bare_number;
  if (name.empty() || points_.has(name) || metrics_[0].adviser().excerpt.has_values()) return;
  const auto number = parse_float(last_line(Channel::Stdout));
  if (!number) return;
  points_.add({name, *number, position_});
  const std::string advice = advice_on(name);
  points_.warn(
      "bare number",
      fmt::format(
          "'{0}' was never printed by name, so the bare number on the last line, {1}, was "
          "taken for it. To confirm that, set `metrics.patterns: {{{2}: '^(\\S+)$'}}`{3}{4}",
          name, last_line(Channel::Stdout), yaml_text(name), advice.empty() ? "" : ". ", advice));
}

bool OutputReader::filter(Channel channel, const Segment& segment) {
  const std::string_view text = trim(segment.text);
  // A separator such as `=====`, which closes torchrun's summary, is no useful last line.
  if (text.size() < 3 || !std::ranges::all_of(text, [](char c) { return is_one_of(c, "=-*"); }))
    last_lines_.at(static_cast<std::size_t>(channel)) = text.substr(0, kLongestKeptLine);
  if (const auto json = structured_part(segment.text.substr(segment.own_begin)))
    return take_structured(*json, segment.end), true;
  for (auto& [name, misses] : missing_) misses.consider(text);
  if (missing_.empty() || names_seen_.size() == kMostNamesSeen ||
      searched_bytes_ > kMostSearchedBytes)
    return false;
  searched_bytes_ += text.size();
  for (const Mention& mention : find_any_values(text)) note_name(mention.name);
  return false;
}

void OutputReader::take(Line& line) {
  for (auto counter = line.counters.rbegin(); counter != line.counters.rend(); ++counter) {
    if (spec_.step.empty() ? counter->known != nullptr
                           : equal_ignoring_case(counter->word, spec_.step))
      (counter->is_epoch() ? position_.epoch : position_.step) = counter->value;
  }
  for (PrintedMetric& metric : metrics_) metric.take(line, surroundings_);
  surroundings_.take(line);
}

void OutputReader::take_structured(std::string_view json, Segment::End end) {
  const auto line = to_structured(parse_printed_json(json).value_or(Value()), spec_.step_keys());
  if (!line) {
    points_.warn("structured",
                 end == Segment::End::Overflow
                     ? fmt::format("an @assay line of over {} bytes was ignored", kLongestLineBytes)
                     : fmt::format("an @assay line that is not a JSON object with a finite step "
                                   "was ignored: {}",
                                   printable(json, 100)));
    return;
  }
  for (const auto& [name, value] : line->values) {
    note_name(name);
    points_.add({name, value, line->step ? Position{.step = line->step} : position_,
                 Source::Structured, line->step.has_value()});
  }
}

std::vector<SeriesChoice> OutputReader::proposals() const {
  std::vector<SeriesChoice> all;
  for (const PrintedMetric& metric : metrics_) {
    if (metric.proposal()) all.push_back(*metric.proposal());
  }
  return all;
}

std::vector<Doubt> OutputReader::doubts() const {
  std::vector<Doubt> all;
  for (std::size_t index = 0; index < spec_.objectives.size(); ++index) {
    if (points_.source_of(spec_.objectives[index]) != Source::Text) continue;
    if (auto doubt = metrics_[index].doubt()) all.push_back(std::move(*doubt));
  }
  return all;
}

std::string OutputReader::advice_on(const std::string& name) const {
  const PrintedMetric& metric =
      metrics_.at(std::ranges::find(spec_.names, name) - spec_.names.begin());
  const SeriesAdviser adviser = metric.adviser();
  if (const auto& series = adviser.series_of({}); !series.empty()) {
    const PrintedValue& last = series[0].values.back();
    return fmt::format(
        "It printed '{}' only in lines like `{}`, which the study's rule does not take. To read "
        "those in every trial, set {}",
        name, shown_line(*last.line, *last.mention), adviser.setting_for(series[0]));
  }
  const auto misses = missing_.find(name);
  return misses == missing_.end() ? "" : misses->second.advice(adviser.stated.names_lines());
}

void OutputReader::note_name(std::string_view name) {
  const std::string shown = printable(name, 60);
  if (names_seen_.size() < kMostNamesSeen && !is_listed(shown, names_seen_))
    names_seen_.push_back(shown);
}

}  // namespace assay
