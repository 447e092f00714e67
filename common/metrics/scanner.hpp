#pragma once

#include <array>
#include <functional>
#include <string>
#include <vector>

#include "common/metrics/line_parser.hpp"
#include "common/metrics/progress_bar.hpp"

// The first stage of reading. It turns bytes into lines with their labelled numbers, by syntax.
namespace assay {

class Scanner {
 public:
  // A line refers to the scanner's names. The sink may take its contents.
  using Sink = std::function<void(Line&)>;
  // A filter sees each state of each line first, and returns true to hide it from the scanner.
  using Filter = std::function<bool(Channel, const Segment&)>;

  Scanner(Wanted wanted, Sink sink, Filter filter = {});
  Scanner(const Scanner&) = delete;
  Scanner& operator=(const Scanner&) = delete;

  // How the bytes of a channel are split makes no difference.
  void feed(Channel channel, std::string_view bytes);
  void finish();

 private:
  struct Stream {
    Stream(Scanner& scanner, Channel channel);

    TerminalText terminal;
    LineParser parser;
    Line held;  // This state of the open line may yet be redrawn.
    ProgressBar bar;
    int draws = 0;  // How many states the open line has had.
  };

  void take(Stream& stream, Channel channel, const Segment& segment);
  void redraw(Stream& stream);
  void release(Line& line);

  Wanted wanted_;
  Sink sink_;
  Filter filter_;
  std::array<Stream, 2> streams_{{{*this, Channel::Stdout}, {*this, Channel::Stderr}}};
  Line fresh_;
  std::int64_t lines_ = 0;
  std::int64_t blocks_ = 0;
};

}  // namespace assay
