#include "common/metrics/printed_numbers.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <cstdlib>
#include <string>

namespace assay {
namespace {

constexpr std::size_t kLongestToken = 400;
constexpr std::string_view kMinusSign = "−";

struct Unit {
  std::string_view name;
  double size;
};
constexpr std::array<Unit, 19> kTimeUnits{{{"ns", 1e-9},
                                           {"us", 1e-6},
                                           {"µs", 1e-6},
                                           {"μs", 1e-6},
                                           {"ms", 1e-3},
                                           {"s", 1},
                                           {"sec", 1},
                                           {"secs", 1},
                                           {"seconds", 1},
                                           {"m", 60},
                                           {"min", 60},
                                           {"mins", 60},
                                           {"minutes", 60},
                                           {"h", 3600},
                                           {"hr", 3600},
                                           {"hours", 3600},
                                           {"d", 86400},
                                           {"day", 86400},
                                           {"days", 86400}}};
constexpr std::array<Unit, 9> kSizeUnits{{{"kB", 1e3},
                                          {"KB", 1e3},
                                          {"MB", 1e6},
                                          {"GB", 1e9},
                                          {"TB", 1e12},
                                          {"KiB", 0x1p10},
                                          {"MiB", 0x1p20},
                                          {"GiB", 0x1p30},
                                          {"TiB", 0x1p40}}};
constexpr std::array<Unit, 6> kMultipliers{
    {{"k", 1e3}, {"K", 1e3}, {"M", 1e6}, {"G", 1e9}, {"B", 1e9}, {"T", 1e12}}};

std::size_t count_digits(std::string_view text) {
  return std::ranges::find_if_not(text, is_digit) - text.begin();
}

// If `text` starts with one of `units` as a whole word, removes that unit and returns its size.
template <std::size_t Count>
std::optional<double> take_unit(std::string_view& text, const std::array<Unit, Count>& units) {
  if (text.empty() || (is_ascii(text[0]) && !is_letter(text[0]))) return std::nullopt;
  for (const auto& [name, size] : units) {
    if (name[0] != text[0]) continue;
    const char next = char_at(text, name.size());
    if (!text.starts_with(name) || is_letter(next) || next == '_' || next == '=') continue;
    text.remove_prefix(name.size());
    return size;
  }
  return std::nullopt;
}

// Removes a leading number such as `1,234,567.5` or `1_000` from `text`, and returns it without its
// separators.
std::optional<std::string> take_grouped(std::string_view& text) {
  const std::size_t lead = count_digits(text);
  const char separator = char_at(text, lead);
  if (lead == 0 || lead > 3 || text[0] == '0' || !is_one_of(separator, ",_")) return std::nullopt;
  std::string digits(text.substr(0, lead));
  std::string_view rest = text.substr(lead);
  for (; rest.starts_with(separator) && count_digits(rest.substr(1)) == 3; rest.remove_prefix(4))
    digits += rest.substr(1, 3);
  if (digits.size() == lead) return std::nullopt;
  if (rest.starts_with('.')) {
    const std::string_view fraction = rest.substr(0, 1 + count_digits(rest.substr(1)));
    digits += fraction;
    rest.remove_prefix(fraction.size());
  }
  text = rest;
  return digits;
}

// Julia writes `1.5f-3`, and Fortran `1.5D-03`.
std::size_t length_of_foreign_exponent(std::string_view text) {
  if (!is_one_of(char_at(text, 0), "fdD")) return 0;
  const std::size_t start = is_one_of(char_at(text, 1), "+-") ? 2 : 1;
  const std::size_t digits = count_digits(text.substr(start));
  return digits > 0 && digits <= 3 && !is_word_char(char_at(text, start + digits)) ? start + digits
                                                                                   : 0;
}

std::optional<Quantity> take_magnitude(std::string_view& text) {
  if (const auto grouped = take_grouped(text)) {
    const auto number = parse_float(*grouped);
    return number ? std::optional(Quantity{*number, 1, !contains(*grouped, ".")}) : std::nullopt;
  }
  double number = 0;
  const std::string_view head = text.substr(0, kLongestToken);
  const auto [end, error] = std::from_chars(head.data(), head.data() + head.size(), number);
  if (error == std::errc::invalid_argument || text[0] == '-') return std::nullopt;
  const std::string_view token = text.substr(0, end - text.data());
  // A number out of range becomes 0 or infinity.
  if (error != std::errc()) number = std::strtod(std::string(token).c_str(), nullptr);
  text.remove_prefix(token.size());
  // A word such as "info" is no number.
  if (is_letter(token.back()) && is_word_char(char_at(text, 0))) return std::nullopt;
  const bool is_integer = count_digits(token) == token.size();
  if (const std::size_t size = is_integer ? 0 : length_of_foreign_exponent(text)) {
    number =
        std::strtod((std::string(token) + "e").append(text.substr(1, size - 1)).c_str(), nullptr);
    text.remove_prefix(size);
  }
  return Quantity{number, 1, is_integer};
}

// Checks whether `rest` shows that the number is only the start of something else: a date, a
// version, a number with a decimal comma, a power, a hash, or the `.4f}` of a format string.
bool runs_on(const Quantity& number, std::string_view rest) {
  constexpr std::array<std::string_view, 7> kPowers{"×10", " × 10", "x10", " x 10^",
                                                    "*10", " * 10", "^"};
  const auto is_next = [&](std::string_view power) { return rest.starts_with(power); };
  if (is_one_of(char_at(rest, rest.starts_with(' ') ? 1 : 0), "\xc3x*^") &&
      std::ranges::any_of(kPowers, is_next))
    return true;
  const std::size_t letters = std::ranges::find_if_not(rest, is_letter) - rest.begin();
  if (letters > 0)
    return is_digit(char_at(rest, letters)) ||
           (char_at(rest, 1) == '}' && is_one_of(rest[0], "feg"));
  return skip_one(rest, number.is_integer ? ":.-,_'" : ":._") && is_digit(char_at(rest, 0));
}

// Takes a time such as `4:11` or `1:04:11.20`, and returns it in seconds.
std::optional<double> take_clock_time(std::string_view& text) {
  std::string_view rest = text;
  const std::size_t lead = count_digits(rest);
  if (lead == 0 || char_at(rest, lead) != ':') return std::nullopt;
  double seconds = parse_float(rest.substr(0, lead)).value_or(0);
  rest.remove_prefix(lead);
  int parts = 0;
  for (; parts < 2 && rest.starts_with(':') && count_digits(rest.substr(1)) == 2 && rest[1] < '6';
       ++parts) {
    std::size_t size = 2;
    if (char_at(rest, 3) == '.' && is_digit(char_at(rest, 4)))
      size += 1 + count_digits(rest.substr(4));
    seconds = 60 * seconds + parse_float(rest.substr(1, size)).value_or(0);
    rest.remove_prefix(1 + size);
  }
  if (parts == 0 || runs_on({}, rest)) return std::nullopt;
  text = rest;
  return seconds;
}

// Takes a time of at least two parts, such as `1h2m3s`, `2m 30s` or `1 day, 0:00:01`, and returns
// it in seconds.
std::optional<double> take_compound_time(std::string_view& text) {
  std::string_view rest = text;
  std::string_view end;
  double seconds = 0;
  int parts = 0;
  for (double larger = INFINITY; is_digit(char_at(rest, 0));) {
    if (const auto clock = larger == 86400 ? take_clock_time(rest) : std::nullopt) {
      text = rest;
      return seconds + *clock;
    }
    const auto number = take_magnitude(rest);
    skip_one(rest, " ");
    const auto unit = number ? take_unit(rest, kTimeUnits) : std::nullopt;
    if (!unit || *unit >= larger || rest.starts_with('/')) break;
    seconds += number->value * *unit;
    larger = *unit;
    ++parts;
    end = rest;
    if (larger == 86400) skip_one(rest, ",");
    skip_one(rest, " ");
  }
  if (parts < 2) return std::nullopt;
  text = end;
  return seconds;
}

// Takes the denominator of a fraction such as `98/100`. `0.5/0.6` is two numbers and `1/2/3` is a
// date, so both give nullopt.
std::optional<Quantity> take_share(const Quantity& part, std::string_view& text) {
  text.remove_prefix(1);
  const auto whole = take_number(text);
  if (!whole || whole->value != std::floor(whole->value) ||
      !(whole->is_integer || part.is_integer) || whole->value == 0 || text.starts_with('/'))
    return std::nullopt;
  return Quantity{part.value / whole->value};
}

std::optional<Quantity> take_quantity(std::string_view& text) {
  std::string_view whole = text;
  auto number = take_number(text);
  // A time of several parts begins with a number that runs on, or with one that has a unit.
  const bool may_be_time =
      !number || is_one_of(char_at(text, text.starts_with(' ') ? 1 : 0), "dhms");
  if (may_be_time && is_digit(char_at(whole, 0))) {
    auto seconds = take_clock_time(whole);
    if (!seconds) seconds = take_compound_time(whole);
    if (seconds) return text = whole, Quantity{*seconds};
  }
  if (!number || text.empty()) return number;
  if (text.starts_with('/') && is_digit(char_at(text, 1))) return take_share(*number, text);
  if (const auto multiplier = take_unit(text, kMultipliers)) {
    number->value *= *multiplier;
    return number;
  }
  std::string_view rest = text;
  const bool is_apart = skip_one(rest, " ");
  auto size = take_unit(rest, kTimeUnits);
  if (!size) size = take_unit(rest, kSizeUnits);
  // In `loss 0.5 h: 3` and `loss 0.5 min 0.1`, the word names the next number.
  const bool is_name =
      is_apart && (rest.starts_with(':') || (rest.starts_with(' ') && is_digit(char_at(rest, 1))));
  if (!size || is_name) return number;
  text = rest;
  return Quantity{number->value, *size};
}

}  // namespace

std::optional<Quantity> take_number(std::string_view& text) {
  // Most numbers in a log are plain counts, which need none of the checks below.
  std::uint32_t count = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), count);
  if (const std::string_view rest(end, text.data() + text.size());
      error == std::errc() && (is_one_of(char_at(rest, 0), "/])") ||
                               (rest.starts_with(' ') && !is_one_of(char_at(rest, 1), "x*\xc3")))) {
    text = rest;
    return Quantity{static_cast<double>(count), 1, true};
  }
  const bool is_negative =
      text.starts_with('-') || (text.starts_with(kMinusSign[0]) && text.starts_with(kMinusSign));
  if (!skip_one(text, "+-") && is_negative) text.remove_prefix(kMinusSign.size());
  auto number = take_magnitude(text);
  if (!number || runs_on(*number, text)) return std::nullopt;
  if (is_negative) number->value = -number->value;
  return number;
}

void skip_end_of_label(std::string_view& text) {
  std::string_view rest = text;
  skip_all(rest, " ");
  if (skip_one(rest, kQuotes) && rest.starts_with(", ")) text = rest;
  skip_one(text, ",");
}

bool skip_wrapper(std::string_view& text) {
  constexpr std::array kWrappers{"tensor", "array", "float16", "float32",     "float64",
                                 "int32",  "int64", "some",    "devicearray", "decimal"};
  if (!is_letter(char_at(text, 0))) return false;
  const auto open = text.substr(0, 32).find('(');
  if (open == std::string_view::npos) return false;
  const std::string_view call = text.substr(0, open);
  const std::string_view function = call.substr(call.rfind('.') + 1);
  const auto matches = [&](const char* known) { return equal_ignoring_case(function, known); };
  if (contains(call, " ") || std::ranges::none_of(kWrappers, matches)) return false;
  text.remove_prefix(open + 1);
  return true;
}

std::optional<Quantity> take_value(std::string_view& text) {
  skip_all(text, kBlanks);
  skip_wrapper(text);
  skip_one(text, kQuotes);
  const bool is_in_list = is_one_of(char_at(text, 0), "[{");
  skip_all(text, "[{ \t");
  if (is_in_list) skip_wrapper(text);
  const auto quantity = take_quantity(text);
  if (!is_in_list) return quantity;
  skip_all(text, ") \t");
  return skip_one(text, "]}") && !text.starts_with(", [") ? quantity : std::nullopt;
}

std::optional<double> leading_value(std::string_view text) {
  const auto quantity = take_value(text);
  return quantity ? std::optional(quantity->value) : std::nullopt;
}

bool is_rounding_of(double one, double other) {
  for (double power = 1e2; power < 1e9 && one != other; power *= 10) {
    if (std::round(one * power) / power == other || std::round(other * power) / power == one)
      return true;
  }
  return one == other;
}

}  // namespace assay
