#include "common/space/json.hpp"

#include <nlohmann/json.hpp>

#include "common/base/overloaded.hpp"

namespace assay {
namespace {

using Json = nlohmann::ordered_json;

Json convert(const Value& value) {
  return std::visit(Overloaded{
                        [](std::monostate) { return Json(); },
                        [](const List& items) {
                          Json array = Json::array();
                          for (const Value& item : items) array.push_back(convert(item));
                          return array;
                        },
                        [](const Map& fields) {
                          Json object = Json::object();
                          for (const auto& [name, item] : fields) object[name] = convert(item);
                          return object;
                        },
                        [](const auto& scalar) { return Json(scalar); },
                    },
                    value.data());
}

Value convert(const Json& json) {
  if (json.is_boolean()) return json.get<bool>();
  if (json.is_number_unsigned() && json.get<std::uint64_t>() > INT64_MAX) return json.get<double>();
  if (json.is_number_integer()) return json.get<std::int64_t>();
  if (json.is_number()) return json.get<double>();
  if (json.is_string()) return json.get<std::string>();
  if (json.is_array()) {
    List items;
    for (const Json& item : json) items.push_back(convert(item));
    return items;
  }
  if (json.is_object()) {
    Map fields;
    for (const auto& item : json.items()) fields.push_back({item.key(), convert(item.value())});
    return fields;
  }
  return {};
}

std::string dump(const Value& value, int indent) {
  return convert(value).dump(indent, ' ', false, Json::error_handler_t::replace);
}

}  // namespace

std::string to_json(const Value& value) { return dump(value, -1); }

std::string to_pretty_json(const Value& value) { return dump(value, 2) + "\n"; }

std::optional<Value> parse_json(std::string_view text) {
  bool too_deep = false;
  const auto keep = [&](int depth, Json::parse_event_t, Json&) {
    too_deep = too_deep || depth > kDeepestJson;
    return !too_deep;
  };
  const Json json = Json::parse(text, keep, false);
  if (too_deep || json.is_discarded()) return std::nullopt;
  return convert(json);
}

}  // namespace assay
