#include "common/metrics/printed_forms.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "common/metrics/line_text.hpp"

namespace assay {
namespace {

// Checks whether all lines that have a logger's prefix name one split in it. A logger that is
// called `train` also prints the evaluations, so its name then says nothing.
bool has_one_logger(const Excerpt& excerpt) {
  std::set<Split> splits;
  for (const Line& line : excerpt.lines()) {
    const std::string_view logger = logger_of(line.text);
    if (!logger.empty()) splits.insert(split_of_name(logger));
    if (splits.size() > 1 || splits.contains(Split::Unstated)) return false;
  }
  return !splits.empty();
}

// Returns the nearest heading above the line that names a split or announces a best result, or else
// the nearest title. Lines of other values may lie in between.
Heading heading_above(const Excerpt& excerpt, std::size_t index, bool skips_logger) {
  const Line& own = excerpt.lines()[index];
  Heading title;
  for (std::size_t at = index; at-- > 0;) {
    const Line& line = excerpt.lines()[at];
    if (line.number < own.number - kReachOfHeading) break;
    const bool has_own_value =
        line.header.empty() && !line.values.empty() && !line.values[0].quantity.is_integer;
    const std::size_t from = skips_logger ? logger_of(line.text).size() : 0;
    Heading heading =
        has_own_value ? Heading() : read_heading(std::string_view(line.text).substr(from));
    // A best result ends with its block.
    for (std::size_t between = at + 1; heading.announces_best && between < index; ++between)
      heading.announces_best =
          line.block == own.block || !has_values(excerpt.lines()[between].text);
    if (heading.split != Split::Unstated || heading.announces_best) return heading;
    if (title.word.empty()) title.word = heading.word;
    if (!line.counters.empty() ||
        (line.has_value_of(excerpt.name()) && !line.values.front().bracketed))
      break;
  }
  return title;
}

// Returns a text that is equal for two values if their lines are worded alike.
std::string key_of_form(const Line& line, const Mention& mention, const Wording& wording,
                        const Heading& heading) {
  // A number in a remark is a label, as in `AP@[IoU=0.5]`, unless it may be the step.
  const bool has_labels = line.counters.empty() && !has_part_among(mention.remark, "after");
  // The total of a pass, or of a fraction such as `98/100`, tells two data sets apart.
  const std::string_view number =
      std::string_view(line.text).substr(mention.begin, mention.end - mention.begin);
  const std::string total =
      line.progress ? format_number(line.progress->total)
                    : std::string(number.substr(std::min(number.find('/'), number.size())));
  const bool takes_split = wording.kind.split == Split::Unstated || heading.announces_best;
  return fmt::format(
      "{} {} {} {} {} {} {} {} {} {} {} {}", preference_of(wording.kind),
      line.progress ? 0 : wording.place_in_line, wording.kind.ordinal,
      wording.label + wording.split_word,
      text_matching(mention.remark, has_labels ? Keeps::All : Keeps::None), line.header.empty(),
      mention.bracketed.has_value(), line.counters.empty() ? "" : line.counters[0].word, total,
      heading.split == Split::Unstated ? heading.word : "",
      takes_split && is_held_out(heading.split) ? static_cast<int>(heading.split) : 0,
      heading.announces_best);
}

}  // namespace

std::vector<PrintedSeries> group_by_form(const Excerpt& excerpt, const ReadingRule& stated) {
  std::vector<PrintedSeries> groups;
  std::map<std::string, std::size_t> by_form;
  std::map<std::string_view, double> counters;
  std::optional<BatchCount> progress;
  double epoch = 0;
  std::int64_t tick = 0;
  std::int64_t moves = 0;
  const bool skips_logger = has_one_logger(excerpt);
  std::map<std::int64_t, std::int64_t> guessed;
  if (!stated.is_exact) guessed = count_copies(excerpt.lines(), excerpt.name());
  LineCopies copies(excerpt.name());
  for (std::size_t index = 0; index < excerpt.lines().size(); ++index) {
    const Line& line = excerpt.lines()[index];
    const std::int64_t times =
        guessed.contains(line.number) ? guessed.at(line.number) : stated.copies;
    if (copies.is_copy(line, times)) continue;
    bool goes_back = false;
    for (const StepMention& counter : line.counters) {
      const auto [entry, is_new] = counters.try_emplace(counter.word, counter.value);
      goes_back = goes_back || (&counter == line.counters.data() && counter.value < entry->second);
      if (counter.is_epoch()) epoch = counter.value;
      moves += !is_new && entry->second != counter.value ? 1 : 0;
      tick += std::exchange(entry->second, counter.value) != counter.value || is_new ? 1 : 0;
    }
    std::vector<Wording> wordings = read_wording(line, excerpt.name(), skips_logger);
    if (wordings.empty()) continue;
    if (progress && line.progress && progress->total == line.progress->total &&
        progress->done != line.progress->done)
      ++tick, ++moves;
    progress = line.progress;
    const Heading heading = heading_above(excerpt, index, skips_logger);
    auto wording = wordings.begin();
    for (const Mention& mention : line.values) {
      if (mention.name != excerpt.name()) continue;
      Wording& own = *wording++;
      if (!selects(stated, line, mention)) continue;
      // A list may grow by one number in each step, so its last is a series of its own.
      if (char_at(line.text, mention.end - (mention.is_of_list ? 0 : 1)) == ']')
        own.kind.ordinal = -1;
      const std::string key = key_of_form(line, mention, own, heading);
      const bool is_full = groups.size() >= kMostPrintedSeries && !by_form.contains(key);
      const auto [entry, is_new] =
          by_form.try_emplace(is_full ? describe(own.kind) : key, groups.size());
      own.is_compound = own.is_compound || is_full;
      if (is_new) groups.push_back({std::move(own)});
      groups[entry->second].values.push_back(
          {&line, &mention, index, tick, epoch, entry->second, heading, goes_back, times});
    }
  }
  if (moves > 0) return groups;
  // If no counter moves, a new round begins whenever a group gets its next value.
  std::vector<std::pair<PrintedValue*, const PrintedSeries*>> all;
  for (PrintedSeries& group : groups) {
    for (PrintedValue& value : group.values) all.emplace_back(&value, &group);
  }
  std::ranges::sort(all, {}, [](const auto& entry) { return entry.first->place(); });
  std::set<const PrintedSeries*> in_round;
  std::int64_t rounds = 0;
  for (const auto& [value, group] : all) {
    if (!in_round.insert(group).second) in_round = {group}, ++rounds;
    value->tick += rounds;
  }
  return groups;
}

}  // namespace assay
