#pragma once

#include "common/metrics/point_stream.hpp"
#include "common/metrics/series_advice.hpp"

namespace assay {

// Reads one declared name from printed lines. It applies the study's pinned rule if there is one.
// Otherwise it proposes a rule from the output so far, and sends the points again whenever that
// rule changes.
class PrintedMetric {
 public:
  // `points` must outlive this object.
  PrintedMetric(const std::string& name, PointStream& points);

  // Returns the name that labels the values in the output. It differs from the metric's name if the
  // rule names a column.
  const std::string& printed_name() const { return excerpt_.name(); }
  // Returns the pinned rule, or else what the user has stated.
  const ReadingRule& given() const { return pinned_ != nullptr ? pinned_->rule : stated_; }
  const ReadingRule& rule() const { return reader_ ? reader_->rule() : given(); }

  // Takes the next line, which `surroundings` must not have seen yet.
  void take(const Line& line, const Surroundings& surroundings);
  void finish(bool succeeded);

  // Call the next three methods only after finish(). There is no proposal if the rule is pinned.
  const std::optional<SeriesChoice>& proposal() const { return proposal_; }
  std::optional<Doubt> doubt() const;
  SeriesAdviser adviser() const { return {excerpt_, name_, stated_, has_succeeded_}; }

 private:
  std::vector<PrintedSeries> revise(bool is_whole);
  void send(std::vector<Hit> hits);

  std::string name_;
  PointStream& points_;
  const SeriesChoice* pinned_;
  ReadingRule stated_;
  Excerpt excerpt_;
  std::optional<RuleReader> reader_;
  SeriesKind kind_;
  bool starts_series_ = false;  // The next point replaces all that have been sent.
  bool has_succeeded_ = false;
  UnreadLines unread_;
  std::optional<SeriesChoice> proposal_;
};

}  // namespace assay
