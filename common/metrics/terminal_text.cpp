#include "common/metrics/terminal_text.hpp"

#include <algorithm>
#include <array>
#include <deque>
#include <utility>

#include "common/base/text.hpp"

namespace assay {
namespace {

constexpr char kEscape = '\x1b';
constexpr std::size_t kOverlapBytes = 1024;
// A stray escape in binary output must not swallow what follows.
constexpr std::size_t kLongestEscape = 256;

// Two no-break spaces, and the byte order mark of a saved log.
constexpr std::array<std::string_view, 3> kWideSpaces{"\xc2\xa0", "\xe2\x80\xaf", "\xef\xbb\xbf"};

// Checks whether the byte is a control character, or may end one of kWideSpaces.
constexpr bool needs_care(char c) { return is_control(c) || is_one_of(c, "\xa0\xaf\xbf"); }

std::size_t length_of_plain_text(std::string_view bytes) {
  // A loop of fixed length with no exit becomes a few vector instructions.
  constexpr std::size_t kBlock = 16;
  std::size_t size = 0;
  for (; size + kBlock <= bytes.size(); size += kBlock) {
    unsigned char found = 0;
    for (std::size_t at = 0; at < kBlock; ++at) found |= needs_care(bytes[size + at]) ? 1 : 0;
    if (found != 0) break;
  }
  while (size < bytes.size() && !needs_care(bytes[size])) ++size;
  return size;
}

}  // namespace

void TerminalText::feed(std::string_view bytes) {
  while (!bytes.empty()) {
    if (escape_ != Escape::None) {
      if (take_escaped(bytes[0])) bytes.remove_prefix(1);
      continue;
    }
    const std::string_view text = bytes.substr(0, length_of_plain_text(bytes));
    bytes.remove_prefix(text.size());
    // Most lines come whole, and need no copy.
    if (line_.empty() && bytes.starts_with('\n') && text.size() < kLongestLineBytes) {
      sink_({text, Segment::End::Newline, 0, text.size()});
    } else {
      append(text);
      if (bytes.empty()) break;
      take_byte(bytes[0]);
    }
    bytes.remove_prefix(1);
  }
}

void TerminalText::finish() { end_line(Segment::End::Newline); }

void TerminalText::append(std::string_view text) {
  while (!text.empty()) {
    const std::string_view part = text.substr(0, kLongestLineBytes - line_.size());
    line_ += part;
    changed_ = true;
    text.remove_prefix(part.size());
    if (line_.size() < kLongestLineBytes) break;
    emit(Segment::End::Overflow);
    line_.erase(0, line_.size() - 2 * kOverlapBytes);
    own_begin_ = kOverlapBytes;
    changed_ = true;
  }
}

void TerminalText::take_byte(char c) {
  if (c == '\n') {
    end_line(Segment::End::Newline);
  } else if (c == '\r') {
    end_line(Segment::End::Redraw);
  } else if (c == '\b') {
    if (changed_) emit(Segment::End::Redraw);
    if (line_.size() > own_begin_) line_.pop_back();
  } else if (c == kEscape) {
    escape_ = Escape::Started;
    escape_size_ = 0;
  } else if (!is_ascii(c)) {
    append({&c, 1});
    for (const std::string_view space : kWideSpaces) {
      if (line_.ends_with(space)) std::fill(line_.end() - std::ssize(space), line_.end(), ' ');
    }
  } else if (c != '\0') {
    append(c == '\t' ? "\t" : " ");
  }
}

// Consumes one byte of an escape sequence. Returns false if `c` turns out not to belong to it.
bool TerminalText::take_escaped(char c) {
  const Escape state = std::exchange(escape_, Escape::None);
  if (is_control(c) || ++escape_size_ > kLongestEscape) return c == '\a';
  if (state == Escape::Started) {
    if (c == '[' || c == '(') escape_ = Escape::Sequence;
    if (c == ']') escape_ = Escape::Title;
    return is_one_of(c, "[(]\\78=>");
  }
  if (state == Escape::Title || (c >= ' ' && c <= '?')) {
    escape_ = state;
  } else if (c == 'A' || c == 'F' || c == 'G') {
    // These sequences move the cursor up, or back along the line.
    end_line(Segment::End::Redraw);
  }
  return true;
}

void TerminalText::emit(Segment::End end) {
  // Text that backspaces left over has already been sent as part of an earlier state.
  const std::string_view text = changed_ ? std::string_view(line_) : std::string_view();
  const std::size_t own_end = text.size() - (end == Segment::End::Overflow ? kOverlapBytes : 0);
  sink_({text, end, std::min(own_begin_, own_end), own_end});
  changed_ = false;
}

void TerminalText::end_line(Segment::End end) {
  emit(end);
  line_.clear();
  own_begin_ = 0;
}

std::string last_lines(std::string_view output, std::size_t count) {
  std::deque<std::string> lines;
  std::string shown;
  TerminalText terminal([&](const Segment& segment) {
    if (!trim(segment.text).empty()) shown = printable(segment.text, 300);
    if (segment.end != Segment::End::Newline || shown.empty()) return;
    lines.push_back(std::exchange(shown, {}));
    if (lines.size() > count) lines.pop_front();
  });
  terminal.feed(output);
  terminal.finish();
  return join(Strings(lines.begin(), lines.end()), "\n");
}

}  // namespace assay
