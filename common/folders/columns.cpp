#include "common/folders/columns.hpp"

#include <fcntl.h>
#include <fmt/format.h>

#include <algorithm>
#include <optional>

#include "common/base/encoding.hpp"
#include "common/base/error.hpp"
#include "common/metrics/csv.hpp"
#include "common/os/files.hpp"

namespace assay {
namespace {

constexpr std::size_t kBlockBytes = 1 << 20;
constexpr std::size_t kLongestRowBytes = 8 << 20;
constexpr std::size_t kOpeningBytes = 4 << 20;
constexpr int kMostRowsAboveHeader = 50;

using Cells = std::vector<std::string_view>;

// Where the quoted cell whose opening quote is at `at` is closed.
std::size_t closing_quote(std::string_view text, std::size_t at) {
  at = text.find('"', at + 1);
  while (at != std::string_view::npos && at + 1 < text.size() && text[at + 1] == '"')
    at = text.find('"', at + 2);
  return at;
}

// Cuts the first row into cells, still quoted, and gives its length without the line break.
// Nothing while a quote is open.
std::optional<std::size_t> split_row(std::string_view text, char separator, Cells& cells) {
  cells.clear();
  for (std::size_t start = 0, at = 0;; start = ++at) {
    while (at < text.size() && text[at] == ' ') ++at;
    if (at < text.size() && text[at] == '"') at = closing_quote(text, at);
    if (at == std::string_view::npos) return std::nullopt;
    while (at < text.size() && text[at] != separator && text[at] != '\n' && text[at] != '\r') ++at;
    cells.push_back(text.substr(start, at - start));
    if (at == text.size() || text[at] != separator) return at;
  }
}

std::string opening_of(const std::string& path, TableShape& shape) {
  if (is_folder(path))
    throw Error(fmt::format("{} is a folder. Name a CSV or TSV file", shown_path(path)));
  std::optional<std::string> bytes = read_file(path, kOpeningBytes);
  if (!bytes)
    throw Error(fmt::format("{} was not found. Its path starts at the study file's folder",
                            shown_path(path)));
  shape.wide_encoding = wide_encoding(*bytes);
  std::string text =
      shape.wide_encoding != nullptr ? take_as_utf8(*bytes, shape.wide_encoding) : *bytes;
  if (trim(text).empty())
    throw Error(
        fmt::format("{} is empty. It needs a header that names its columns", shown_path(path)));
  if (text.starts_with("\x1f\x8b") || text.starts_with("PK\x03\x04") || text.starts_with("PAR1") ||
      text.find('\0') < 1000) {
    throw Error(
        fmt::format("{} is not a text table: it may be compressed, Parquet or a spreadsheet. Save "
                    "it as CSV",
                    shown_path(path)));
  }
  return text;
}

Strings names_in(const Cells& cells) {
  Strings names;
  for (const std::string_view cell : cells) {
    const std::string name = csv_text(cell);
    names.push_back(std::ranges::all_of(name, is_ascii) ? name
                                                        : narrow_to_utf8(name).value_or(name));
  }
  return names;
}

class ColumnFilter {
 public:
  ColumnFilter(const std::string& path, const TableShape& shape, const Strings& dropped)
      : path_(path), shape_(shape), unseen_title_(shape.header_offset) {
    for (const std::string& column : shape.columns)
      is_kept_.push_back(is_listed(column, dropped) ? 0 : 1);
  }

  // Takes the whole rows from `text`, or all of it at the end.
  std::string take(std::string& text, bool is_last) {
    std::string out = text.substr(0, unseen_title_);
    out.reserve(text.size());
    unseen_title_ -= out.size();
    std::string_view rest = std::string_view(text).substr(out.size());
    while (!rest.empty()) {
      const auto length = split_row(rest, shape_.separator, cells_);
      if (!length || (*length == rest.size() && !is_last)) break;
      if (const auto problem = put_row(out)) fail(text, rest, *problem);
      out.append(rest.substr(*length, 1));
      rest.remove_prefix(std::min(*length + 1, rest.size()));
    }
    if (rest.size() > (is_last ? 0 : kLongestRowBytes))
      fail(text, rest,
           is_last ? "a quote is never closed. Close it, and double any quote inside a cell"
                   : "the row is over 8 MiB long. Is a quote never closed?");
    lines_ += lines_before(text, rest);
    text.erase(0, text.size() - rest.size());
    return out;
  }

 private:
  std::optional<std::string> put_row(std::string& out) const {
    // An empty row or a remark.
    if (cells_.size() == 1) {
      out += cells_.front();
      return std::nullopt;
    }
    const std::size_t start = out.size();
    std::size_t kept = 0;
    for (std::size_t column = 0; column < cells_.size(); ++column) {
      const bool is_extra = column >= is_kept_.size();
      if (is_extra && !trim(cells_[column]).empty()) {
        return fmt::format(
            "the row has {} cells, and the header names {}. Quote cells that hold a '{}', and name "
            "every column",
            cells_.size(), is_kept_.size(),
            shape_.separator == '\t' ? "tab" : std::string(1, shape_.separator));
      }
      if (!is_extra && is_kept_[column] == 0) continue;
      if (kept++ > 0) out += shape_.separator;
      out += cells_[column];
    }
    if (out.size() == start) out += "\"\"";  // Or readers would skip the row.
    return std::nullopt;
  }

  static std::int64_t lines_before(std::string_view text, std::string_view rest) {
    text.remove_suffix(rest.size());
    return std::ranges::count(text, contains(text, "\n") ? '\n' : '\r');
  }

  [[noreturn]] void fail(std::string_view text, std::string_view rest,
                         std::string_view problem) const {
    throw Error(fmt::format("{}:{}: {}", shown_path(path_), lines_ + lines_before(text, rest) + 1,
                            problem));
  }

  const std::string& path_;
  const TableShape& shape_;
  std::vector<char> is_kept_;
  std::size_t unseen_title_;
  std::int64_t lines_ = 0;
  Cells cells_;
};

}  // namespace

TableShape shape_of_table(const std::string& path, const Strings& expected) {
  TableShape shape;
  const std::string text = opening_of(path, shape);
  std::pair<std::int64_t, std::size_t> best{-1, 0};  // Names found, then cells.
  std::size_t offset = text.starts_with(kUtf8Mark) ? kUtf8Mark.size() : 0;
  Cells cells;
  for (int row = 0; row <= kMostRowsAboveHeader && offset < text.size(); ++row) {
    for (const char separator : {',', '\t', ';', '|'}) {
      if (!split_row(std::string_view(text).substr(offset), separator, cells)) continue;
      Strings names = names_in(cells);
      const std::int64_t found = std::ranges::count_if(
          expected, [&](const std::string& name) { return is_listed(name, names); });
      // Only a row of one cell, such as a title, gives way to a later one that has no more names.
      const bool may_widen = offset == shape.header_offset || best.second == 1;
      if (found < best.first ||
          (found == best.first && (!may_widen || names.size() <= best.second)))
        continue;
      best = {found, names.size()};
      shape = {separator, offset, std::move(names), shape.wide_encoding};
    }
    offset = text.find_first_not_of("\r\n", text.find_first_of("\r\n", offset));
  }
  for (const std::string& name : expected) {
    if (!is_listed(name, shape.columns))
      throw Error(fmt::format("{} has no column '{}'.{}", shown_path(path), printable(name, 60),
                              suggest(name, shape.columns)));
  }
  return shape;
}

void read_rows(const std::string& path, const TableShape& shape,
               const std::function<void(const Cells&, std::int64_t line)>& visit) {
  const std::string bytes = read_file(path).value_or("");
  const std::optional<std::string> text =
      shape.wide_encoding != nullptr ? to_utf8(bytes, shape.wide_encoding) : bytes;
  if (!text)
    throw Error(fmt::format("{} is not valid {}. Save it again, as UTF-8", shown_path(path),
                            shape.wide_encoding));
  const char line_end = contains(*text, "\n") ? '\n' : '\r';
  std::string_view rest = std::string_view(*text).substr(shape.header_offset);
  std::int64_t line = 1 + std::ranges::count(text->substr(0, shape.header_offset), line_end);
  Cells cells;
  for (bool is_header = true; !rest.empty(); is_header = false) {
    const auto length = split_row(rest, shape.separator, cells);
    if (!length)
      throw Error(fmt::format("{}:{}: a quote is never closed. Close it", shown_path(path), line));
    if (!is_header &&
        std::ranges::any_of(cells, [](std::string_view cell) { return !trim(cell).empty(); }))
      visit(cells, line);
    line += std::ranges::count(rest.substr(0, *length + 1), line_end);
    rest.remove_prefix(std::min(*length + 1, rest.size()));
  }
}

void drop_columns(const std::string& path, const TableShape& shape, const Strings& dropped,
                  const std::function<bool(std::string_view)>& write) {
  if (!dropped.empty() && std::ranges::all_of(shape.columns, [&](const std::string& name) {
        return is_listed(name, dropped);
      }))
    throw Error(
        fmt::format("no column of {} would be left. Keep at least the label", shown_path(path)));
  const Fd file = open_file(path, O_RDONLY);
  const char* wide = shape.wide_encoding;
  ColumnFilter dropper(path, shape, dropped);
  std::string undecoded;
  std::string text;
  for (std::int64_t offset = 0;;) {
    const std::string block = read_range(file.get(), offset, kBlockBytes, path);
    offset += std::ssize(block);
    if (dropped.empty()) {
      if (block.empty() || !write(block)) return;
      continue;
    }
    text += wide != nullptr ? take_as_utf8(undecoded += block, wide) : block;
    if (undecoded.size() > (block.empty() ? 0 : 3))
      throw Error(
          fmt::format("{} is not valid {}. Save it again, as UTF-8", shown_path(path), wide));
    const std::string out = dropper.take(text, block.empty());
    if (!write(wide != nullptr ? from_utf8(out, wide) : out) || block.empty()) return;
  }
}

}  // namespace assay
