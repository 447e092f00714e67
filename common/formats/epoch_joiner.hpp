#pragma once

#include <functional>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "common/formats/series.hpp"

namespace assay {

// An event has only a step, but Lightning and Hugging Face write the epoch as one more scalar after
// the others of that step. This holds those back until it has come, and gives it to them.
class EpochJoiner {
 public:
  using Sink = std::function<void(const Series&, const Entry&)>;

  explicit EpochJoiner(Sink sink) : sink_(std::move(sink)) {}

  // The entry is a scalar. Its tag is not passed on.
  void take(const Series& series, Entry entry);

  // The files have no more for now. An epoch is awaited only where one has come before.
  void pause();
  void flush();

 private:
  Sink sink_;
  std::vector<std::pair<const Series*, Entry>> held_;  // They share a folder and a step.
  std::map<std::string, Position> latest_;             // By folder, where there has been an epoch.
};

}  // namespace assay
