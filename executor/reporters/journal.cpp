#include "executor/reporters/journal.hpp"

#include <fcntl.h>
#include <fmt/compile.h>
#include <fmt/format.h>

#include <cmath>
#include <utility>

#include "common/base/error.hpp"
#include "common/base/names.hpp"
#include "common/os/files.hpp"

namespace assay::executor {
namespace {

// An executor holds at most 50,000 points that the driver lacks, which take far less than this.
constexpr std::size_t kTailBytes = 32 << 20;
constexpr Duration kShortestAge(20);
constexpr std::string_view kClosed = "closed";
constexpr std::size_t kCells = 11;

// The cells are the number, name, step, value, superseded step and role, and then the series' kind.
std::optional<Point> point_in(const std::vector<std::string_view>& cells) {
  const auto step = parse_float(cells[2]);
  const auto value = parse_float(cells[3]);
  const auto role = from_name<PointRole>(cells[5]);
  if (!step || !std::isfinite(*step) || !value || !role) return std::nullopt;
  Point point{std::string(cells[1]), *step, *value, parse_float(cells[4]), *role};
  if (!std::isfinite(point.supersedes_from.value_or(0))) return std::nullopt;
  const auto source = from_name<Source>(cells[6]);
  const auto preference = parse_integer(cells[7]);
  const auto unit = from_name<StepUnit>(cells[8]);
  const double scale = parse_float(cells[9]).value_or(0);
  if (source && preference && unit && std::isnormal(scale))
    point.series = {*source, *preference, *unit, scale, cells[10] == "true"};
  return point;
}

}  // namespace

JournalTail read_journal(const std::string& path, std::int64_t recorded) {
  const std::string text = read_tail(path, kTailBytes);
  std::vector<std::string_view> lines = split(text, '\n');
  lines.pop_back();  // It is empty, or a crash has cut it short.
  JournalTail tail;
  for (const std::string_view line : lines) {
    // An attempt's first write starts with an empty line, which ends a torn one.
    tail.is_closed = line == kClosed;
    if (parse_integer(line.substr(0, line.find('\t'))) != recorded + std::ssize(tail.points))
      continue;
    const auto cells = split(line, '\t');
    if (auto point = cells.size() == kCells + 1 ? point_in(cells) : std::nullopt)
      tail.points.push_back(std::move(*point));
  }
  return tail;
}

void Journal::add(const Point& point) {
  const auto out = std::back_inserter(unwritten_);
  fmt::format_to(out, FMT_COMPILE("{}\t{}\t{}\t{}\t"), next_number_++, point.name, point.step,
                 point.value);
  if (point.supersedes_from) fmt::format_to(out, "{}", *point.supersedes_from);
  unwritten_.append("\t").append(name_of(point.role));
  // The last tab shows that the line is whole.
  if (const auto& kind = point.series) {
    fmt::format_to(out, FMT_COMPILE("\t{}\t{}\t{}\t{}\t{}\t\n"), name_of(kind->source),
                   kind->preference, name_of(kind->unit), kind->scale, kind->is_provisional);
  } else {
    unwritten_ += "\t\t\t\t\t\t\n";
  }
}

void Journal::flush() {
  if (!unwritten_.empty() && Clock::now() >= started_ + kShortestAge) write();
}

void Journal::finish(bool is_closed, bool may_be_continued) {
  if (!file_ && !may_be_continued && Clock::now() < started_ + kShortestAge) return;
  if (is_closed) unwritten_.append(kClosed) += '\n';
  write();
}

void Journal::write() {
  std::string text = std::exchange(unwritten_, {});
  if (!file_) {
    file_ = open_file(path_, O_WRONLY | O_CREAT | O_APPEND);
    text.insert(0, "\n");
  }
  if (!write_all(file_.get(), text)) throw_errno("write", path_);
}

}  // namespace assay::executor
