#include "driver/importers/distributions.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "optimizers/models/normal.hpp"
#include "optimizers/statistics/inference.hpp"

namespace assay::importers {
namespace {

using Family = Distribution::Family;

constexpr double kMostListed = 16;
constexpr double kLargestExact = 1e15;

double share_below(const Distribution& distribution, double value) {
  if (distribution.family == Family::Beta)
    return statistics::beta_cdf(distribution.first, distribution.second,
                                std::clamp(value, 0.0, 1.0));
  if (distribution.log && value <= 0) return 0;
  const auto scaled = [&](double number) { return distribution.log ? std::log(number) : number; };
  if (distribution.family == Family::Normal)
    return normal_cdf((scaled(value) - distribution.first) / distribution.second);
  return std::clamp((scaled(value) - scaled(distribution.first)) /
                        (scaled(distribution.second) - scaled(distribution.first)),
                    0.0, 1.0);
}

Value weight_between(const Distribution& distribution, double low, double high) {
  return parse_float(fmt::format("{:.4g}",
                                 share_below(distribution, high) - share_below(distribution, low)))
      .value_or(0);
}

Map smooth_form(const Distribution& distribution) {
  constexpr int kPieces = 20;
  if (distribution.family != Family::Beta) {
    Map form{{distribution.family == Family::Uniform ? "float" : "normal",
              List{distribution.first, distribution.second}}};
    if (distribution.log) form.push_back({"log", true});
    return form;
  }
  List pieces;
  List weights;
  for (int piece = 0; piece < kPieces; ++piece) {
    const double low = tidied(1.0 * piece / kPieces);
    const double high = tidied((piece + 1.0) / kPieces);
    pieces.emplace_back(Map{{"float", List{low, high}}});
    weights.push_back(weight_between(distribution, low, high));
  }
  return {{"choice", pieces}, {"weights", weights}};
}

class Quantiser {
 public:
  Quantiser(const Distribution& distribution, const Value& quantum)
      : law_(distribution),
        quantum_(quantum),
        step_(quantum.number().value_or(1)),
        first_(std::nearbyint((distribution.family == Family::Uniform ? distribution.first : 0) /
                              step_)),
        last_(std::nearbyint((distribution.family == Family::Uniform ? distribution.second : 1) /
                             step_)) {}

  bool has_few_values() const {
    return law_.family != Family::Normal && last_ - first_ < kMostListed;
  }
  bool is_range() const {
    return law_.family == Family::Uniform && (!law_.log || first_ > 0) &&
           value_at(first_) == tidied(first_ * step_) && value_at(last_) == tidied(last_ * step_);
  }
  bool leaves_bounds() const {
    return law_.family == Family::Uniform &&
           (value_at(first_).number() < law_.first || value_at(last_).number() > law_.second);
  }
  std::string ends() const {
    return fmt::format("{} to {}", to_text(value_at(first_)), to_text(value_at(last_)));
  }

  Map listed() const {
    List options;
    List weights;
    for (int count = 0; count <= last_ - first_; ++count) {
      const double index = first_ + count;
      const Value weight = weight_between(law_, (index - 0.5) * step_, (index + 0.5) * step_);
      if (weight.number() < 1e-9) continue;
      options.push_back(value_at(index));
      weights.push_back(weight);
    }
    return {{"choice", options}, {"weights", weights}};
  }

  Map range() const {
    Map form{{quantum_.as<double>() != nullptr ? "float" : "int",
              List{value_at(first_), value_at(last_)}}};
    if (law_.log) form.push_back({"log", true});
    if (step_ != 1 || quantum_.as<double>() != nullptr) form.push_back({"step", quantum_});
    return form;
  }

  Map formula(const std::string& raw) const {
    std::string text = fmt::format("round({0} / {1}) * {1}", raw, to_text(quantum_));
    if (quantum_.as<double>() != nullptr) text = fmt::format("round({}, 12)", text);
    if (law_.is_clipped && law_.family == Family::Uniform)
      text = fmt::format("min(max({}, {}), {})", text, to_text(typed(law_.first)),
                         to_text(typed(law_.second)));
    return {{"expr", text}};
  }

 private:
  Value typed(double number) const {
    const bool is_whole = quantum_.as<double>() == nullptr && number == std::floor(number) &&
                          std::abs(number) < kLargestExact;
    return is_whole ? Value(std::llround(number)) : Value(number);
  }

  Value value_at(double index) const {
    const double value = tidied(index * step_);
    return typed(law_.is_clipped ? std::clamp(value, law_.first, law_.second) : value);
  }

  const Distribution& law_;
  const Value& quantum_;
  double step_;
  double first_;
  double last_;
};

void check(const config::Node& node, const Distribution& distribution) {
  if (!std::isfinite(distribution.first) || !std::isfinite(distribution.second))
    node.fail("its numbers are too large");
  if (distribution.family == Family::Uniform && distribution.first >= distribution.second)
    node.fail("its lower bound is not below its upper one");
  if (distribution.family == Family::Uniform && distribution.log && distribution.first <= 0)
    node.fail("a log range needs bounds above zero");
  if (distribution.family != Family::Uniform &&
      (distribution.second <= 0 ||
       (distribution.family == Family::Beta && distribution.first <= 0)))
    node.fail("its spread or shape must be above zero");
  if (distribution.quantum && distribution.quantum->number().value_or(0) <= 0)
    node.fail("its `q` must be a number above zero");
}

}  // namespace

Entry& add_distribution(const config::Node& node, const std::string& name,
                        const Distribution& distribution, Draft& draft) {
  check(node, distribution);
  const auto quantiser =
      distribution.quantum
          ? std::optional<Quantiser>(std::in_place, distribution, *distribution.quantum)
          : std::nullopt;
  if (quantiser && quantiser->leaves_bounds())
    draft.warn(
        node,
        fmt::format("rounding takes '{}' outside its bounds, as in the source: it goes from {}",
                    name, quantiser->ends()));
  if (quantiser && quantiser->has_few_values()) return draft.add(node, name, quantiser->listed());
  if (distribution.family == Family::Beta)
    draft.warn(
        node,
        fmt::format("a study has no beta distribution, so '{}' follows it in 20 weighted pieces",
                    name));
  if (!quantiser) return draft.add(node, name, smooth_form(distribution));
  if (quantiser->is_range()) {
    draft.warn(node, fmt::format("the two ends of '{}' get a whole step's chance here, and had "
                                 "part of one in the source",
                                 name));
    return draft.add(node, name, quantiser->range());
  }
  std::string raw = "_" + name + "_unrounded";
  std::ranges::replace_if(raw, [](char c) { return !is_word_char(c); }, '_');
  Map form = smooth_form(distribution);
  form.push_back({"arg", false});
  raw = draft.add(node, raw.substr(is_letter(name[0]) ? 1 : 0), form).name;
  return draft.add(node, name, quantiser->formula(raw));
}

Map choice_of(const List& options) {
  List safe;
  for (const Value& option : options)
    safe.push_back(option.as<Map>() != nullptr ? Value(Map{{"value", option}}) : option);
  return {{"choice", safe}};
}

double tidied(double number) {
  return parse_float(fmt::format("{:.12g}", number)).value_or(number);
}

}  // namespace assay::importers
