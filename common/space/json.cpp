#include "common/space/json.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <utility>

#include "common/base/overloaded.hpp"

namespace assay {
namespace {

using Json = nlohmann::ordered_json;

Json convert(const Value& value) {
  return std::visit(Overloaded{
                        [](std::monostate) { return Json(); },
                        [](const List& items) {
                          Json array = Json::array();
                          array.get_ref<Json::array_t&>().reserve(items.size());
                          for (const Value& item : items) array.push_back(convert(item));
                          return array;
                        },
                        [](const Map& fields) {
                          Json object = Json::object();
                          // An ordered object copies all its members whenever it grows.
                          object.get_ref<Json::object_t&>().reserve(fields.size());
                          for (const auto& [name, item] : fields) object[name] = convert(item);
                          return object;
                        },
                        [](const auto& scalar) { return Json(scalar); },
                    },
                    value.data());
}

// Builds a Value from the parser's SAX events, so that no JSON tree is built only to be converted.
class ValueBuilder {
 public:
  bool null() { return add({}); }
  bool boolean(bool flag) { return add(flag); }
  bool number_integer(std::int64_t integer) { return add(integer); }
  bool number_unsigned(std::uint64_t integer) {
    return add(integer > INT64_MAX ? Value(static_cast<double>(integer)) : Value(integer));
  }
  bool number_float(double number, const std::string& /*text*/) { return add(number); }
  bool string(std::string& text) { return add(std::move(text)); }
  bool start_array(std::size_t /*size*/) { return open(false); }
  bool start_object(std::size_t /*size*/) { return open(true); }
  bool key(std::string& name) {
    open_.back().key = std::move(name);
    return true;
  }
  bool end_array() { return close(std::move(open_.back().items)); }
  bool end_object() { return close(std::move(open_.back().fields)); }
  static bool binary(Json::binary_t& /*bytes*/) { return false; }
  static bool parse_error(std::size_t /*offset*/, const std::string& /*token*/,
                          const Json::exception& /*error*/) {
    return false;
  }

  Value take() { return std::move(whole_); }

 private:
  struct Container {
    bool is_map = false;
    List items;
    Map fields;
    std::string key;
  };

  bool open(bool is_map) {
    if (!is_shallow()) return false;
    open_.emplace_back().is_map = is_map;
    return true;
  }

  bool close(Value container) {
    open_.pop_back();
    return add(std::move(container));
  }

  bool add(Value value) {
    if (open_.empty()) {
      whole_ = std::move(value);
    } else if (Container& inner = open_.back(); !inner.is_map) {
      inner.items.push_back(std::move(value));
    } else if (const auto same = std::ranges::find(inner.fields, inner.key, &Field::name);
               same != inner.fields.end()) {
      same->value = std::move(value);
    } else {
      inner.fields.push_back({std::move(inner.key), std::move(value)});
    }
    return is_shallow();
  }

  bool is_shallow() const { return std::cmp_less_equal(open_.size(), kDeepestJson); }

  std::vector<Container> open_;
  Value whole_;
};

std::string dump(const Value& value, int indent) {
  return convert(value).dump(indent, ' ', false, Json::error_handler_t::replace);
}

}  // namespace

std::string to_json(const Value& value) { return dump(value, -1); }

std::string to_pretty_json(const Value& value) { return dump(value, 2) + "\n"; }

std::optional<Value> parse_json(std::string_view text) {
  ValueBuilder builder;
  return Json::sax_parse(text, &builder) ? std::optional(builder.take()) : std::nullopt;
}

}  // namespace assay
