#pragma once

#include <string_view>

#include "common/base/error.hpp"
#include "common/os/fd.hpp"
#include "common/space/json.hpp"

// Results go to stdout, and everything else to stderr.
namespace assay::cli {

inline void print(std::string_view text) {
  if (!write_all(STDOUT_FILENO, text)) throw_errno("write the output");
}

inline void print_json(const Value& value) { print(to_pretty_json(value)); }

inline void tell(std::string_view text) { write_all(STDERR_FILENO, text); }

}  // namespace assay::cli
