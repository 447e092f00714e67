// Chooses the counter that measures a series: the coarsest that gives each point its own step.
#include <algorithm>
#include <boost/algorithm/string/predicate.hpp>
#include <map>
#include <set>

#include "common/metrics/line_text.hpp"
#include "common/metrics/position.hpp"
#include "common/metrics/proposal.hpp"

namespace assay {
namespace {

// Until its number changes, one of these words more likely gives a setting than a position.
constexpr std::string_view kWordsOfSettings =
    "epochs steps iters iterations updates episodes batch";

struct CounterCandidate {
  std::string text;
  const KnownWord* known = nullptr;
  bool follows = false;
  // The number opens the series' own lines, as in `[50]`. Any other number that has no known word
  // is a counter only if it rises in even steps.
  bool opens_line = false;
  bool is_first_number = false;  // No other number precedes it on the series' own lines.

  bool is_epoch() const { return known != nullptr && known->sense == Sense::Epoch; }
};

// How well a counter measures a series, from the worst to the best.
enum class StepFit { None, SharedStep, StepsAnew, SharedEpoch, EpochsAnew, Nearly, Own };

// Returns a rule text for the number at `at`. The text begins at the word before `start`, or at the
// start of the line.
std::string text_for_number(std::string_view line, std::size_t start, std::size_t at) {
  while (start > 0 && !is_letter(line[start - 1]) && is_ascii(line[start - 1])) --start;
  while (start > 0 && is_in_token(line[start - 1])) --start;
  const std::size_t end = at + length_of_number(line, at);
  const char next = char_at(line, end);
  return (start == 0 ? "^" : "") + text_matching(trim(line.substr(start, end - start))) +
         (is_one_of(next, "/]:,)") ? std::string{next} : "");
}

// Checks whether the counter is printed after the values that it belongs to.
bool comes_after(const Excerpt& excerpt, const PrintedSeries& series, const StepMention& counter,
                 bool is_whole) {
  const auto has_it = [&](const Line& line) {
    return std::ranges::count(line.counters, counter.word, &StepMention::word) > 0;
  };
  const auto& lines = excerpt.lines();
  const PrintedValue& value = series.values[(series.values.size() - 1) / 2];
  const auto own = lines.begin() + static_cast<std::ptrdiff_t>(value.index);
  const auto next = std::find_if(own, lines.end(), has_it);
  const auto before = std::find_if(std::reverse_iterator(own), lines.rend(), has_it);
  if (next == own || next == lines.end()) return false;
  const bool is_in_block =
      next->block == own->block && (before == lines.rend() || before->block != own->block);
  if (own->header.empty() && is_drawn_row(own->text)) return is_in_block;
  const auto last = lines.begin() + static_cast<std::ptrdiff_t>(series.values.back().index);
  const bool comes_last = std::any_of(last, lines.end(), has_it);
  const Line& first = *std::ranges::find_if(lines, has_it);
  const bool comes_first = first.number < series.values[0].line->number;
  // A loop that counts from 0 and evaluates first prints each step after that step's evaluation.
  if (!comes_first && !counter.is_epoch() && first.counters[0].word == counter.word &&
      first.counters[0].value == 0 && series.values.size() > 1 &&
      first.number < series.values[1].line->number)
    return true;
  // A counter that advances between two values gives no sign of which value it belongs to.
  const auto after = std::find_if(next + 1, lines.end(), has_it);
  const std::size_t following = (series.values.size() + 1) / 2;
  if (after != lines.end() && following < series.values.size() &&
      after->number < series.values[following].line->number &&
      after->counters[0].value != next->counters[0].value)
    return false;
  if (!comes_first && has_part_among(next->text, "done finished end ended completed")) return true;
  if (is_whole && series.values.size() > 1)
    return comes_last && (!comes_first || (is_in_block && !counter.is_epoch()));
  return !comes_first && is_in_block && !counter.is_epoch();
}

std::vector<CounterCandidate> find_counters(const Excerpt& excerpt, const PrintedSeries& series,
                                            bool is_whole) {
  constexpr std::size_t kMostCandidates = 40;
  std::vector<CounterCandidate> all;
  const auto add = [&](CounterCandidate candidate) {
    const bool is_new = std::ranges::none_of(all, [&](const CounterCandidate& other) {
      return other.text == candidate.text && other.follows == candidate.follows;
    });
    if (is_new && all.size() < kMostCandidates && candidate.text == printable(candidate.text, 60))
      all.push_back(std::move(candidate));
  };
  // A word may count several things, which the text around it then tells apart.
  std::map<std::string_view, bool> follows_by_word;
  const std::size_t middle = series.middle().index;
  for (std::size_t index = 0; index < excerpt.lines().size(); ++index) {
    const Line& line = excerpt.lines()[index];
    for (const StepMention& counter : line.counters) {
      if (counter.known == nullptr) continue;
      const auto [entry, is_new] = follows_by_word.try_emplace(counter.word);
      bool& follows = entry->second;
      if (is_new && find_counter_word(counter.word) != nullptr) {
        follows = comes_after(excerpt, series, counter, is_whole);
        add({std::string(counter.word), counter.known, follows});
      }
      if (!line.header.empty() || (!is_new && (index > middle || index + 30 < middle))) continue;
      for (const std::size_t start : {counter.position + 1, counter.position}) {
        const std::string text = text_for_number(line.text, start, counter.begin);
        add({text, counter.known, follows});
        add({text, counter.known});
      }
    }
  }
  if (series.fills_one_bar && is_whole) add({.text = "| #/", .opens_line = true});
  for (std::size_t above = 0; above <= std::min<std::size_t>(middle, kReachOfHeading); ++above) {
    const Line& near = excerpt.lines()[middle - above];
    const std::string_view line = near.text;
    const std::size_t prefix = length_of_prefix(line);
    for (std::size_t at = prefix; at < line.size(); ++at) {
      const std::size_t size = length_of_number(line, at);
      const std::size_t start = std::exchange(at, at + size);
      const bool is_in_time =
          (char_at(line, at) == ':' && is_digit(char_at(line, at + 1))) ||
          (start > 1 && is_one_of(line[start - 1], ":-,") && is_digit(line[start - 2]));
      // The position of the series' own bar is a counter only in the case above.
      const bool is_position =
          !near.values.empty() && line.find("%|") < start && char_at(line, at) == '/';
      if (size == 0 || is_in_time || is_position || char_at(line, start - 1) == '_' ||
          char_at(line, at) == '%' || contains(line.substr(start, size), ".") ||
          std::ranges::count(near.values, start, &Mention::begin) > 0)
        continue;
      // Before an epoch and a step, a bare number may as well be the seconds that have passed.
      const bool opens_line = above == 0 && char_at(line, at) != '-' && near.counters.size() < 2 &&
                              line.find_first_not_of(" \t[(|", prefix) == start;
      // A line that a library prints itself may lack the prefix of the others.
      if (opens_line && prefix > 0 && line[start - 1] == '[')
        add({.text = text_matching(line.substr(start - 1, size + 2)),
             .opens_line = true,
             .is_first_number = true});
      add({.text = text_for_number(line, start, start),
           .opens_line = opens_line,
           .is_first_number = above == 0 && line.find_first_of("0123456789", prefix) == start &&
                              std::ranges::count(near.counters, start, &StepMention::begin) == 0});
    }
  }
  // After the epoch, the first number of the series' own lines is what its loop goes by. Any other
  // counter on those lines is at least up to date.
  const Line& own = excerpt.lines()[middle];
  const bool is_opened =
      own.header.empty() && !own.counters.empty() &&
      std::ranges::none_of(own.text.substr(0, own.counters[0].position), is_letter);
  std::ranges::stable_sort(all, {}, [&](const CounterCandidate& one) {
    const auto mention = std::ranges::find(own.counters, one.known, &StepMention::known);
    const bool is_own = one.known != nullptr && mention != own.counters.end();
    const bool is_first =
        one.is_first_number || (is_own && is_opened && mention == own.counters.begin());
    return std::tuple(!one.is_epoch(), !one.is_epoch() && !is_first, one.known == nullptr,
                      !one.is_epoch() && !is_own, std::bit_cast<std::uintptr_t>(one.known),
                      contains(one.text, "#"));
  });
  return all;
}

StepFit fit_of(const std::vector<Hit>& hits, const CounterCandidate& counter,
               bool is_on_first_line) {
  std::size_t repeats = 0;
  std::size_t falls = 0;
  std::size_t inner_faults = 0;
  std::size_t uneven = 0;
  bool starts_again = false;
  const auto rise_to = [&](std::size_t index) { return *hits[index].step - *hits[index - 1].step; };
  for (std::size_t index = 1; index < hits.size(); ++index) {
    const bool is_inner = index > 1 && index + 1 < hits.size();
    repeats += rise_to(index) == 0 ? 1 : 0;
    falls += rise_to(index) < 0 ? 1 : 0;
    starts_again = starts_again || (rise_to(index) < 0 && hits[index].step <= hits[0].step);
    inner_faults += rise_to(index) <= 0 && is_inner ? 1 : 0;
    uneven += rise_to(index) != rise_to(hits.size() / 2) && (is_inner || hits.size() < 4) ? 1 : 0;
  }
  const std::size_t rises = hits.size() - 1 - repeats - falls;
  if (counter.known == nullptr) {
    const bool is_telling =
        counter.opens_line
            ? rises > 0 || is_one_of(char_at(counter.text, counter.text.size() - 1), "]:,")
            : 10 * uneven <= hits.size() &&
                  (hits.size() > 2 || (rises == 1 && rise_to(1) == 1 && is_on_first_line));
    // A word such as `alliters` says that it counts, however uneven its steps are.
    const bool is_named =
        rises > 2 && repeats + falls == 0 &&
        (boost::icontains(counter.text, "iter") || boost::icontains(counter.text, "step"));
    if (!is_telling && !is_named) return StepFit::None;
  }
  if (repeats + falls == 0) return StepFit::Own;
  // LightGBM ends by printing its best iteration again.
  const bool ends_on_best =
      counter.opens_line && rises >= 2 && rises + 2 == hits.size() && inner_faults == 0;
  if (ends_on_best ||
      (rises >= 3 && !starts_again && (inner_faults == 0 || (falls <= 1 && 20 * repeats < rises))))
    return StepFit::Nearly;
  if ((counter.known == nullptr && !counter.opens_line) || rises == 0) return StepFit::None;
  if (falls == 0)
    return counter.is_epoch() || counter.opens_line ? StepFit::SharedEpoch : StepFit::SharedStep;
  // Each fold of a cross-validation counts anew. So does each pass over the batches, but the
  // batches of all passes make one curve.
  if (rises <= falls) return StepFit::None;
  if (counter.is_epoch())
    return repeats == 0 ? StepFit::EpochsAnew : starts_again ? StepFit::None : StepFit::SharedEpoch;
  const bool counts_rounds = counter.opens_line ? !counter.text.ends_with('/')
                                                : is_among(counter.text, "episode iter iteration");
  return counts_rounds && rises > falls + repeats ? StepFit::StepsAnew : StepFit::None;
}

// Returns up to two distinct values that the counter has in the excerpt's lines before `end`.
std::set<double> steps_shown(const Excerpt& excerpt, const CounterCandidate& counter,
                             std::size_t end) {
  std::set<double> steps;
  for (std::size_t index = 0; index < end && steps.size() < 2; ++index) {
    const Line& line = excerpt.lines()[index];
    for (const StepMention& mention : line.counters) {
      if (mention.known == counter.known) steps.insert(mention.value);
    }
  }
  return steps;
}

enum class Trust { None, Some, Full };

// A single point cannot confirm a counter, so the counter is trusted unless it looks like a
// setting.
Trust trust_in(const Excerpt& excerpt, const PrintedSeries& series, const CounterCandidate& counter,
               bool moves, bool is_whole) {
  const PrintedValue& value = series.values.back();
  const bool is_plain_word = !contains(counter.text, "#") || counter.text.starts_with("Train");
  const std::set<double> before =
      steps_shown(excerpt, counter, counter.follows ? excerpt.lines().size() : value.index + 1);
  if (!is_plain_word || before.empty() ||
      (!moves && is_among(counter.text, kWordsOfSettings) && *before.begin() > 1))
    return Trust::None;
  // The counter would merge several values into one point.
  if (series.values.size() > 1 && !series.has_running_mean && is_whole) return Trust::Some;
  const auto is_assigned = [&](const Line& line) {
    const auto mention = std::ranges::find(line.counters, counter.known, &StepMention::known);
    return &line != value.line && mention != line.counters.end() &&
           char_at(line.text, mention->begin - 1) == '=';
  };
  return moves || *before.begin() <= 1 || std::ranges::none_of(excerpt.lines(), is_assigned)
             ? Trust::Full
             : Trust::Some;
}

// A number from some other line, such as a model's size, may rise once just because it begins late.
bool keeps_rising(const std::vector<Hit>& hits) {
  std::set<std::optional<double>> steps;
  for (const Hit& hit : hits) steps.insert(hit.step);
  return std::ranges::is_sorted(hits, {}, &Hit::step) &&
         steps.size() >= std::min<std::size_t>(4, hits.size());
}

// Returns what `rule` reads when `counter` is its step.
std::vector<Hit> hits_by(const Excerpt& excerpt, ReadingRule rule,
                         const CounterCandidate& counter) {
  std::tie(rule.step, rule.step_follows) = std::tie(counter.text, counter.follows);
  return excerpt.apply(rule, !rule.step_follows);
}

}  // namespace

RuleProposal propose_step(const Excerpt& excerpt, const PrintedSeries& series,
                          const ReadingRule& rule, bool is_whole) {
  if (series.values.front().mention->step) return {rule, StepUnit::Step};
  if (!rule.step.empty()) return {rule, unit_of_step(rule.step)};
  RuleProposal best{rule};
  best.rule.step = kCountedStep;
  std::tuple<StepFit, bool> best_fit(StepFit::None, true);
  std::size_t epochs = 0;  // How many points the series has if it goes by epochs.
  bool awaits_epoch = false;
  bool has_epochs = false;
  for (const CounterCandidate& counter : find_counters(excerpt, series, is_whole)) {
    const bool moves = steps_shown(excerpt, counter, excerpt.lines().size()).size() > 1;
    has_epochs = has_epochs || (counter.is_epoch() && moves);
    awaits_epoch =
        awaits_epoch || (counter.is_epoch() && !is_among(counter.known->word, kWordsOfSettings));
    std::vector<Hit> hits = hits_by(excerpt, rule, counter);
    if (counter.is_epoch()) epochs = std::max(epochs, hits.size());
    // A number such as a run's version stands still for so long that it would merge whole epochs.
    if (counter.known == nullptr && 2 * hits.size() < epochs) continue;
    std::erase_if(hits, [&](const Hit& hit) { return !series.has(hit); });
    if (hits.empty()) continue;
    StepFit fit =
        fit_of(hits, counter, find_text(series.values[0].line->text, counter.text).has_value());
    bool is_sure = true;
    if (hits.size() == 1 && counter.known != nullptr) {
      const Trust trust = trust_in(excerpt, series, counter, moves, is_whole);
      if (trust == Trust::None) fit = StepFit::None;
      is_sure = trust == Trust::Full;
    }
    if (std::tuple(fit, is_sure) <= best_fit) continue;
    best_fit = {fit, is_sure};
    std::tie(best.rule.step, best.rule.step_follows) = std::tie(counter.text, counter.follows);
    best.unit = counter.is_epoch() ? StepUnit::Epoch : StepUnit::Step;
    if (fit == StepFit::Own && is_sure && hits.size() > 1) break;
  }
  best.may_change_unit = !is_whole && awaits_epoch && !has_epochs && best.unit != StepUnit::Epoch;
  return best;
}

std::vector<ReadingRule> find_steps_of(const Excerpt& excerpt, const PrintedSeries& series,
                                       const ReadingRule& rule) {
  const std::string_view own = series.middle().line->text;
  std::multimap<StepFit, ReadingRule, std::greater<>> by_fit;
  for (CounterCandidate counter : find_counters(excerpt, series, true)) {
    const bool is_own = contains(counter.text, "#") && find_text(own, counter.text);
    const bool may_follow = counter.known != nullptr && !contains(counter.text, "#") &&
                            !boost::icontains(own, counter.text);
    counter.opens_line = true;
    for (int turn = 0; turn <= (may_follow ? 1 : 0); ++turn, counter.follows = !counter.follows) {
      const std::vector<Hit> hits = hits_by(excerpt, rule, counter);
      const StepFit fit = hits.size() > 1 ? fit_of(hits, counter, false) : StepFit::None;
      const bool may_count = counter.known != nullptr || counter.text.starts_with('^');
      if (is_own || (fit != StepFit::None && (may_count || keeps_rising(hits))))
        by_fit.emplace(fit, ReadingRule{.step = counter.text, .step_follows = counter.follows});
    }
  }
  std::vector<ReadingRule> steps{{.step = kCountedStep}};
  for (const auto& [fit, step] : by_fit) steps.push_back(step);
  return steps;
}

}  // namespace assay
