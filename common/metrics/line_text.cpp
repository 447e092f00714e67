#include "common/metrics/line_text.hpp"

#include <re2/re2.h>

#include "common/metrics/printed_numbers.hpp"

namespace assay {
namespace {

std::size_t past_blanks(std::string_view line, std::size_t at) {
  while (at < line.size() && is_space(line[at])) ++at;
  return at;
}

std::optional<TextMatch> match_at(std::string_view line, std::size_t at, std::string_view text) {
  TextMatch match{at};
  for (std::size_t index = 0; index < text.size(); ++index) {
    const char wanted = text[index];
    // Numbers are often padded, so blanks may come and go before one.
    const std::size_t next = past_blanks(line, at);
    if (const std::size_t size = wanted == '#' ? length_of_number(line, next) : 0) {
      match.digits = line.substr(next, size);
      at = next + size;
    } else if (is_space(wanted)) {
      index = past_blanks(text, index) - 1;
      if (next == at && char_at(text, index + 1) != '#') return std::nullopt;
      at = next;
    } else if (wanted == char_at(line, at)) {
      ++at;
    } else if (wanted != '$' || index + 1 < text.size() || next < line.size()) {
      return std::nullopt;
    }
  }
  match.end = at;
  return match;
}

}  // namespace

std::optional<double> TextMatch::number() const {
  std::string plain(digits);
  std::erase(plain, ',');
  return parse_float(plain);
}

std::size_t length_of_prefix(std::string_view line) {
  static const RE2 prefix(
      // A launcher may name the process, as torchrun, mpirun and Ray do.
      R"((?:\[(?:rank|default)\d+\]: ?|\[\d+,\d+\]<std(?:out|err)>: ?|\(\w+ pid=[^)]*\) )?)"
      // glog
      R"((?:[IW]\d{4} [\d:.]+ +\d+ \S+:\d+\]|)"
      // A time
      R"((?:\[?(?:\d{2,4}[-/]\d\d(?:[-/]\d\d)?[ T]|\d\d:)\d\d:\d\d(?::\d\d)?[.,\d]*Z?\]? ?)?)"
      // Loguru's level and place, or those of Python's logging
      R"((?:\| [A-Z]+ *\| \S+:\d+|)"
      R"([^|]{0,40}?\b(?:INFO|DEBUG|WARNING)\b ?\]?(?: ?[-:|] ?[\w.]+(?: -|:))?)?(?: ?[-:](?: |$))?))");
  re2::StringPiece rest(line.data(), line.size());
  const bool may_have_one = is_one_of(char_at(line, 0), "[(IDW") || is_digit(char_at(line, 0));
  return may_have_one && RE2::Consume(&rest, prefix) ? line.size() - rest.size() : 0;
}

std::string_view logger_of(std::string_view line) {
  const std::string_view prefix = trim(line.substr(0, length_of_prefix(line)));
  const std::size_t last = prefix.rfind(' ') + 1;
  const bool may_be_message = last > 0 && prefix.find(':', last) == prefix.size() - 1;
  return may_be_message ? prefix.substr(0, last) : prefix;
}

std::string_view message_of(std::string_view line) {
  return trim(line.substr(length_of_prefix(line)));
}

std::size_t length_of_number(std::string_view line, std::size_t at) {
  if (!is_digit(char_at(line, at)) && !is_one_of(char_at(line, at), "-niN")) return 0;
  const bool follows_word = at > 0 && is_word_char(line[at - 1]);
  // The last dash of `---3---` is no minus.
  const bool has_minus = !follows_word && char_at(line, at) == '-' && char_at(line, at - 1) != '-';
  std::size_t end = at + (has_minus ? 1 : 0);
  const auto skip_digits = [&] {
    while (is_digit(char_at(line, end))) ++end;
  };
  if (!is_digit(char_at(line, end))) {
    const std::string_view word = line.substr(std::min(end, line.size()), 3);
    const bool is_word = !follows_word && !is_word_char(char_at(line, end + 3));
    return is_word && (word == "nan" || word == "inf" || word == "NaN") ? end + 3 - at : 0;
  }
  skip_digits();
  const auto has_group = [&] {
    return char_at(line, end) == ',' && is_digit(char_at(line, end + 1)) &&
           is_digit(char_at(line, end + 2)) && is_digit(char_at(line, end + 3)) &&
           !is_digit(char_at(line, end + 4));
  };
  while (has_group()) end += 4;
  if (char_at(line, end) == '.' && is_digit(char_at(line, end + 1))) ++end, skip_digits();
  if (to_lower(char_at(line, end)) == 'e' && is_one_of(char_at(line, end + 1), "+-") &&
      is_digit(char_at(line, end + 2)))
    end += 2, skip_digits();
  return end - at;
}

std::optional<TextMatch> find_text(std::string_view line, std::string_view text, std::size_t from) {
  if (text.starts_with('^') && from == 0) {
    if (const auto match = match_at(line, past_blanks(line, 0), text.substr(1))) return match;
  }
  const auto is_special = [](char c) { return c == '#' || c == '$' || is_space(c); };
  const auto* const literal = std::ranges::find_if_not(text, is_special);
  const std::string_view word(literal, std::find_if(literal, text.end(), is_special));
  const std::string_view opening = literal == text.begin() ? word : "";
  if (opening.empty() && !word.empty()) {
    // Trying each number of a line is slow, so only those right before the word are tried.
    const std::size_t first = line.find(word, from);
    if (first == std::string_view::npos) return std::nullopt;
    from = std::max(from, line.substr(0, first).find_last_not_of("0123456789 \t.,+-eE#$naifN") + 1);
  }
  for (std::size_t at = line.find(opening, from); at < line.size();
       at = line.find(opening, at + std::max<std::size_t>(1, length_of_number(line, at)))) {
    // Most letters begin neither a number nor a blank.
    if (opening.empty() && !text.empty() && is_letter(line[at]) && !is_one_of(line[at], "niN"))
      continue;
    if (const auto match = match_at(line, at, text)) return match;
  }
  return std::nullopt;
}

std::string text_matching(std::string_view stretch, Keeps keeps) {
  std::string text;
  for (std::size_t at = 0; at < stretch.size();) {
    std::size_t size = keeps == Keeps::All ? 0 : length_of_number(stretch, at);
    const bool is_count = char_at(stretch, at + size) == '/' || text.ends_with('/');
    if (keeps == Keeps::Labels && size <= 2 && !is_count) size = 0;
    const char next = size > 0 ? '#' : is_space(stretch[at]) ? ' ' : stretch[at];
    if (next != ' ' || !text.ends_with(' ')) text += next;
    at += std::max<std::size_t>(size, 1);
  }
  return text;
}

}  // namespace assay
