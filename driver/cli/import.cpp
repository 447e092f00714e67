#include "driver/cli/commands.hpp"
#include "driver/importers/importers.hpp"

namespace assay::cli {

int import_command(const Arguments& arguments) {
  const importers::Draft draft = importers::import_file(arguments.study);
  arguments.json ? print_json(Map{{"format", draft.format},
                                  {"study", draft.text()},
                                  {"warnings", draft.warnings},
                                  {"to_fill_in", draft.gaps}})
                 : print(draft.text());
  for (const std::string& warning : draft.warnings)
    tell("warning: " + printable(warning, 1000) + "\n");
  if (!draft.gaps.empty())
    tell("Fill in what is marked TODO: " + join(draft.gaps, ", ") + ". Then try `assay check`.\n");
  return kExitDone;
}

}  // namespace assay::cli
