#include <fmt/format.h>

#include "driver/cli/commands.hpp"
#include "driver/study/cleaning.hpp"

namespace assay::cli {
namespace {

List to_list(const std::vector<Orphan>& orphans) {
  List list;
  for (const Orphan& orphan : orphans)
    list.emplace_back(Map{{"kind", orphan.kind},
                          {"id", orphan.job.empty() ? Value(orphan.id) : Value(orphan.job)},
                          {"description", orphan.description}});
  return list;
}

}  // namespace

int clean_command(const Arguments& arguments) {
  Strings warnings;
  const Sweep sweep = clean_study(locate_study(arguments), arguments.dry_run, warnings);
  for (const std::string& warning : warnings) tell_warning(warning);
  if (arguments.json) {
    print_json(Map{{arguments.dry_run ? "would_end" : "ended", to_list(sweep.ended)},
                   {"unconfirmed", to_list(sweep.left)}});
  } else {
    for (const Orphan& orphan : sweep.ended)
      print(fmt::format("{} {}\n", arguments.dry_run ? "would end" : "ended", orphan.describe()));
    for (const Orphan& orphan : sweep.left)
      print(fmt::format("not confirmed gone: {}\n", orphan.describe()));
    if (sweep.ended.empty() && sweep.left.empty()) print("Nothing of this study is running.\n");
  }
  return sweep.left.empty() || arguments.dry_run ? kExitDone : kExitFailed;
}

}  // namespace assay::cli
