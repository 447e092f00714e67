#pragma once

#include <deque>

#include "common/metrics/near_misses.hpp"
#include "common/metrics/printed_metric.hpp"

namespace assay {

// Finds metrics in what one attempt prints, in bounded memory and however the bytes are split.
class OutputReader {
 public:
  // The reader looks for the metrics that `points` declares, and sends their readings there.
  // `points` must outlive the reader.
  explicit OutputReader(PointStream& points);

  void feed(Channel channel, std::string_view bytes);
  // Releases what is still held. A bare last number counts only if the program `succeeded`.
  void finish(bool succeeded);

  const std::deque<PrintedMetric>& metrics() const { return metrics_; }
  // Call proposals(), doubts() and advice_on() only after finish().
  std::vector<SeriesChoice> proposals() const;
  std::vector<Doubt> doubts() const;  // Returns the doubts about the objectives.
  // Explains why `name` has no points, and which setting would read it. Returns empty text if no
  // line came close.
  std::string advice_on(const std::string& name) const;

  // Returns the names that were printed beside a number while some declared metric had not
  // appeared.
  const Strings& names_seen() const { return names_seen_; }
  void note_name(std::string_view name);
  const std::string& last_line(Channel channel) const;

 private:
  Wanted make_metrics();
  bool filter(Channel channel, const Segment& segment);
  void take(Line& line);
  void take_structured(std::string_view json, Segment::End end);
  void take_bare_number();

  PointStream& points_;
  const MetricsSpec& spec_ = points_.metrics();
  std::deque<PrintedMetric> metrics_;  // The metrics, in the order of the spec's names.
  Scanner scanner_;
  Surroundings surroundings_;
  Position position_;  // The position for a structured line that has no step of its own.
  std::array<std::string, 2> last_lines_;
  std::map<std::string, NearMisses> missing_;
  Strings names_seen_;
  std::size_t searched_bytes_ = 0;  // How much output has been searched for `names_seen_`.
};

}  // namespace assay
