#pragma once

#include "common/base/names.hpp"
#include "common/base/text.hpp"
#include "common/model/series.hpp"
#include "common/space/json.hpp"
#include "driver/store/sqlite.hpp"

namespace assay {

// Takes what SQLite cannot check apart, and reports any of it that makes no sense as damage.
class Shapes {
 public:
  explicit Shapes(std::string_view file) : file_(file) {}

  template <class Type>
  Type must(std::optional<Type> item) const {
    if (!item) sql::report_damage(file_, "a record cannot be read");
    return std::move(*item);
  }

  template <class Type>
  const Type& must_be(const Value& value) const {
    if (value.as<Type>() == nullptr) sql::report_damage(file_, "a record has the wrong shape");
    return *value.as<Type>();
  }

  template <class Shape>
  Shape parse(const std::string& json) const {
    return json == "[]" ? Shape() : must_be<Shape>(must(parse_json(json)));
  }

  const List& tuple(const Value& value, std::size_t size) const {
    if (must_be<List>(value).size() != size)
      sql::report_damage(file_, "a record has the wrong shape");
    return must_be<List>(value);
  }

  SeriesKind series_kind(const Value& value) const {
    const List& parts = tuple(value, 5);
    return {must(from_name<Source>(must_be<std::string>(parts[0]))),
            must_be<std::int64_t>(parts[1]),
            must(from_name<StepUnit>(must_be<std::string>(parts[2]))), must(parts[3].number()),
            must_be<bool>(parts[4])};
  }

 private:
  std::string_view file_;
};

class Columns : public sql::Row, public Shapes {
 public:
  Columns(sql::Row row, const sql::Database& db) : sql::Row(row), Shapes(db.shown_as()) {}

  template <class Enum>
  Enum name() {
    return must(from_name<Enum>(text()));
  }

  template <class Shape>
  Shape json() {
    return parse<Shape>(text());
  }

  template <class Item>
  std::vector<Item> list() {
    std::vector<Item> items;
    for (const Value& item : json<List>()) items.push_back(must_be<Item>(item));
    return items;
  }

  // A flat list of numbers is quicker to read without a parser.
  std::vector<double> numbers() {
    const std::string json = text();
    std::vector<double> items;
    if (json == "[]") return items;
    const auto inner =
        must(json.size() > 2 ? std::optional(std::string_view(json).substr(1, json.size() - 2))
                             : std::nullopt);
    for (const std::string_view item : split(inner, ',')) items.push_back(must(parse_float(item)));
    return items;
  }
};

}  // namespace assay
