#pragma once

#include <fmt/format.h>

#include "tests/common/scan.hpp"

// Checks the curve that a whole log gives, with either kind of line end, and whether it is in
// doubt.
namespace assay::test {

struct LogCase {
  const char* name;
  std::string log;
  const char* curve;
};

inline std::string with_windows_line_ends(const std::string& log) {
  std::string converted;
  for (const char c : log) converted += c == '\n' ? "\r\n" : std::string{c};
  return converted;
}

inline void expect_read(std::initializer_list<LogCase> cases, bool is_in_doubt) {
  for (const auto& [name, log, curve] : cases) {
    for (const std::string& bytes : {log, with_windows_line_ends(log)}) {
      Scan scan(spec_of(name));
      EXPECT_EQ(scan.feed(bytes).finish().text(), fmt::format("{} {}", name, curve)) << bytes;
      const std::string warnings = scan.warnings();
      EXPECT_EQ(!warnings.empty(), is_in_doubt) << bytes << warnings;
    }
  }
}

inline void expect_clear(std::initializer_list<LogCase> cases) { expect_read(cases, false); }
inline void expect_doubt(std::initializer_list<LogCase> cases) { expect_read(cases, true); }

}  // namespace assay::test
