#include "common/metrics/series_advice.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace assay {
namespace {

// The line from a little before its name to a little after it.
std::string excerpt(const PrintedSeries& series) {
  constexpr std::size_t kBefore = 70;
  constexpr std::size_t kAfter = 50;
  const std::string& line = series.line;
  const std::size_t begin =
      series.position > kBefore
          ? std::min(line.find(' ', series.position - kBefore), series.position)
          : 0;
  const std::size_t end = std::min(line.find(' ', series.position + kAfter), line.size());
  std::string text;
  for (const char c : printable(trim(std::string_view(line).substr(begin, end - begin)), 240)) {
    if (c != ' ' || !text.ends_with(' ')) text += c;
  }
  return fmt::format("`{}{}{}`", begin > 0 ? "..." : "", text, end < line.size() ? "..." : "");
}

bool selects(const std::string& name, std::string_view text, const PrintedSeries& series) {
  std::vector<std::size_t> positions;
  for (const Mention& mention : find_values(series.line, {name}))
    positions.push_back(mention.position);
  if (positions.empty()) positions = {series.position};  // It is a table's row.
  const auto index = select_mention(series.line, text, positions);
  return index && positions[*index] == series.position;
}

// Stretches of the line without digits, since those change. The likeliest to be clear come first.
Strings candidate_texts(const std::string& name, const PrintedSeries& series) {
  const std::string_view line = series.line;
  Strings words;
  Strings phrases;
  Strings later;
  for (std::size_t start = 0, end = 0; start < line.size(); start = end + 1) {
    end = start;
    if (!is_letter(line[start]) || (start > 0 && is_word_char(line[start - 1]))) continue;
    while (is_letter(char_at(line, end)) || char_at(line, end) == '_') ++end;
    if (is_digit(char_at(line, end)) && start != series.position) continue;
    const std::string_view word = line.substr(start, end - start);
    const std::size_t digit = std::min(line.find_first_of("0123456789", end), line.size());
    const std::string_view to_name =
        line.substr(start, series.position - std::min(start, series.position));
    if (start < series.position && digit >= series.position &&
        line.substr(series.position).starts_with(name))
      phrases.insert(phrases.begin(), std::string(to_name) + name);
    Strings& group = split_of_word(word) != Split::Unstated ? words : later;
    group.emplace_back(line.substr(start, word.size() + (char_at(line, end) == ':' ? 1 : 0)));
    later.emplace_back(trim(line.substr(start, digit - start)));
  }
  return phrases + words + later;
}

std::string setting_for(const SeriesChooser& chooser, const PrintedSeries& series) {
  const auto text = selecting_text(chooser, series);
  if (!text) return "a pattern under `metrics.patterns`";
  return fmt::format("`metrics.lines: {{{}: {}}}`", yaml_text(chooser.name()), yaml_text(*text));
}

std::string choice_between(const SeriesChooser& chooser, const PrintedSeries& other) {
  return fmt::format("To confirm that, set {}. For the other, set {}",
                     setting_for(chooser, *chooser.chosen()), setting_for(chooser, other));
}

// The series that may be meant instead of the chosen one.
const PrintedSeries* find_alternative(const SeriesChooser& chooser, bool is_whole) {
  const PrintedSeries& chosen = *chooser.chosen();
  const Split split = chosen.kind.split;
  const auto is_alternative = [&](const PrintedSeries& other) {
    if (&other == &chosen || other.kind.is_best_so_far || other.reports == other.echoes)
      return false;
    // A table's row for all classes is meant rather than those for each.
    if (other.conflicts) return !is_among(chosen.kind.label, "all total");
    if (other.is_merged || chooser.is_directed()) return false;
    const bool is_per_batch = other.kind.coverage == Coverage::Batch;
    if (split == Split::Unstated && other.kind.split == Split::Training)
      return !is_per_batch && (is_whole || chosen.reports > 1);
    if (!is_whole) return false;
    if (other.kind.split == Split::Test) return split == Split::Unstated;
    if (!is_held_out(split)) return false;
    if (other.kind.is_final && other.kind.split == Split::Unstated &&
        other.first_order > chosen.last_order)
      return !is_rounding_of(other.last_value, chosen.last_value);
    // A single score is suspect if it is the test set's, or if most of training came after it.
    return chosen.reports == 1 &&
           (split == Split::Test || (other.reports > 1 && other.first_order > chosen.first_order));
  };
  const auto found = std::ranges::find_if(chooser.series(), is_alternative);
  return found == chooser.series().end() ? nullptr : &*found;
}

std::string doubt_about(const SeriesChooser& chooser, bool is_whole) {
  const PrintedSeries& chosen = *chooser.chosen();
  const std::string& name = chooser.name();
  const auto with_split = [&](Split split) -> const PrintedSeries* {
    const auto found = std::ranges::find_if(chooser.series(), [&](const PrintedSeries& series) {
      return series.kind.split == split && !series.kind.is_best_so_far;
    });
    return found == chooser.series().end() ? nullptr : &*found;
  };
  if (chosen.kind.is_best_so_far)
    return fmt::format(
        "'{}' was printed only as a best so far, in {}, and that was read. To confirm it, set {}",
        name, excerpt(chosen), setting_for(chooser, chosen));
  if (const PrintedSeries* other = find_alternative(chooser, is_whole))
    return fmt::format("'{}' could mean lines like {} or lines like {}. The first are read. {}",
                       name, excerpt(chosen), excerpt(*other), choice_between(chooser, *other));
  if (const PrintedSeries* test = with_split(Split::Test);
      test != nullptr && with_split(Split::Training) != nullptr &&
      chosen.kind.split == Split::Validation && !chooser.is_directed())
    return fmt::format(
        "'{}' matches training, validation and test lines. Those of validation are read, "
        "such as {}, and not {}. {}",
        name, excerpt(chosen), excerpt(*test), choice_between(chooser, *test));
  if (chooser.has_overflowed())
    return fmt::format(
        "'{}' is printed in over {} kinds of line, which are not all told apart. Name its "
        "lines, as with {}",
        name, kMostPrintedSeries, setting_for(chooser, chosen));
  if (chooser.is_directed()) return "";
  if (chosen.has_unclear_brackets)
    return fmt::format(
        "'{}' has a second number in brackets, in {}, and the first is read. To confirm "
        "that, set {}. For the second, set a pattern under `metrics.patterns`",
        name, excerpt(chosen), setting_for(chooser, chosen));
  if (chosen.reports_single_batches && is_held_out(chosen.kind.split))
    return fmt::format(
        "'{}' is read from lines like {}, which may each be about one batch. If the last "
        "of them is about all the data, confirm that with {}",
        name, excerpt(chosen), setting_for(chooser, chosen));
  return "";
}

}  // namespace

std::optional<std::size_t> select_mention(std::string_view line, std::string_view text,
                                          const std::vector<std::size_t>& positions) {
  const std::size_t start = line.find(text);
  if (start == std::string_view::npos || positions.empty()) return std::nullopt;
  const auto after = std::ranges::lower_bound(positions, start);
  return after - positions.begin() - (after == positions.end() ? 1 : 0);
}

std::string describe(const LineKind& kind) {
  if (kind.is_best_so_far) return "best so far";
  constexpr std::array kSplits{"", "training", "test", "validation"};
  Strings words{kind.is_final ? "final" : "", kSplits.at(static_cast<std::size_t>(kind.split)),
                kind.coverage == Coverage::Mean ? "mean" : ""};
  std::erase(words, "");
  return words.empty() ? "plain" : join(words, " ");
}

std::optional<std::string> selecting_text(const SeriesChooser& chooser,
                                          const PrintedSeries& series) {
  for (const std::string& text : candidate_texts(chooser.name(), series)) {
    const auto is_right_for = [&](const PrintedSeries& other) {
      return selects(chooser.name(), text, other) == (&other == &series);
    };
    if (text == printable(text) && std::ranges::all_of(chooser.series(), is_right_for)) return text;
  }
  return std::nullopt;
}

SeriesNote note_on(const SeriesChooser& chooser, std::string_view step_word, bool is_whole) {
  const PrintedSeries& chosen = *chooser.chosen();
  Strings left_out;
  for (const PrintedSeries& other : chooser.series()) {
    const bool is_ignored = &other != &chosen && !other.is_merged && other.reports > other.echoes;
    const std::string kind =
        describe(other.kind) == describe(chosen.kind) ? "other" : describe(other.kind);
    if (is_ignored && !is_listed(kind, left_out)) left_out.push_back(kind);
  }
  return {
      .name = chooser.name(),
      .preference = chooser.sent_preference(),
      .text = fmt::format(
          "'{}' is read from {}lines like {}{}{}", chooser.name(),
          chosen.has_running_mean ? "the running mean in " : "", excerpt(chosen),
          step_word.empty() ? "" : fmt::format(", by {}", step_word),
          left_out.empty() ? ""
                           : fmt::format(". Its {} lines are left out", join(left_out, " and "))),
      .doubt = doubt_about(chooser, is_whole),
      .has_rivals = !left_out.empty()};
}

std::string explain_unchosen(const SeriesChooser& chooser) {
  const PrintedSeries& best = *std::ranges::max_element(
      chooser.series(), {}, [](const PrintedSeries& series) { return preference_of(series.kind); });
  return fmt::format(
      "It printed '{}' only in lines like {}, and the study reads it from better ones, such "
      "as an evaluation's. To read these in every trial, set {}",
      chooser.name(), excerpt(best), setting_for(chooser, best));
}

std::string yaml_text(std::string_view text) {
  if (is_letter(char_at(text, 0)) && std::ranges::all_of(text, is_word_char) &&
      !is_among(text, "true false null"))
    return std::string(text);
  std::string quoted = "'";
  for (const char c : text) quoted.append(c == '\'' ? 2 : 1, c);
  return quoted + "'";
}

}  // namespace assay
