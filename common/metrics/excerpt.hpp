#pragma once

#include <deque>
#include <map>
#include <set>

#include "common/metrics/rule_reader.hpp"

namespace assay {

// Keeps the earlier lines that may be needed to interpret a value: the latest few, and the latest
// line for each form in which a counter is printed.
class Surroundings {
 public:
  // To save a copy, this leaves a line that is no longer needed in the place of `line`.
  void take(Line& line);
  // Returns the kept lines that follow line `number`, in order.
  std::vector<const Line*> lines_after(std::int64_t number) const;

 private:
  std::array<Line, kReachOfHeading> recent_;
  std::map<std::uint64_t, Line> by_form_;
};

// Keeps a bounded sample of the output, enough to propose a rule for one name and to try rules out.
class Excerpt {
 public:
  // The lines that the `after` and `until` of `given` name are kept, however far they are from a
  // value.
  explicit Excerpt(std::string name, const ReadingRule& given = {})
      : name_(std::move(name)), after_(given.after), until_(given.until) {}

  // Takes the next line, which `surroundings` must not have seen yet. Returns true if the line may
  // change the proposal.
  bool take(const Line& line, const Surroundings& surroundings);

  const std::string& name() const { return name_; }
  const std::deque<Line>& lines() const { return lines_; }
  bool has_values() const { return !counts_.empty(); }
  // Checks whether some of the name's values have been left out.
  bool is_thinned() const { return is_thinned_; }
  // Returns a reader of `rule` that has taken the lines, and is not finished.
  RuleReader replay(const ReadingRule& rule, bool quotes_lines) const;
  std::vector<Hit> apply(const ReadingRule& rule, bool succeeded = true,
                         bool quotes_lines = false) const;

 private:
  void keep_if_landmark(const Line& line, const Surroundings& surroundings);
  bool keep_counters(const Line& line, const Surroundings& surroundings);
  void append(const Line& line, const Surroundings& surroundings);
  bool keep(const Line& line, const Surroundings& surroundings, std::uint64_t shape);

  std::string name_;
  std::string after_;
  std::string until_;
  std::deque<Line> lines_;
  std::size_t bytes_ = 0;
  std::int64_t landmarks_ = 0;
  // Counts the lines of each shape, which is a hash of the letters before the value.
  std::map<std::uint64_t, std::int64_t> counts_;
  std::uint64_t last_shape_ = 0;
  // The forms of the counters that have appeared since the last value.
  std::set<std::uint64_t> counters_since_;
  std::optional<double> epoch_;
  std::int64_t epochs_ = 0;
  std::int64_t values_in_epoch_ = 0;
  bool is_thinned_ = false;
};

}  // namespace assay
