#include "common/metrics/output_scanner.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "common/metrics/series_advice.hpp"
#include "common/metrics/structured_line.hpp"

namespace assay {
namespace {

constexpr std::size_t kMostNamesSeen = 20;
constexpr std::size_t kMostSearchedBytes = 1 << 20;
constexpr std::size_t kMostAdvisedNames = 16;  // The objectives come first.
constexpr std::size_t kLongestKeptLine = 500;

}  // namespace

OutputScanner::Stream::Stream(OutputScanner& scanner, const Stream& other)
    : terminal([this, &scanner](const Segment& segment) { scanner.scan(*this, segment); }),
      lines(scanner.rules_, other.lines, scanner) {}

OutputScanner::OutputScanner(MetricsSpec spec, PointStream& points)
    : rules_(std::move(spec)), points_(points) {
  for (const std::string& name : rules_.spec.names) {
    if (missing_.size() < kMostAdvisedNames) missing_.try_emplace(name, name);
  }
}

void OutputScanner::feed(Channel channel, std::string_view bytes) {
  std::erase_if(missing_, [&](const auto& entry) { return points_.has(entry.first); });
  streams_.at(static_cast<std::size_t>(channel)).terminal.feed(bytes);
}

const std::string& OutputScanner::last_line(Channel channel) const {
  return streams_.at(static_cast<std::size_t>(channel)).last_line;
}

void OutputScanner::finish(bool succeeded) {
  has_succeeded_ = succeeded;
  for (Stream& stream : streams_) {
    stream.terminal.finish();
    stream.lines.release();
  }
  for (auto& [name, chooser] : choosers_) chooser.finish(succeeded);
  if (succeeded) take_bare_number();
}

void OutputScanner::take_bare_number() {
  const std::string& name = rules_.spec.bare_number;
  if (name.empty() || points_.has(name) || choosers_.contains(name)) return;
  const auto number = parse_float(last_line(Channel::Stdout));
  if (!number) return;
  Reading reading = streams_[0].lines.blank_reading();
  reading.name = name;
  reading.value = *number;
  points_.add(reading);
  const std::string advice = advice_on(name);
  points_.warn(
      "bare number",
      fmt::format(
          "'{0}' was never printed by name, so the bare number on the last line, {1}, was "
          "taken for it. To confirm that, set `metrics.patterns: {{{2}: '^(\\S+)$'}}`{3}{4}",
          name, last_line(Channel::Stdout), yaml_text(name), advice.empty() ? "" : ". ", advice));
}

void OutputScanner::scan(Stream& stream, const Segment& segment) {
  stream.lines.begin(segment);
  if (const std::string_view text = trim(segment.text); !text.empty()) {
    stream.last_line = text.substr(0, kLongestKeptLine);
    if (const auto json = structured_part(segment.text.substr(segment.own_begin))) {
      scan_structured(stream, *json, segment.end);
    } else {
      stream.lines.read(segment);
      if (!missing_.empty()) look_for_missing(text);
    }
  }
  stream.lines.end(segment);
}

void OutputScanner::scan_structured(const Stream& stream, std::string_view json, Segment::End end) {
  const auto line =
      to_structured(parse_printed_json(json).value_or(Value()), rules_.spec.step_keys());
  if (!line) {
    points_.warn("structured",
                 end == Segment::End::Overflow
                     ? fmt::format("an @assay line of over {} bytes was ignored", kLongestLineBytes)
                     : fmt::format("an @assay line that is not a JSON object with a finite step "
                                   "was ignored: {}",
                                   printable(json, 100)));
    return;
  }
  Reading reading = line->step ? Reading{.at = {.step = line->step}, .has_named_step = true}
                               : stream.lines.blank_reading();
  reading.source = Source::Structured;
  for (const auto& [name, value] : line->values) {
    note_name(name);
    reading.name = name;
    reading.value = value;
    points_.add(reading);
  }
}

void OutputScanner::look_for_missing(std::string_view line) {
  for (auto& [name, misses] : missing_) misses.consider(line);
  if (names_seen_.size() == kMostNamesSeen || searched_bytes_ > kMostSearchedBytes) return;
  searched_bytes_ += line.size();
  for (const Mention& mention : find_any_values(line)) note_name(mention.name);
}

bool OutputScanner::is_directed(const std::string& name) const {
  return rules_.spec.lines.contains(name) || rules_.spec.patterns.contains(name);
}

void OutputScanner::take(PrintedValue value) {
  const std::string& name = value.reading.name;
  auto chooser = choosers_.find(name);
  if (chooser == choosers_.end())
    chooser = choosers_.try_emplace(name, name, is_directed(name), points_).first;
  chooser->second.offer(std::move(value));
}

void OutputScanner::note_new_step() {
  for (auto& [name, chooser] : choosers_) chooser.release();
}

std::vector<SeriesNote> OutputScanner::notes() const {
  std::vector<SeriesNote> notes;
  for (const auto& [name, chooser] : choosers_) {
    if (chooser.chosen() != nullptr && points_.source_of(name) == Source::Text)
      notes.push_back(note_on(chooser, points_.step_word_of(name), has_succeeded_));
  }
  return notes;
}

std::string OutputScanner::advice_on(const std::string& name) const {
  if (const auto chooser = choosers_.find(name); chooser != choosers_.end())
    return explain_unchosen(chooser->second);
  const auto misses = missing_.find(name);
  return misses == missing_.end() ? "" : misses->second.advice(is_directed(name));
}

void OutputScanner::note_name(std::string_view name) {
  const std::string shown = printable(name, 60);
  if (names_seen_.size() < kMostNamesSeen && !is_listed(shown, names_seen_)) {
    names_seen_.push_back(shown);
  }
}

}  // namespace assay
