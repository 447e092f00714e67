#include "common/metrics/printed_lists.hpp"

namespace assay {

std::vector<Mention> list_at(std::string_view line, std::size_t at, std::string_view separators) {
  constexpr std::size_t kMostItems = 8;
  std::string_view rest = line.substr(at);
  skip_wrapper(rest);
  const bool is_enclosed = skip_one(rest, "[{(");
  std::vector<Mention> items;
  for (skip_all(rest, kBlanks); !rest.empty(); skip_all(rest, separators)) {
    Mention item{.is_of_list = true};
    if (is_enclosed && skip_one(rest, kQuotes)) {
      item.remark = rest.substr(0, rest.find_first_of(kQuotes));
      rest.remove_prefix(item.remark.size());
      skip_all(rest, "'\": ");
    }
    const bool is_wrapped = skip_wrapper(rest);
    item.begin = line.size() - rest.size();
    const auto number = take_number(rest);
    item.end = line.size() - rest.size();
    skip_one(rest, is_wrapped ? ")" : "%");
    // Whole numbers are shapes and counts, and a word after a number is its unit or its name.
    if (!number || (number->is_integer && (items.empty() || !is_enclosed)) ||
        (!is_enclosed && is_letter(char_at(trim(rest), 0)) && char_at(line, item.begin - 1) != '/'))
      break;
    // sacreBLEU follows its score with the precisions, as in `7.5 41.8/16.6`.
    if (rest.starts_with('/') && !contains(separators, "/")) break;
    item.quantity = *number;
    // Of a long list, the first numbers are kept, and the last.
    if (items.size() == kMostItems) items.pop_back();
    items.push_back(std::move(item));
  }
  return items.size() > 1 || (!items.empty() && !items[0].remark.empty()) ? items
                                                                          : std::vector<Mention>();
}

std::vector<Mention> paired_values(std::string_view line, std::size_t start, std::size_t end) {
  constexpr std::size_t kLongestNames = 60;
  std::size_t sign = end;
  while (!is_one_of(char_at(line, sign), ":=") &&
         !(char_at(line, sign) == ' ' && is_digit(char_at(line, sign + 1)))) {
    if (++sign >= std::min(line.size(), end + kLongestNames)) return {};
  }
  std::vector<Mention> items =
      list_at(line, std::min(line.find_first_not_of(kBlanks, sign + 1), line.size()), " \t,/");
  if (items.size() < 2) return {};
  const char separator = line[items[1].begin - 1] == '/' ? '/' : ',';
  const std::string_view before = line.substr(0, start);
  const std::string_view after = line.substr(end, sign - end);
  const auto later = static_cast<std::size_t>(std::ranges::count(after, separator));
  // One comma before the name may just as well end a clause, as in `test set, recall: [0.1, 0.3]`.
  const bool ends_names =
      separator == ',' && later == 0 && (items.size() > 2 || is_one_of(char_at(after, 0), "])")) &&
      std::ranges::count(before.substr(before.find_last_of(":=|[(") + 1), ',') + 1 ==
          std::ssize(items);
  if (ends_names || after.starts_with(separator) || (separator == '/' && before.ends_with('/'))) {
    if (later >= items.size()) return {};
    items[items.size() - 1 - later].is_of_list = false;
    return {items[items.size() - 1 - later]};
  }
  const std::size_t slash = line.rfind('/', sign);
  if (separator != '/' || slash == std::string_view::npos) return {};
  const std::string_view labels = line.substr(line.find_last_of(" \t([", slash) + 1);
  const auto words = split(labels.substr(0, labels.find_first_of(" \t)]:=")), '/');
  if (words.size() != items.size()) return {};
  for (std::size_t index = 0; index < items.size(); ++index) items[index].remark = words[index];
  return items;
}

}  // namespace assay
