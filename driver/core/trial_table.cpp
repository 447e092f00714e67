#include "driver/core/trial_table.hpp"

#include "common/model/serialization.hpp"

namespace assay {
namespace {

using serialization::Is;

// Through bindings, so that a field that is missing here does not compile.
struct Whole {
  static auto fields(Is<Sample> auto& sample) {
    auto& [step, value] = sample;
    return std::tie(step, value);
  }
  static auto fields(Is<TrialSummary> auto& summary) {
    return std::tie(summary.trial, summary.details);
  }
  static auto fields(Is<StopOrder> auto& order) {
    auto& [a, b, c, d, e] = order;
    return std::tie(a, b, c, d, e);
  }
  static auto fields(Is<SeriesKind> auto& kind) {
    auto& [a, b, c, d, e] = kind;
    return std::tie(a, b, c, d, e);
  }
  static auto fields(Is<Run> auto& run) {
    auto& [a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t, u, v, w, x, y, z] = run;
    return std::tie(a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t, u, v, w, x, y, z);
  }
  static auto fields(Is<Trial> auto& trial) {
    auto& [a, b, c, d, e, f, g, h, i, j, k, l, m, n] = trial;
    return std::tie(a, b, c, d, e, f, g, h, i, j, k, l, m, n);
  }
};

std::string to_bytes(const Trial& trial, const Strings& details = {}) {
  serialization::Writer<Whole> writer;
  writer.array(trial, details);
  return writer.bytes();
}

TrialSummary from_bytes(const std::string& bytes) {
  const auto in_place = [](msgpack::type::object_type, std::size_t, void*) { return true; };
  const auto handle = msgpack::unpack(bytes.data(), bytes.size(), in_place);
  return serialization::Reader<Whole>::get<TrialSummary>(handle.get());
}

}  // namespace

void TrialTable::add(Trial trial, Strings details) {
  ASSAY_ASSERT(trial.id == size());
  resting_.push_back(trial.is_done() ? to_bytes(trial, details) : "");
  if (!trial.is_done()) awake_.emplace(size() - 1, whole({std::move(trial), std::move(details)}));
}

Trial TrialTable::whole(TrialSummary summary) const {
  return summary.details.empty() ? std::move(summary.trial) : complete_(std::move(summary));
}

Trial& TrialTable::wake(TrialId id) const {
  if (resting_.at(id).empty()) return awake_.at(id);
  Trial& trial = awake_[id] = copy_of(id);
  std::string().swap(resting_[id]);
  woken_.push_back(id);
  return trial;
}

Trial TrialTable::copy_of(TrialId id) const {
  return resting_.at(id).empty() ? awake_.at(id) : whole(from_bytes(resting_[id]));
}

void TrialTable::for_each(const std::function<void(const Trial&)>& visit) const {
  for (TrialId id = 0; id < size(); ++id)
    resting_[id].empty() ? visit(awake_.at(id)) : visit(copy_of(id));
}

void TrialTable::for_each_summary(const std::function<void(const Trial&)>& visit) const {
  for (TrialId id = 0; id < size(); ++id)
    resting_[id].empty() ? visit(awake_.at(id)) : visit(from_bytes(resting_[id]).trial);
}

std::vector<TrialId> TrialTable::not_done() const {
  std::vector<TrialId> ids;
  for (const auto& [id, trial] : awake_) {
    if (!trial.is_done()) ids.push_back(id);
  }
  return ids;
}

void TrialTable::settle(const std::vector<Trial>& changed) {
  for (const Trial& trial : changed) woken_.push_back(trial.id);
  for (const TrialId id : std::exchange(woken_, {})) {
    const auto found = awake_.find(id);
    if (found == awake_.end() || !found->second.is_done()) continue;
    resting_[id] = to_bytes(found->second);
    awake_.erase(found);
  }
}

}  // namespace assay
