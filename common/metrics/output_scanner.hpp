#pragma once

#include <array>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "common/metrics/near_misses.hpp"
#include "common/metrics/printed_stream.hpp"

namespace assay {

enum class Channel { Stdout, Stderr };

// Finds metrics in what one attempt prints, in bounded memory and however the bytes are split.
class OutputScanner : private PrintedStream::Listener {
 public:
  // Readings go to `points`, which must outlive the scanner.
  OutputScanner(MetricsSpec spec, PointStream& points);
  OutputScanner(const OutputScanner&) = delete;
  OutputScanner& operator=(const OutputScanner&) = delete;

  void feed(Channel channel, std::string_view bytes);

  // Releases what is still held. A bare last number counts only if the program `succeeded`.
  void finish(bool succeeded);

  // By name, for those that have been printed.
  const std::map<std::string, SeriesChooser>& choosers() const { return choosers_; }
  // For each declared name that is read from printed text.
  std::vector<SeriesNote> notes() const;
  // Why the name has no points, and what would read it. Empty if nothing came close.
  std::string advice_on(const std::string& name) const;

  // Names printed beside a number while some declared metric had not appeared.
  const Strings& names_seen() const { return names_seen_; }
  void note_name(std::string_view name);
  const std::string& last_line(Channel channel) const;

 private:
  struct Stream {
    Stream(OutputScanner& scanner, const Stream& other);

    TerminalText terminal;
    PrintedStream lines;
    std::string last_line;
  };

  void take(PrintedValue value) override;
  void note_new_step() override;

  void scan(Stream& stream, const Segment& segment);
  void scan_structured(const Stream& stream, std::string_view json, Segment::End end);
  void look_for_missing(std::string_view line);
  void take_bare_number();
  bool is_directed(const std::string& name) const;

  PrintedRules rules_;
  PointStream& points_;
  std::array<Stream, 2> streams_{{{*this, streams_[1]}, {*this, streams_[0]}}};
  std::map<std::string, SeriesChooser> choosers_;
  std::map<std::string, NearMisses> missing_;
  Strings names_seen_;
  std::size_t searched_bytes_ = 0;  // For `names_seen_`.
  bool has_succeeded_ = false;
};

}  // namespace assay
