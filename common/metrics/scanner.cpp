#include "common/metrics/scanner.hpp"

#include <algorithm>

#include "common/metrics/line_text.hpp"

namespace assay {
namespace {

// Returns where a progress bar ends in the line. A bar ends without a newline, so the next output
// may follow it on the same line.
std::size_t end_of_bar(std::string_view line) {
  const std::size_t sign = line.find("%|");
  const std::size_t clock = sign == std::string_view::npos ? sign : line.find('<', sign);
  const std::size_t close = clock == std::string_view::npos ? clock : line.find(']', clock);
  const bool is_last = close == std::string_view::npos || trim(line.substr(close + 1)).empty() ||
                       is_one_of(line[close + 1], ",]");
  return is_last ? line.size() : close + 1;
}

// Returns where each later record begins, in a line such as `[1] loss 0.5 [2] loss 0.4`. A record
// repeats the text from a counter, or from a number in brackets, to the first name.
std::vector<std::size_t> later_records(const Line& line, const Segment& segment) {
  if (line.values.size() < 2 || !line.header.empty()) return {};
  const std::string_view text = line.text;
  const Mention& first = line.values[0];
  std::vector<std::size_t> openings;
  for (const StepMention& counter : line.counters) openings.push_back(counter.position);
  const std::size_t bracket = text.rfind('[', first.position);
  if (bracket < text.size() && length_of_number(text, text.find_first_not_of(' ', bracket + 1)) > 0)
    openings.push_back(bracket);
  std::vector<std::size_t> starts;
  for (const std::size_t begin : openings) {
    if (begin >= first.position || !starts.empty()) continue;
    const std::string opening = text_matching(text.substr(begin, first.name_end - begin));
    for (auto match = find_text(text, opening, first.end); match;
         match = find_text(text, opening, match->end))
      starts.push_back(match->begin);
    // A later part of an overlong line begins with records that have been read already.
    if (!starts.empty() && segment.own_begin > 0 && begin > 0) starts.insert(starts.begin(), begin);
  }
  return starts;
}

// Returns a part of the segment as a line of its own.
Segment part_of(const Segment& segment, std::size_t begin, std::size_t end) {
  return {segment.text.substr(begin, end - begin),
          end == segment.text.size() ? segment.end : Segment::End::Newline,
          std::clamp(segment.own_begin, begin, end) - begin,
          std::clamp(segment.own_end, begin, end) - begin};
}

}  // namespace

Scanner::Stream::Stream(Scanner& scanner, Channel channel)
    : terminal([this, &scanner, channel](const Segment& segment) {
        scanner.take(*this, channel, segment);
      }),
      parser(scanner.wanted_) {}

Scanner::Scanner(Wanted wanted, Sink sink, Filter filter)
    : wanted_(std::move(wanted)), sink_(std::move(sink)), filter_(std::move(filter)) {}

void Scanner::feed(Channel channel, std::string_view bytes) {
  streams_.at(static_cast<std::size_t>(channel)).terminal.feed(bytes);
}

void Scanner::finish() {
  for (Stream& stream : streams_) stream.terminal.finish();
}

void Scanner::take(Stream& stream, Channel channel, const Segment& segment) {
  const auto is_telling = [](char c) { return is_letter(c) || is_digit(c); };
  if (const std::size_t size = end_of_bar(segment.text);
      size < segment.text.size() && segment.own_begin == 0 && segment.own_end > size) {
    Segment first = part_of(segment, 0, size);
    Segment second = part_of(segment, size, segment.text.size());
    // Stdout may be written late, so what follows a bar that is still empty is of the epoch before.
    if (contains(first.text, " 0%|")) std::swap(first, second), std::swap(first.end, second.end);
    take(stream, channel, first);
    return take(stream, channel, second);
  }
  // A separator tells nothing, even behind a logger's prefix.
  const bool is_rule = segment.text.ends_with("---") || segment.text.ends_with("===");
  if (std::ranges::any_of(is_rule ? message_of(segment.text) : segment.text, is_telling) &&
      !(filter_ && filter_(channel, segment))) {
    fresh_.channel = channel;
    // A carriage return right before a newline, as in a file from Windows, redraws nothing.
    fresh_.is_redrawn = stream.draws > 0;
    stream.parser.parse(segment, fresh_);
    if (const auto starts =
            stream.draws == 0 ? later_records(fresh_, segment) : std::vector<std::size_t>();
        !starts.empty()) {
      std::size_t begin = 0;
      for (const std::size_t end : starts)
        take(stream, channel, part_of(segment, std::exchange(begin, end), end));
      return take(stream, channel, part_of(segment, begin, segment.text.size()));
    }
    // Most lines are drawn once, and need not be held.
    if (segment.end != Segment::End::Redraw && stream.draws == 0) return release(fresh_);
    redraw(stream);
  }
  if (segment.end == Segment::End::Redraw) return void(++stream.draws);
  if (stream.held.text.empty()) ++blocks_;
  release(stream.held);
  stream.draws = 0;
}

// A new state of a line replaces the held one. The held state is released first if the counters
// have moved, or if the new state lacks one of its values.
void Scanner::redraw(Stream& stream) {
  Line& held = stream.held;
  if (auto late =
          fresh_.is_redrawn && !fresh_.counters.empty() ? stream.bar.take(fresh_) : std::nullopt) {
    if (!is_at_same_steps(held, *late)) release(held);
    held = std::move(*late);
  }
  // A bar that names no counter may itself count the epochs, so each of its values may be a point.
  const bool may_count = fresh_.counters.empty() && contains(fresh_.text, "%|");
  const auto is_lost = [&](const Mention& old) {
    return std::ranges::none_of(fresh_.values, [&](const Mention& now) {
      return now.name == old.name && (!may_count || now.quantity.value == old.quantity.value);
    });
  };
  if (!is_at_same_steps(held, fresh_) || std::ranges::any_of(held.values, is_lost)) release(held);
  swap(held, fresh_);
}

void Scanner::release(Line& line) {
  if (line.text.empty()) return;
  line.number = ++lines_;
  line.block = blocks_;
  sink_(line);
  line.text.clear();
  line.values.clear();
  line.counters.clear();
}

}  // namespace assay
