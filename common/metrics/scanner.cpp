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

// Returns where the line repeats its text from `begin` to its first name, with the counters in
// [begin, end) further on. Another split's or the best epoch's counters are no further.
std::vector<std::size_t> repeats_of(const Line& line, std::size_t begin, std::size_t end) {
  const std::string_view text = line.text;
  const std::string opening = text_matching(text.substr(begin, line.values[0].name_end - begin));
  std::string last(text.substr(begin, end - begin));
  const std::string counters = text_matching(last);
  std::vector<std::size_t> starts;
  for (auto match = find_text(text, opening, line.values[0].end); match;
       match = find_text(text, opening, match->end)) {
    const TextMatch own = find_text(text, counters, match->begin).value_or(*match);
    std::string next(text.substr(own.begin, own.end - own.begin));
    if (!NaturalOrder()(last, next)) continue;
    starts.push_back(match->begin);
    last = std::move(next);
  }
  return starts;
}

// Returns where each later record begins, in a line such as `[1] loss 0.5 [2] loss 0.4`. A record
// opens with a counter, or with a number in brackets.
std::vector<std::size_t> later_records(const Line& line, const Segment& segment) {
  if (line.values.size() < 2 || !line.header.empty()) return {};
  const std::size_t first = line.values[0].position;
  std::vector<std::size_t> openings;
  std::size_t end = 0;
  for (const StepMention& counter : line.counters) {
    if (counter.end > first) break;
    openings.push_back(counter.position);
    end = counter.end;
  }
  if (const std::size_t bracket = line.text.rfind('[', first);
      openings.empty() && bracket < first) {
    openings.push_back(bracket);
    end = std::min(line.text.find_first_not_of(" 0123456789", bracket + 1), first);
  }
  for (const std::size_t begin : openings) {
    std::vector<std::size_t> starts = repeats_of(line, begin, end);
    if (starts.empty()) continue;
    // A later part of an overlong line begins with records that have been read already.
    if (segment.own_begin > 0 && begin > 0) starts.insert(starts.begin(), begin);
    return starts;
  }
  return {};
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
    // A line that grows as it is redrawn would give its first records again and again.
    const bool is_passing = stream.draws > 0 && segment.end == Segment::End::Redraw;
    if (const auto starts =
            is_passing ? std::vector<std::size_t>() : later_records(fresh_, segment);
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
