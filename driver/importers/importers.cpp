#include "driver/importers/importers.hpp"

#include "common/base/error.hpp"
#include "common/os/files.hpp"
#include "driver/config/study_file.hpp"

namespace assay::importers {

Draft import_file(const std::string& path) {
  Draft draft{.source = file_name_of(path)};
  const config::Node document = config::read_foreign_document(path, draft.warnings);
  if (!import_easyrec(document, draft) && !import_nni(document, draft) &&
      !import_wandb(document, draft)) {
    document.fail(document.find("objective") != nullptr
                      ? "this looks like a study file already. Try `assay check`"
                      : "this is not a W&B sweep (which has `parameters`), an NNI search space "
                        "(`_type` and `_value`) or an EasyRec one (a list of `type` and `name`)");
  }
  // What no rule here foresaw still must not pass in silence.
  const auto failure = failure_of([&] {
    config::parse_study(config::parse_document(draft.text(), "the new file"), "study", ".");
  });
  if (failure) draft.warnings.push_back("mend this by hand: " + *failure);
  return draft;
}

}  // namespace assay::importers
