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
  static auto fields(Is<Outline> auto& outline) { return std::tie(outline.trial, outline.details); }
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
  packing::Writer<Whole> writer;
  writer.array(trial, details);
  return writer.bytes();
}

Outline from_bytes(const std::string& bytes) {
  const auto in_place = [](msgpack::type::object_type, std::size_t, void*) { return true; };
  const auto handle = msgpack::unpack(bytes.data(), bytes.size(), in_place);
  return packing::Reader<Whole>::get<Outline>(handle.get());
}

}  // namespace

void Roster::add(Trial trial, Strings details) {
  ASSAY_ASSERT(trial.id == size());
  resting_.push_back(trial.is_done() ? to_bytes(trial, details) : "");
  if (!trial.is_done()) awake_.emplace(size() - 1, whole({std::move(trial), std::move(details)}));
}

Trial Roster::whole(Outline outline) const {
  return outline.details.empty() ? std::move(outline.trial) : complete_(std::move(outline));
}

Trial& Roster::wake(TrialId id) const {
  if (resting_.at(id).empty()) return awake_.at(id);
  Trial& trial = awake_[id] = copy_of(id);
  std::string().swap(resting_[id]);
  woken_.push_back(id);
  return trial;
}

Trial Roster::copy_of(TrialId id) const {
  return resting_.at(id).empty() ? awake_.at(id) : whole(from_bytes(resting_[id]));
}

void Roster::for_each(const std::function<void(const Trial&)>& visit) const {
  for (TrialId id = 0; id < size(); ++id)
    resting_[id].empty() ? visit(awake_.at(id)) : visit(copy_of(id));
}

void Roster::for_each_outline(const std::function<void(const Trial&)>& visit) const {
  for (TrialId id = 0; id < size(); ++id)
    resting_[id].empty() ? visit(awake_.at(id)) : visit(from_bytes(resting_[id]).trial);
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
