#pragma once

#include <fmt/format.h>

#include <cmath>

#include <algorithm>

#include "common/base/error.hpp"
#include "common/formats/parser.hpp"

namespace assay::fuzz {

class Transcript : public EntrySink {
 public:
  void take(const Entry& entry) override {
    ASSAY_ASSERT(std::isfinite(entry.step.value_or(0)));
    double value = entry.value;
    if (entry.decode) failure_of([&] { value = reduce(entry.decode(), {Operation::Std, true}); });
    text += fmt::format("{} {} {}\n", entry.tag, entry.step.value_or(-1), value);
  }
  void start_session(double step) override { text += fmt::format("start {}\n", step); }
  void complain(const std::string& problem) override { text += problem; }

  std::string text;
};

using ParserMaker = std::unique_ptr<Parser> (*)(const ParserContext&);

inline std::string transcript_of(ParserMaker make, std::string_view bytes, std::size_t block_size) {
  Transcript transcript;
  const auto parser = make({transcript, "file", "round"});
  const auto failure = failure_of([&] {
    for (std::size_t at = 0; at < bytes.size(); at += block_size)
      parser->feed(bytes.substr(at, block_size));
    transcript.text += parser->finish() ? "whole" : "torn";
  });
  return transcript.text + failure.value_or("");
}

// Steps are finite, and how the bytes are split makes no difference.
inline void check_parser(const std::string& format, std::string_view bytes) {
  const ParserMaker make = std::ranges::find(format_entries(), format, &FormatEntry::name)->make;
  ASSAY_ASSERT(transcript_of(make, bytes, bytes.size() + 1) ==
               transcript_of(make, bytes, bytes.size() % 7 + 1));
}

}  // namespace assay::fuzz
