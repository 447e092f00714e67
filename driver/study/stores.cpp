#include "driver/study/stores.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "common/base/error.hpp"
#include "common/remote/local_copy.hpp"

namespace assay {
namespace {

void probe_globs(LoadedStudy& study, const char* key, Strings globs) {
  const StudySpec& spec = study.definition.spec;
  // What follows a placeholder is not known yet.
  for (std::string& glob : globs) {
    if (contains(glob, "{")) glob = glob.substr(0, glob.find('{')) + "*";
  }
  std::erase_if(globs, [](const std::string& glob) {
    return !is_remote(glob) || contains(remote::Address::of(glob).authority, "*");
  });
  if (globs.empty()) return;
  const config::Place& place = study.definition.document.find(key)->place;
  try {
    remote::LocalCopy(globs, remote::LocalCopy::Content::Metrics, spec.command.env).probe();
  } catch (const UsageError& refusal) {
    if (spec.launcher.kind == kLocalLauncher) place.fail(refusal.what());
    if (spec.launcher.setup.empty())
      study.warnings.push_back(
          fmt::format("{}: on this host, {}", place.describe(), refusal.what()));
  } catch (const Error& outage) {
    study.warnings.push_back(
        fmt::format("{}: {}. Trials will wait for it", place.describe(), outage.what()));
  }
}

}  // namespace

void probe_stores(LoadedStudy& study) {
  const StudySpec& spec = study.definition.spec;
  const Strings checkpoints = spec.evaluate ? spec.evaluate->globs : Strings();
  if (std::ranges::none_of(spec.metrics.files + checkpoints, is_remote)) return;
  for (const char* secret : {"AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN"}) {
    if (spec.command.env.contains(secret))
      study.definition.document.find("env")->fail(
          fmt::format("a study's `env` is stored and logged, so {} cannot be in it. Export it in "
                      "your shell, or put it in ~/.aws/credentials",
                      secret));
  }
  probe_globs(study, "metrics", spec.metrics.files);
  probe_globs(study, "evaluate", checkpoints);
}

}  // namespace assay
