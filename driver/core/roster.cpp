#include "driver/core/roster.hpp"

#include "common/model/packing.hpp"

namespace assay {
namespace {

using packing::Is;

// Through bindings, so that a field that is missing here does not compile.
struct Whole {
  static auto fields(Is<Sample> auto& sample) {
    auto& [step, value] = sample;
    return std::tie(step, value);
  }
  static auto fields(Is<StopOrder> auto& order) {
    auto& [a, b, c, d, e] = order;
    return std::tie(a, b, c, d, e);
  }
  static auto fields(Is<Run> auto& run) {
    auto& [a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t, u, v, w] = run;
    return std::tie(a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t, u, v, w);
  }
  static auto fields(Is<Trial> auto& trial) {
    auto& [a, b, c, d, e, f, g, h, i, j, k, l, m, n] = trial;
    return std::tie(a, b, c, d, e, f, g, h, i, j, k, l, m, n);
  }
};

std::string to_bytes(const Trial& trial) {
  packing::Writer<Whole> writer;
  writer.array(trial);
  return writer.bytes();
}

Trial from_bytes(const std::string& bytes) {
  const auto handle = msgpack::unpack(bytes.data(), bytes.size());
  return packing::Reader<Whole>::get<Trial>(packing::items_of(handle.get()).front());
}

}  // namespace

void Roster::add(Trial trial) {
  ASSAY_ASSERT(trial.id == size());
  resting_.push_back(trial.is_done() ? to_bytes(trial) : "");
  if (!trial.is_done()) awake_.emplace(size() - 1, std::move(trial));
}

Trial& Roster::wake(TrialId id) const {
  if (resting_.at(id).empty()) return awake_.at(id);
  woken_.push_back(id);
  return awake_[id] = from_bytes(std::exchange(resting_[id], {}));
}

Trial Roster::copy_of(TrialId id) const {
  return resting_.at(id).empty() ? awake_.at(id) : from_bytes(resting_[id]);
}

void Roster::for_each(const std::function<void(const Trial&)>& visit) const {
  for (TrialId id = 0; id < size(); ++id)
    resting_[id].empty() ? visit(awake_.at(id)) : visit(from_bytes(resting_[id]));
}

std::vector<TrialId> Roster::not_done() const {
  std::vector<TrialId> ids;
  for (const auto& [id, trial] : awake_) {
    if (!trial.is_done()) ids.push_back(id);
  }
  return ids;
}

void Roster::settle(const std::vector<Trial>& changed) {
  for (const Trial& trial : changed) woken_.push_back(trial.id);
  for (const TrialId id : std::exchange(woken_, {})) {
    const auto found = awake_.find(id);
    if (found == awake_.end() || !found->second.is_done()) continue;
    resting_[id] = to_bytes(found->second);
    awake_.erase(found);
  }
}

}  // namespace assay
