#include "common/metrics/line_copies.hpp"

#include <algorithm>
#include <cmath>

#include "common/metrics/line_text.hpp"

namespace assay {
namespace {

// A copy is looked for among so many of the latest originals.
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

// Checks whether processes may differ in the number at `at` although they report the same thing.
// Each has its own rank, its own times, and its own loss on the training data.
bool may_vary(const Line& line, std::size_t at, std::size_t size, std::string_view name) {
  const std::string_view text = line.text;
  const auto is_own = [&](const Mention& one) {
    return one.name == name && one.begin <= at && at < one.end;
  };
  if (std::ranges::any_of(line.values, is_own)) return false;
  std::string_view word = text.substr(0, text.substr(0, at).find_last_not_of(" :=[(") + 1);
  word.remove_prefix(word.rend() - std::find_if_not(word.rbegin(), word.rend(), is_letter));
  const bool is_clock = char_at(text, at - 1) == ':' && is_digit(char_at(text, at - 2));
  // Without a counter, a line's other measurements are all that shows that it is a later one.
  return is_clock || char_at(text, at + size) == 's' ||
         is_among(word, "rank gpu worker time elapsed took") ||
         (!line.counters.empty() && contains(text.substr(at, size), "."));
}

std::size_t hash_of(const Line& line, std::size_t at, std::size_t end, std::string_view name) {
  std::string kept;
  while (at < end) {
    const std::size_t size = length_of_number(line.text, at);
    if (size == 0 ? !is_space(line.text[at]) : !may_vary(line, at, size, name))
      kept.append(line.text, at, std::max<std::size_t>(size, 1));
    at += std::max<std::size_t>(size, 1);
  }
  return std::hash<std::string>()(kept);
}

}  // namespace

Likeness::Likeness(const Line& line, std::string_view name) : channel_(line.channel) {
  const std::size_t start = logger_of(line.text).size();
  logger_ = hash_of(line, 0, start, name);
  message_ = hash_of(line, start, line.text.size(), name);
}

bool LineCopies::is_copy(const Line& line, std::int64_t times) {
  if (times < 2 || !line.has_value_of(name_)) return false;
  const Likeness likeness(line, name_);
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
  struct Original {
    const Line* line = nullptr;
    double value = 0;
    Counters counters;
    std::optional<Likeness> likeness;  // Few lines need it, and it is slow to make.
  };
  const auto likeness_of = [&](Original& one) {
    return one.likeness ? *one.likeness : one.likeness.emplace(*one.line, name);
  };
  struct Shape {
    std::deque<Original> recent;       // The latest comes first.
    std::vector<std::int64_t> counts;  // For each original.
    std::vector<std::int64_t> numbers;
  };
  std::map<std::uint64_t, Shape> shapes;
  Counters counters;
  for (const Line& line : lines) {
    for (const StepMention& counter : line.counters) counters[counter.word] = counter.value;
    const auto mention = std::ranges::find(line.values, name, &Mention::name);
    if (line.is_redrawn || mention == line.values.end()) continue;
    // A line that comes again at a later step, as a learning rate's does, is no copy.
    Original own{&line, mention->quantity.value, line.counters.empty() ? counters : Counters()};
    const auto is_original = [&](Original& other) {
      return !std::islessgreater(other.value, own.value) && is_at_same_steps(*other.line, line) &&
             other.counters == own.counters && likeness_of(other) == likeness_of(own);
    };
    auto& [recent, counts, numbers] =
        shapes[hash_of_letters(std::string_view(line.text).substr(logger_of(line.text).size()))];
    if (const auto original = std::find_if(recent.begin(), recent.end(), is_original);
        original != recent.end()) {
      ++counts.rbegin()[original - recent.begin()];
    } else {
      if (recent.size() == kReachOfCopy) recent.pop_back();
      recent.push_front(std::move(own));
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
