#include "common/formats/epoch_joiner.hpp"

#include <algorithm>
#include <cmath>

namespace assay {

void EpochJoiner::take(const Series& series, Entry entry) {
  constexpr std::size_t kMostHeld = 10'000;
  const std::string& folder = series.from.folder;
  if (!held_.empty() && (held_.back().second.step != entry.step ||
                         held_.back().first->from.folder != folder || held_.size() == kMostHeld))
    flush();
  if (series.format != Format::Events) return sink_(series, entry, PointRole::Report);

  const KnownWord* word = find_counter_word(series.tag);
  if (word != nullptr && word->word == "epoch" && std::isfinite(entry.value)) {
    entry.at.epoch = entry.value;
    entry.at.epoch_word = word->word;
    latest_[folder] = entry.at;
  }
  entry.tag = {};
  held_.emplace_back(&series, std::move(entry));
  const auto latest = latest_.find(folder);
  if (latest == latest_.end() || latest->second.step != held_.back().second.step) return;
  for (std::size_t index = 0; index < held_.size(); ++index) {
    auto& [its_series, held] = held_[index];
    held.at = latest->second;
    if (index < passed_) sink_(*its_series, held, PointRole::Correction);
  }
  flush();
}

void EpochJoiner::pass_on() {
  for (; passed_ < held_.size(); ++passed_)
    sink_(*held_[passed_].first, held_[passed_].second, PointRole::Report);
}

void EpochJoiner::pause() {
  if (!held_.empty() && !latest_.contains(held_.back().first->from.folder)) pass_on();
}

bool EpochJoiner::holds(const Series& series) const {
  return std::ranges::any_of(held_, [&](const auto& held) { return held.first == &series; });
}

void EpochJoiner::flush() {
  pass_on();
  held_.clear();
  passed_ = 0;
}

}  // namespace assay
