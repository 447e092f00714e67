#pragma once

#include "common/metrics/proposal.hpp"
#include "common/model/records.hpp"

// What the user is told about the series of a printed name.
namespace assay {

// The lines that have the name, the rule's text and a digit, but no value that could be read.
struct UnreadLines {
  std::int64_t count = 0;
  bool includes_last = false;  // No line with a value has followed them.
};

struct SeriesAdviser {
  const Excerpt& excerpt;
  std::string metric;
  ReadingRule stated;
  bool is_whole = true;
  // The results of series_of(). Settings that select the same values share one.
  mutable std::map<std::vector<bool>, std::vector<PrintedSeries>> found;

  const std::vector<PrintedSeries>& series_of(const ReadingRule& setting) const;
  // Returns the rule that a study with `setting` would arrive at, if it finds any value.
  std::optional<ReadingRule> rule_of(ReadingRule setting) const;
  // Returns the shortest setting that has been found to read what `rule` reads.
  ReadingRule shortest_setting(ReadingRule rule) const;
  ReadingRule rule_for(const PrintedSeries& series) const;
  // Returns the setting that reads just `series`, for a message.
  std::string setting_for(const PrintedSeries& series) const;
  // Explains why the first of `series`, which `rule` is to read, may not be the one that the user
  // means. Returns empty text if there is no doubt.
  std::string doubt_about(const std::vector<PrintedSeries>& series, const ReadingRule& rule) const;
  // Returns a doubt if this output alone would have led to other values than the study's `rule`
  // reads.
  std::optional<Doubt> rival_of(const ReadingRule& rule) const;
  // Returns a doubt if the values that `rule` reads look odd, whatever their lines say.
  std::optional<Doubt> oddity_of(const ReadingRule& rule, UnreadLines unread) const;
};

}  // namespace assay
