#pragma once

#include "common/command/invocation.hpp"

namespace assay::executor {

// All of a trial's variables. Assay's own come first in precedence, then the study's, then those
// that the executor inherited, and last defaults such as thread counts.
TextMap environment_for(const RunSpec& run, const RunContext& context, TextMap of_study,
                        std::int64_t slot, const Strings& peers);

}  // namespace assay::executor
