#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "driver/config/readers.hpp"
#include "driver/importers/distributions.hpp"
#include "driver/importers/wandb_parts.hpp"

namespace assay::importers {
namespace {

using config::Node;

constexpr double kLargestBound = 1e15;

const Strings& known_keys() {
  static const Strings keys{"distribution", "value", "values", "probabilities",
                            "min",          "max",   "q",      "mu",
                            "sigma",        "a",     "b"};
  return keys;
}

class ParameterReader {
 public:
  ParameterReader(const Node& node, std::string name, bool is_grid, Draft& draft)
      : node_(node), name_(std::move(name)), is_grid_(is_grid), draft_(draft) {}

  void read() {
    if (!node_.is(Node::Kind::Mapping)) {
      const bool is_list = node_.is(Node::Kind::Sequence) && !node_.children.empty();
      warn(node_, fmt::format("lacks `{0}`, which W&B needs. It is taken as if it had `{0}`",
                              is_list ? "values" : "value"));
      return add(is_list ? choice_of(*plain_value(node_).as<List>())
                         : Map{{"value", plain_value(node_)}});
    }
    if (const Node* values = take("values")) {
      read_options(*values);
    } else if (const Node* value = take("value")) {
      if (value->is(Node::Kind::Sequence))
        warn(*value, "is one constant list. For a choice between its items, W&B needs `values`");
      add({{"value", plain_value(*value)}});
    } else {
      read_distribution();
    }
    for (const Node& child : node_.children) {
      const bool is_implied = child.key == "distribution" &&
                              (child.text == "constant" || child.text.starts_with("categorical"));
      if (is_listed(child.key, taken_) || is_implied) continue;
      warn(child,
           child.is(Node::Kind::Mapping)
               ? fmt::format("has '{}' inside it, which is left out. Is that a parameter that is "
                             "indented too far?",
                             child.key)
               : fmt::format(
                     "has no use for `{}`, which is left out.{}", child.key,
                     is_listed(child.key, known_keys()) ? "" : suggest(child.key, known_keys())));
    }
  }

 private:
  const Node* take(const char* key) {
    taken_.emplace_back(key);
    return node_.find(key);
  }

  void warn(const Node& place, const std::string& text) {
    draft_.warn(place, fmt::format("'{}' {}", name_, text));
  }
  void add(Map form) { draft_.add(node_, name_, std::move(form)); }

  Value number_at(const char* key, std::optional<double> usual = {}) {
    const Node* given = take(key);
    if (given == nullptr && !usual) node_.fail(fmt::format("it needs `{}`", key));
    Value value = given != nullptr ? plain_value(*given) : Value(usual);
    if (given == nullptr || value.number()) return value;
    const auto number = parse_float(given->text);
    if (!number || !std::isfinite(*number)) config::refuse_type(*given, "a number");
    warn(*given, fmt::format("has text for `{}`, which is read as a number", key));
    return *number;
  }

  double float_at(const char* key, std::optional<double> usual = {}) {
    return number_at(key, usual).number().value_or(0);
  }

  void read_options(const Node& values) {
    if (!values.is(Node::Kind::Sequence))
      warn(values, "has no list under `values`, so it is a constant");
    List options;
    for (const Node& item : config::read_items(values)) {
      if (std::ranges::count(options, plain_value(item)) > 0)
        warn(item, "lists this value twice. Here it counts once");
      options.push_back(plain_value(item));
    }
    if (options.empty()) values.fail("the list is empty");
    Map form = options.size() == 1 ? Map{{"value", options.front()}} : choice_of(options);
    if (const Node* weights = take("probabilities"); weights != nullptr && options.size() > 1) {
      if (weights->children.size() != options.size())
        weights->fail("it needs one probability for each value");
      double total = 0;
      for (const Node& weight : weights->children) total += config::read_number(weight);
      if (std::abs(total - 1) > 1e-6)
        warn(*weights,
             fmt::format("has probabilities that sum to {:.4g}. They are taken as weights", total));
      form.push_back({"weights", plain_value(*weights)});
    }
    add(std::move(form));
  }

  std::string implied_distribution() {
    if (node_.find("min") == nullptr && node_.find("max") == nullptr)
      node_.fail("it has no `value`, `values`, `min` and `max`, or `distribution`");
    const Value low = number_at("min");
    const Value high = number_at("max");
    if (low.as<double>() != nullptr || high.as<double>() != nullptr) return "uniform";
    if (low == 0 && high == 1)
      warn(node_,
           "has whole bounds, so W&B gives it only 0 or 1, and so does this. For fractions, write "
           "{float: [0, 1]}");
    return "int_uniform";
  }

  void read_distribution() {
    const Node* given = take("distribution");
    std::string kind =
        given == nullptr
            ? implied_distribution()
            : config::read_word(*given,
                                {"int_uniform", "uniform", "q_uniform", "log_uniform",
                                 "log_uniform_values", "q_log_uniform", "q_log_uniform_values",
                                 "inv_log_uniform", "inv_log_uniform_values", "normal", "q_normal",
                                 "log_normal", "q_log_normal", "beta", "q_beta"});
    if (kind == "int_uniform") return read_integers();
    if (is_grid_ && kind == "q_uniform") return read_grid_steps();
    if (is_grid_)
      warn(node_,
           "is continuous, which W&B's grid refuses too. Give it `points`, or change the search");
    Distribution distribution{.log = contains(kind, "log_")};
    if (kind.starts_with("q_")) distribution.quantum = number_at("q", 1.0);
    if (kind.ends_with("normal")) {
      distribution = {Distribution::Family::Normal, float_at("mu", 0), float_at("sigma", 1),
                      distribution.log, distribution.quantum};
    } else if (kind.ends_with("beta")) {
      distribution = {Distribution::Family::Beta, float_at("a", 1), float_at("b", 1), false,
                      distribution.quantum};
    } else {
      distribution.first = float_at("min");
      distribution.second = float_at("max");
    }
    if (kind.ends_with("log_uniform")) take_as_exponents(kind, distribution);
    add_distribution(node_, name_, distribution, draft_);
  }

  void take_as_exponents(const std::string& kind, Distribution& distribution) {
    const auto [low, high] = kind.starts_with("inv_")
                                 ? std::pair(-distribution.second, -distribution.first)
                                 : std::pair(distribution.first, distribution.second);
    if (distribution.first > 0) {
      warn(node_,
           fmt::format(
               "has bounds that look like values, but {0} takes them as exponents: from {1:.4g} to "
               "{2:.4g}, as here. If they are values, write {{float: [{3}, {4}], log: true}}",
               kind, std::exp(low), std::exp(high), format_number(distribution.first),
               format_number(distribution.second)));
    }
    distribution.first = tidied(std::exp(low));
    distribution.second = tidied(std::exp(high));
  }

  void read_integers() {
    const double low = float_at("min");
    const double high = float_at("max");
    if (low != std::floor(low) || high != std::floor(high) || low > high ||
        std::max(-low, high) > kLargestBound)
      node_.fail("its bounds must be whole numbers, the lower first");
    add({{"int", List{std::llround(low), std::llround(high)}}});
  }

  void read_grid_steps() {
    const Value first = number_at("min");
    const Value quantum = number_at("q", 1.0);
    const double low = first.number().value_or(0);
    const double step = quantum.number().value_or(0);
    const double high = float_at("max");
    if (step <= 0 || low >= high || std::max(-low, high) > kLargestBound)
      node_.fail("it needs a `q` above zero, and `min` below `max`");
    const double last = tidied(low + (std::ceil(tidied((high - low) / step)) - 1) * step);
    warn(node_, fmt::format("ends at {}, since W&B's grid leaves `max` out", format_number(last)));
    const bool is_whole = first.as<double>() == nullptr && quantum.as<double>() == nullptr;
    add({{is_whole ? "int" : "float",
          List{first, is_whole ? Value(std::llround(last)) : Value(last)}},
         {"step", quantum}});
  }

  const Node& node_;
  std::string name_;
  bool is_grid_;
  Draft& draft_;
  Strings taken_;
};

void read_group(const Node& parameters, const std::string& prefix, bool is_grid, Draft& draft) {
  for (const Node& node : parameters.children) {
    const std::string name = prefix + node.key;
    if (const Node* inner = node.find("parameters")) {
      read_group(*inner, name + ".", is_grid, draft);
    } else if (const auto failure =
                   failure_of([&] { ParameterReader(node, name, is_grid, draft).read(); })) {
      draft.warnings.push_back(fmt::format("{}. So '{}' is left out", *failure, name));
      draft.tail.push_back("# " + draft.gap("parameters." + printable(name), "",
                                            "it could not be carried over: see the warning above"));
    }
  }
}

}  // namespace

Strings read_wandb_parameters(const Node& parameters, bool is_grid, Draft& draft) {
  read_group(parameters, "", is_grid, draft);
  Strings groups;
  for (const Node& node : parameters.children) {
    if (node.find("parameters") != nullptr) groups.push_back(node.key);
  }
  return groups;
}

}  // namespace assay::importers
