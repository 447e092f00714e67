#include "common/metrics/pattern.hpp"

#include <fmt/format.h>
#include <re2/re2.h>

#include <cmath>
#include <vector>

#include "common/base/error.hpp"
#include "common/metrics/printed_numbers.hpp"

namespace assay {

Pattern::Pattern(const std::string& text) {
  // Older RE2 knows only Python's spelling of a named group.
  std::string spelled = text;
  RE2::GlobalReplace(&spelled, R"(\(\?<(value|step)>)", R"((?P<\1>)");
  regex_ = std::make_shared<RE2>(spelled, RE2::Quiet);
  if (!regex_->ok()) {
    throw UsageError(
        fmt::format("the pattern is not valid: {}. Write it in RE2's syntax, which "
                    "has no lookaround or back-references",
                    printable(regex_->error())));
  }
  const auto& groups = regex_->NamedCapturingGroups();
  if (groups.contains("step")) step_group_ = groups.at("step");
  value_group_ = step_group_ == 1 ? 2 : 1;
  if (groups.contains("value")) value_group_ = groups.at("value");
  if (value_group_ > regex_->NumberOfCapturingGroups()) {
    throw UsageError(R"(the pattern captures no value. Put brackets around it: 'loss (\S+)')");
  }
}

std::optional<Mention> Pattern::find(std::string_view line, std::size_t from) const {
  std::vector<re2::StringPiece> groups(std::max(value_group_, step_group_) + 1);
  if (line.empty() || !regex_->Match({line.data(), line.size()}, from, line.size(), RE2::UNANCHORED,
                                     groups.data(), static_cast<int>(groups.size()))) {
    return std::nullopt;
  }
  const auto number_in = [&](int group) {
    return leading_value({groups[group].data(), groups[group].size()});
  };
  const auto value = number_in(value_group_);
  if (!value) return std::nullopt;
  const auto begin = static_cast<std::size_t>(groups[value_group_].data() - line.data());
  Mention match = unlabelled("", {*value}, begin, begin + groups[value_group_].size());
  if (step_group_ != 0) match.step = number_in(step_group_);
  if (!std::isfinite(match.step.value_or(0))) match.step.reset();
  return match;
}

}  // namespace assay
