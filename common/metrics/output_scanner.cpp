#include "common/metrics/output_scanner.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "common/metrics/structured_line.hpp"

namespace assay {
namespace {

constexpr std::size_t kMostNamesSeen = 20;
constexpr std::size_t kLongestKeptLine = 500;

bool owns(const Segment& segment, std::size_t position) {
  return position >= segment.own_begin && position < segment.own_end;
}

std::vector<Mention> owned(const Segment& segment, std::vector<Mention> mentions) {
  std::erase_if(mentions, [&](const Mention& mention) { return !owns(segment, mention.position); });
  return mentions;
}

}  // namespace

OutputScanner::Stream::Stream(OutputScanner& scanner)
    : terminal([this, &scanner](const Segment& segment) { scanner.scan(*this, segment); }) {}

OutputScanner::OutputScanner(MetricsSpec spec, PointStream& points)
    : spec_(std::move(spec)), points_(points) {
  for (const auto& [name, text] : spec_.patterns) patterns_.emplace_back(name, Pattern(text));
  for (const std::string& name : spec_.names) {
    if (!spec_.patterns.contains(name)) plain_names_.push_back(name);
  }
}

void OutputScanner::feed(Channel channel, std::string_view bytes) {
  streams_.at(static_cast<std::size_t>(channel)).terminal.feed(bytes);
}

const std::string& OutputScanner::last_line(Channel channel) const {
  return streams_.at(static_cast<std::size_t>(channel)).last_line;
}

void OutputScanner::finish(bool succeeded) {
  for (Stream& stream : streams_) {
    stream.terminal.finish();
    release(stream);
  }
  if (!succeeded || spec_.bare_number.empty() || points_.has(spec_.bare_number)) return;
  if (const auto number = parse_float(last_line(Channel::Stdout))) {
    points_.add({spec_.bare_number, *number, step_of(streams_[0])});
  }
}

void OutputScanner::scan(Stream& stream, const Segment& segment) {
  const std::string_view text = trim(segment.text);
  stream.has_nested_bars = stream.has_nested_bars || segment.moved_up;
  // Under nested bars a newline only moves to the next bar, and the cursor will be back. Only a
  // line of ordinary text then shows that the bars above it are done.
  const bool is_ordinary =
      segment.end == Segment::End::Newline && !stream.line_was_redrawn && !text.empty();
  if (is_ordinary) release(stream);

  if (!text.empty()) {
    stream.last_line = text.substr(0, kLongestKeptLine);
    if (const auto json = structured_part(segment.text.substr(segment.own_begin))) {
      scan_structured(stream, *json, segment.end);
    } else {
      scan_text(stream, segment);
    }
  }

  if (segment.end == Segment::End::Newline && (is_ordinary || !stream.has_nested_bars))
    release(stream);
  if (segment.end != Segment::End::Overflow)
    stream.line_was_redrawn = segment.end == Segment::End::Redraw;
}

void OutputScanner::scan_structured(const Stream& stream, std::string_view json, Segment::End end) {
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
  const Step step = line->step ? Step{StepKind::Named, *line->step} : step_of(stream);
  for (const auto& [name, value] : line->values) {
    note_name(name);
    points_.add({name, value, step, Source::Structured});
  }
}

void OutputScanner::scan_text(Stream& stream, const Segment& segment) {
  StepKind kind = StepKind::Named;
  const std::vector<Mention> steps = steps_in(stream, segment, kind);
  auto step = steps.begin();
  const std::vector<Mention> values = owned(segment, find_values(segment.text, plain_names_));
  if (step != steps.end()) {
    const Step first{kind, step->value};
    const bool follows_a_step = stream.step && stream.step->kind == kind && stream.step != first;
    if (follows_a_step && segment.end == Segment::End::Redraw && shows_empty_bar(segment.text)) {
      credit_ending_step(stream, values);
    }
    move_to(stream, first);
  }

  // A line's first step holds for all of it, unless the line is a row of step-and-value records.
  std::size_t last_value_position = 0;
  for (const Mention& mention : values) {
    while (step != steps.end() && step + 1 != steps.end() && step->position < last_value_position &&
           (step + 1)->position < mention.position) {
      move_to(stream, {kind, (++step)->value});
    }
    hold(stream, {std::string(mention.name), mention.value, step_of(stream)});
    const Shown fresh{mention.value, true};
    Shown& shown = stream.shown.try_emplace(std::string(mention.name), fresh).first->second;
    if (shown.value != mention.value) shown = fresh;
    last_value_position = mention.position;
  }

  for (const auto& [name, pattern] : patterns_) {
    const auto match = pattern.find(segment.text, segment.own_begin);
    if (!match || !owns(segment, match->position)) continue;
    hold(stream,
         {name, match->value, match->step ? Step{StepKind::Named, *match->step} : step_of(stream)});
  }

  const auto has_appeared = [&](const std::string& name) { return points_.has(name); };
  if (names_seen_.size() < kMostNamesSeen && !std::ranges::all_of(spec_.names, has_appeared)) {
    for (const Mention& mention : find_any_values(segment.text)) note_name(mention.name);
  }
}

// A bar that refreshes on a timer may first show a step's result once it has been emptied for the
// next. No work has been done there yet, so the value belongs to the step that had none of its own.
void OutputScanner::credit_ending_step(Stream& stream, const std::vector<Mention>& values) {
  for (const Mention& mention : values) {
    Shown& shown = stream.shown[std::string(mention.name)];
    if (shown.is_fresh) continue;
    shown.value = mention.value;
    hold(stream, {std::string(mention.name), mention.value, step_of(stream)});
  }
}

std::vector<Mention> OutputScanner::steps_in(const Stream& stream, const Segment& segment,
                                             StepKind& kind) const {
  if (!spec_.step.empty()) return owned(segment, find_steps(segment.text, spec_.step));
  kind = StepKind::Epoch;
  auto epochs = owned(segment, find_steps(segment.text, "epoch"));
  if (!epochs.empty() || step_of(stream).kind == StepKind::Epoch) return epochs;
  kind = StepKind::Step;
  return owned(segment, find_steps(segment.text, "step"));
}

// The order between the two streams is uncertain, so each goes by its own steps if it has any.
Step OutputScanner::step_of(const Stream& stream) const {
  const Stream& other = &stream == streams_.data() ? streams_[1] : streams_[0];
  return stream.step.value_or(other.step.value_or(Step{}));
}

void OutputScanner::move_to(Stream& stream, Step step) {
  if (stream.step == step) return;
  release(stream);
  for (auto& [name, shown] : stream.shown) shown.is_fresh = false;
  stream.step = step;
}

void OutputScanner::hold(Stream& stream, Reading reading) {
  const auto earlier = std::ranges::find(stream.held, reading.name, &Reading::name);
  if (earlier == stream.held.end()) {
    stream.held.push_back(std::move(reading));
    return;
  }
  if (earlier->step != reading.step) points_.add(*earlier);
  *earlier = std::move(reading);
}

void OutputScanner::release(Stream& stream) {
  for (const Reading& reading : stream.held) points_.add(reading);
  stream.held.clear();
}

void OutputScanner::note_name(std::string_view name) {
  const std::string shown = printable(name, 60);
  if (names_seen_.size() < kMostNamesSeen && !is_listed(shown, names_seen_)) {
    names_seen_.push_back(shown);
  }
}

}  // namespace assay
