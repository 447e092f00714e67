#include "executor/evaluation/ledger.hpp"

#include <fcntl.h>

#include <cmath>

#include "common/base/error.hpp"
#include "common/os/files.hpp"
#include "common/space/json.hpp"

namespace assay::executor {

std::vector<Evaluation> read_ledger(const std::string& path) {
  std::vector<Evaluation> evaluations;
  const std::string text = read_file(path).value_or("");
  for (const std::string_view line : split(text, '\n')) {
    const Value entry = parse_json(line).value_or(Value());
    const auto step = entry["step"].number();
    const Map* metrics = entry["metrics"].as<Map>();
    if (!step || metrics == nullptr) continue;
    evaluations.push_back({to_text(entry["checkpoint"]), to_text(entry["digest"]), *step});
    for (const auto& [name, value] : *metrics)
      evaluations.back().metrics[name] = value.number().value_or(NAN);
  }
  return evaluations;
}

void append_to_ledger(const std::string& path, const Evaluation& evaluation) {
  Map metrics;
  for (const auto& [name, value] : evaluation.metrics) metrics.push_back({name, value});
  const std::string last_byte = read_tail(path, 1);
  const std::string line = (last_byte.empty() || last_byte == "\n" ? "" : "\n") +
                           to_json(Map{{"checkpoint", evaluation.checkpoint},
                                       {"digest", evaluation.digest},
                                       {"step", evaluation.step},
                                       {"eval_seed", evaluation.seed},
                                       {"metrics", metrics}}) +
                           "\n";
  if (!write_all(open_file(path, O_WRONLY | O_CREAT | O_APPEND).get(), line))
    throw_errno("write", path);
}

}  // namespace assay::executor
