#include "common/formats/epoch_joiner.hpp"

#include <cmath>

namespace assay {

void EpochJoiner::take(const Series& series, Entry entry) {
  constexpr std::size_t kMostHeld = 10'000;
  const std::string& folder = series.from.folder;
  if (!held_.empty() && (held_.back().second.step != entry.step ||
                         held_.back().first->from.folder != folder || held_.size() == kMostHeld))
    flush();
  if (series.format != Format::Events) return sink_(series, entry);

  const CounterWord* word = find_counter_word(series.tag);
  if (word != nullptr && word->word == "epoch" && std::isfinite(entry.value)) {
    entry.at.epoch = entry.value;
    entry.at.epoch_word = word->word;
    latest_[folder] = entry.at;
  }
  entry.tag = {};
  held_.emplace_back(&series, std::move(entry));
  const auto latest = latest_.find(folder);
  if (latest == latest_.end() || latest->second.step != held_.back().second.step) return;
  for (auto& [its_series, held] : held_) held.at = latest->second;
  flush();
}

void EpochJoiner::pause() {
  if (!held_.empty() && !latest_.contains(held_.back().first->from.folder)) flush();
}

void EpochJoiner::flush() {
  for (const auto& [series, entry] : std::exchange(held_, {})) sink_(*series, entry);
}

}  // namespace assay
