#include "optimizers/models/rungs.hpp"

namespace assay {

std::map<double, RungLosses> losses_by_rung(const Records& records, double first_step) {
  std::map<double, RungLosses> rungs{{INFINITY, {}}};
  for (const Record* record : records) {
    for (const Sample& at_rung : record->rung_values) {
      if (at_rung.step >= first_step) rungs.try_emplace(at_rung.step);
    }
  }
  for (std::size_t who = 0; who < records.size(); ++who) {
    const Record& record = *records[who];
    auto next = rungs.begin();
    for (const auto& [step, loss] : record.rung_values) {
      if (step < first_step) continue;
      while (next->first < step) ++next;
      (next++)->second.emplace_back(who, loss);
    }
    if (record.is_bad || record.shortfall > 0) {
      next->second.emplace_back(who, INFINITY);
    } else if (record.state == TrialState::Completed && !record.losses.empty()) {
      for (next = record.rung_values.empty() ? std::prev(rungs.end()) : next; next != rungs.end();
           ++next)
        next->second.emplace_back(who, record.losses.front());
    }
  }
  return rungs;
}

}  // namespace assay
