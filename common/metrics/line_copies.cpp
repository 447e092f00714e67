#include "common/metrics/line_copies.hpp"

#include <algorithm>

#include "common/metrics/line_text.hpp"

namespace assay {
namespace {

// So many other lines with the metric may stand between a line and its copy.
constexpr std::size_t kReachOfCopy = 16;
constexpr std::ptrdiff_t kFewestOriginals = 3;

// Returns the number that nearly all the counts are multiples of. A value that stays the same for a
// while also repeats its line, but not equally often each time.
std::int64_t usual_count(std::vector<std::int64_t> counts) {
  // The copies of the last line may be yet to come.
  if (counts.size() > 1 && counts.back() < counts.front()) counts.pop_back();
  std::ranges::sort(counts);
  const std::int64_t times = counts[counts.size() / 10];
  const auto others = std::ranges::count_if(counts, [&](auto count) { return count % times != 0; });
  return std::ranges::count(counts, times) >= kFewestOriginals && 10 * others <= std::ssize(counts)
             ? times
             : 1;
}

}  // namespace

Likeness::Likeness(const Line& line)
    : channel_(line.channel),
      text_(std::hash<std::string>()(line.text)),
      message_(std::hash<std::string_view>()(message_of(line.text))) {}

bool LineCopies::is_copy(const Line& line, std::int64_t times) {
  if (times < 2) return false;
  const Likeness likeness(line);
  const auto original = std::ranges::find(awaiting_, likeness, &Original::likeness);
  if (original != awaiting_.end()) {
    if (++original->seen == times) awaiting_.erase(original);
    return true;
  }
  if (awaiting_.size() == kReachOfCopy) awaiting_.pop_front();
  awaiting_.push_back({likeness});
  return false;
}

std::map<std::int64_t, std::int64_t> count_copies(const std::deque<Line>& lines,
                                                  std::string_view name) {
  using Counters = std::map<std::string_view, double>;
  struct Shape {
    std::deque<std::pair<Likeness, Counters>> recent;  // The latest original comes first.
    std::vector<std::int64_t> counts;                  // For each original.
    std::vector<std::int64_t> numbers;
  };
  std::map<std::uint64_t, Shape> shapes;
  Counters counters;
  for (const Line& line : lines) {
    for (const StepMention& counter : line.counters) counters[counter.word] = counter.value;
    if (line.is_redrawn || !line.has_value_of(name)) continue;
    // A line that comes again at a later step, as a learning rate's does, is no copy.
    const std::pair sighting(Likeness(line), line.counters.empty() ? counters : Counters());
    auto& [recent, counts, numbers] = shapes[hash_of_letters(message_of(line.text))];
    if (const auto original = std::ranges::find(recent, sighting); original != recent.end()) {
      ++counts.rbegin()[original - recent.begin()];
    } else {
      if (recent.size() == kReachOfCopy) recent.pop_back();
      recent.push_front(sighting);
      counts.push_back(1);
    }
    numbers.push_back(line.number);
  }
  std::int64_t most = 1;
  for (const auto& [hash, shape] : shapes) most = std::max(most, usual_count(shape.counts));
  std::map<std::int64_t, std::int64_t> by_number;
  for (const auto& [hash, shape] : shapes) {
    // A wording that is too rare to tell may be printed as often as the others.
    const std::int64_t times =
        std::ssize(shape.counts) <= kFewestOriginals && shape.counts[0] == most
            ? most
            : usual_count(shape.counts);
    if (times == 1) continue;
    for (const std::int64_t number : shape.numbers) by_number[number] = times;
  }
  return by_number;
}

}  // namespace assay
