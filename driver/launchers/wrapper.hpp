#pragma once

#include <string>

#include "common/model/records.hpp"
#include "driver/launchers/site.hpp"

// The command that starts an executor, and the script around it.
namespace assay {

// The one beside this program comes first, because it is of the same release. Throws Error.
std::string executor_program();
// All but the folder to join.
Strings executor_options(const Site& site, const Executor& executor);

// Fills in the user's template, or else the installed one of that name. The values are shell text.
// Throws UsageError.
std::string fill_wrapper(const Site& site, const JobSpec& job, const std::string& name,
                         const TextMap& values);

// `bundle` is shell text for where the job's bundle is unpacked, if files travel. `more_options`
// are shell text too.
std::string executor_script(const Site& site, const Executor& executor, const std::string& name,
                            const std::string& bundle, Duration notice,
                            const std::string& more_options = "");

}  // namespace assay
