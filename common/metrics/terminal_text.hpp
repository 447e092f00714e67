#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <string_view>

namespace assay {

inline constexpr std::size_t kLongestLineBytes = 65536;

// One state of one line, as a terminal would show it.
struct Segment {
  enum class End {
    Newline,
    Redraw,    // A carriage return or a backspace has ended the segment.
    Overflow,  // The line is too long to hold, and continues in the next segment.
  };

  std::string_view text;
  End end = End::Newline;
  // Overflowing segments overlap, so that nothing is cut in two. Whatever starts in
  // [own_begin, own_end) belongs to this one.
  std::size_t own_begin = 0;
  std::size_t own_end = 0;
};

// Turns bytes into segments in bounded memory. It drops null bytes and escape sequences,
// and turns other control characters and no-break spaces into spaces.
class TerminalText {
 public:
  using Sink = std::function<void(const Segment&)>;

  explicit TerminalText(Sink sink) : sink_(std::move(sink)) {}

  void feed(std::string_view bytes);
  void finish();  // Ends an unfinished line.

 private:
  enum class Escape { None, Started, Sequence, Title };

  void append(std::string_view text);
  void take_byte(char c);
  bool take_escaped(char c);
  void emit(Segment::End end);
  void end_line(Segment::End end);

  Sink sink_;
  std::string line_;
  std::size_t own_begin_ = 0;
  bool changed_ = false;  // The line has changed since the last segment.
  Escape escape_ = Escape::None;
  std::size_t escape_size_ = 0;
};

// Returns the last `count` lines of `output` that are not blank, as a terminal would leave them.
std::string last_lines(std::string_view output, std::size_t count);

}  // namespace assay
