#include "driver/config/readers.hpp"

#include <fmt/format.h>

#include <cmath>
#include "common/model/resources.hpp"

namespace assay::config {
namespace {

using Kind = Node::Kind;

std::string subject_of(const Node& node) {
  return node.key.empty() ? "this" : fmt::format("`{}`", printable(node.key, 60));
}

std::string what_it_is(const Node& node) {
  if (node.is(Kind::Null)) return "empty";
  if (!node.is(Kind::Scalar)) return node.is(Kind::Mapping) ? "a mapping" : "a list";
  return fmt::format("{}'{}'", node.quoted ? "the quoted text " : "", printable(node.text, 60));
}

}  // namespace

void refuse_type(const Node& node, std::string_view expected) {
  node.fail(
      fmt::format("{} must be {}, but it is {}", subject_of(node), expected, what_it_is(node)));
}

void check_keys(const Node& node, const Strings& known) {
  if (!node.is(Kind::Mapping)) refuse_type(node, "a mapping with keys from: " + join(known, ", "));
  for (const Node& child : node.children) {
    if (is_listed(child.key, known)) continue;

    const bool lacks_space = child.is(Kind::Null) && contains(child.key, ":");
    const std::string fix =
        lacks_space ? " Put a space after the colon." : suggest(child.key, known);
    child.fail(fmt::format("unknown key '{}'.{}", printable(child.key, 60), fix));
  }
}

const Node* optional_key(const Node& node, std::string_view key) {
  const Node* found = node.find(key);
  return found != nullptr && !found->is(Kind::Null) ? found : nullptr;
}

std::string read_text(const Node& node) {
  if (!node.is(Kind::Scalar)) refuse_type(node, "text");
  return node.text;
}

bool read_flag(const Node& node) {
  const Value value = to_value(node);
  if (value.as<bool>() == nullptr) refuse_type(node, "true or false");
  return *value.as<bool>();
}

double read_number(const Node& node) {
  const auto number = to_value(node).number();
  if (!number) refuse_type(node, "a number");
  return *number;
}

std::int64_t read_integer(const Node& node, std::int64_t least, std::int64_t most) {
  Value value = to_value(node);
  if (const auto* number = value.as<double>();
      number && *number == std::floor(*number) && std::abs(*number) < 1e18) {
    value = static_cast<std::int64_t>(*number);
  }
  const auto* integer = value.as<std::int64_t>();
  if (integer == nullptr || *integer < least || *integer > most) {
    refuse_type(node, fmt::format("a whole number from {} to {}", least, most));
  }
  return *integer;
}

Duration read_duration(const Node& node, Duration least) {
  const auto duration = parse_duration(node.text);
  if (!duration) refuse_type(node, "a duration such as 90s, 2h or 1:30:00");
  if (*duration < least) refuse_type(node, "at least " + format_duration(least));
  return *duration;
}

std::int64_t read_bytes(const Node& node) {
  const auto bytes = parse_bytes(node.text);
  if (!bytes) refuse_type(node, "a size with its unit, such as 512M or 4G");
  return *bytes;
}

std::string read_word(const Node& node, const Strings& known) {
  if (!node.is(Kind::Scalar)) refuse_type(node, "one of " + join(known, ", "));
  if (!is_listed(node.text, known)) {
    node.fail(fmt::format("{} cannot be '{}'.{}", subject_of(node), printable(node.text, 60),
                          suggest(node.text, known)));
  }
  return node.text;
}

std::span<const Node> read_items(const Node& node) {
  return node.is(Kind::Sequence) ? std::span(node.children) : std::span(&node, 1);
}

Strings read_texts(const Node& node) {
  Strings texts;
  for (const Node& item : read_items(node)) texts.push_back(read_text(item));
  return texts;
}

const std::vector<Node>& read_entries(const Node& node, std::string_view example) {
  if (!node.is(Kind::Mapping)) refuse_type(node, fmt::format("a mapping, such as {}", example));
  return node.children;
}

}  // namespace assay::config
