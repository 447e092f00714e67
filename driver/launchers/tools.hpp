#pragma once

#include <string>
#include <string_view>

#include "common/os/run_program.hpp"

namespace assay {

// The last few lines that say anything, on one line.
std::string last_words(std::string_view text, std::size_t most_lines = 3);

// Throws Error with what the program said, unless it succeeds.
ProgramResult run_tool(const Strings& argv, const ProgramOptions& options);

// The fields of each line that has exactly `count`, without their padding.
std::vector<Strings> rows_of(std::string_view text, char separator, std::size_t count);

std::string login_name();

constexpr std::int64_t to_mebibytes(std::int64_t bytes) { return (bytes + (1 << 20) - 1) >> 20; }

}  // namespace assay
