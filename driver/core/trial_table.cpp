#include "driver/core/trial_table.hpp"

#include "common/model/serialization.hpp"

namespace assay {
namespace {

// A trial is serialized together with its runs and its details.
struct TableSchema {};

std::string to_bytes(const Trial& trial, const Strings& details = {}) {
  serialization::Writer<TableSchema> writer;
  writer.array(trial, trial.runs, details);
  return writer.bytes();
}

TrialSummary from_bytes(const std::string& bytes) {
  const auto in_place = [](msgpack::type::object_type, std::size_t, void*) { return true; };
  const auto handle = msgpack::unpack(bytes.data(), bytes.size(), in_place);
  using Reader = serialization::Reader<TableSchema>;
  const auto parts = serialization::items_of(handle.get());
  TrialSummary summary{Reader::get<Trial>(parts[0]), Reader::get<Strings>(parts[2])};
  Reader::read(parts[1], summary.trial.runs);
  return summary;
}

}  // namespace

void TrialTable::add(Trial trial, Strings details) {
  ASSAY_ASSERT(trial.id == size());
  serialized_.push_back(trial.is_done() ? to_bytes(trial, details) : "");
  if (!trial.is_done()) loaded_.emplace(size() - 1, whole({std::move(trial), std::move(details)}));
}

Trial TrialTable::whole(TrialSummary summary) const {
  return summary.details.empty() ? std::move(summary.trial) : complete_(std::move(summary));
}

Trial& TrialTable::load(TrialId id) const {
  if (serialized_.at(id).empty()) return loaded_.at(id);
  Trial& trial = loaded_[id] = copy_of(id);
  std::string().swap(serialized_[id]);
  just_loaded_.push_back(id);
  return trial;
}

Trial TrialTable::copy_of(TrialId id) const {
  return serialized_.at(id).empty() ? loaded_.at(id) : whole(from_bytes(serialized_[id]));
}

void TrialTable::for_each(const std::function<void(const Trial&)>& visit) const {
  for (TrialId id = 0; id < size(); ++id)
    serialized_[id].empty() ? visit(loaded_.at(id)) : visit(copy_of(id));
}

void TrialTable::for_each_summary(const std::function<void(const Trial&)>& visit) const {
  for (TrialId id = 0; id < size(); ++id)
    serialized_[id].empty() ? visit(loaded_.at(id)) : visit(from_bytes(serialized_[id]).trial);
}

std::vector<TrialId> TrialTable::not_done() const {
  std::vector<TrialId> ids;
  for (const auto& [id, trial] : loaded_) {
    if (!trial.is_done()) ids.push_back(id);
  }
  return ids;
}

void TrialTable::compact(const std::vector<Trial>& changed) {
  for (const Trial& trial : changed) just_loaded_.push_back(trial.id);
  for (const TrialId id : std::exchange(just_loaded_, {})) {
    const auto found = loaded_.find(id);
    if (found == loaded_.end() || !found->second.is_done()) continue;
    serialized_[id] = to_bytes(found->second);
    loaded_.erase(found);
  }
}

}  // namespace assay
