#include "common/space/expression.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "common/base/error.hpp"
#include "common/space/json.hpp"

namespace assay {
namespace {

using Kind = Term::Kind;

bool is_true(const Value& value) {
  if (const auto* flag = value.as<bool>()) return *flag;
  if (const auto number = value.number()) return *number != 0;
  if (const auto* text = value.as<std::string>()) return !text->empty();
  if (const auto* items = value.as<List>()) return !items->empty();
  return !value.is_null();
}

// A boolean counts as 0 or 1, so that `(a > 1) * b` works.
Value numeric(const Value& value) {
  if (const auto* flag = value.as<bool>()) return *flag ? 1 : 0;
  if (!value.number())
    throw Error(fmt::format("{} is not a number", printable(to_json(value), 60)));
  return value;
}

double real(const Value& value) { return numeric(value).number().value_or(0); }

// Nothing if the result is not an integer, or does not fit one.
std::optional<std::int64_t> integer_arithmetic(Kind kind, std::int64_t a, std::int64_t b) {
  std::int64_t result = 1;
  bool overflow = false;
  if (kind == Kind::Add) {
    overflow = __builtin_add_overflow(a, b, &result);
  } else if (kind == Kind::Subtract) {
    overflow = __builtin_sub_overflow(a, b, &result);
  } else if (kind == Kind::Multiply) {
    overflow = __builtin_mul_overflow(a, b, &result);
  } else if (kind == Kind::Power && b >= 0 && b < 64) {
    for (; b > 0 && !overflow; --b) overflow = __builtin_mul_overflow(result, a, &result);
  } else if ((kind == Kind::FloorDivide || kind == Kind::Remainder) && a != INT64_MIN) {
    const bool rounded_up = a % b != 0 && (a < 0) != (b < 0);
    if (kind == Kind::FloorDivide) return a / b - (rounded_up ? 1 : 0);
    return a % b + (rounded_up ? b : 0);
  } else {
    return std::nullopt;
  }
  return overflow ? std::nullopt : std::optional(result);
}

// It has the divisor's sign. fmod is exact, where a - b * floor(a / b) is not.
double float_remainder(double a, double b) {
  const double rest = std::fmod(a, b);
  if (rest == 0) return 0;
  return (rest < 0) != (b < 0) ? rest + b : rest;
}

double float_arithmetic(Kind kind, double a, double b) {
  switch (kind) {
    case Kind::Add: return a + b;
    case Kind::Subtract: return a - b;
    case Kind::Multiply: return a * b;
    case Kind::Divide: return a / b;
    case Kind::FloorDivide: return std::round((a - float_remainder(a, b)) / b);
    case Kind::Remainder: return float_remainder(a, b);
    default: return std::pow(a, b);
  }
}

Value arithmetic(Kind kind, const Value& left, const Value& right) {
  const Value a = numeric(left);
  const Value b = numeric(right);
  const bool divides = kind == Kind::Divide || kind == Kind::FloorDivide || kind == Kind::Remainder;
  if (divides && real(b) == 0) throw Error("division by zero");
  if (a.as<std::int64_t>() != nullptr && b.as<std::int64_t>() != nullptr) {
    const auto exact = integer_arithmetic(kind, *a.as<std::int64_t>(), *b.as<std::int64_t>());
    if (exact) return *exact;
  }
  const double result = float_arithmetic(kind, real(a), real(b));
  if (!std::isfinite(result)) throw Error("the result is not a finite number");
  return result;
}

bool less(const Value& a, const Value& b) {
  if (a.as<std::string>() != nullptr && b.as<std::string>() != nullptr) {
    return *a.as<std::string>() < *b.as<std::string>();
  }
  if (a.as<std::int64_t>() != nullptr && b.as<std::int64_t>() != nullptr) {
    return *a.as<std::int64_t>() < *b.as<std::int64_t>();
  }
  return real(a) < real(b);
}

bool equal(const Value& a, const Value& b) {
  const auto comparable = [](const Value& value) {
    return value.as<bool>() != nullptr ? numeric(value) : value;
  };
  return comparable(a) == comparable(b);
}

bool is_member(const Value& item, const Value& collection) {
  const auto* items = collection.as<List>();
  if (items == nullptr) throw Error("`in` needs a list, such as [1, 2]");
  return std::ranges::any_of(*items, [&](const Value& each) { return equal(each, item); });
}

Value extreme(Kind kind, const List& arguments) {
  const List* only_list = arguments.size() == 1 ? arguments[0].as<List>() : nullptr;
  const List& items = only_list != nullptr ? *only_list : arguments;
  if (items.empty()) throw Error("an empty list has no least or greatest item");
  return kind == Kind::Min ? *std::ranges::min_element(items, less)
                           : *std::ranges::max_element(items, less);
}

// Halves go to the even neighbour, as in Python.
Value rounded(const List& arguments) {
  const double number = real(arguments[0]);
  if (arguments.size() == 1) {
    if (arguments[0].as<std::int64_t>() != nullptr) return arguments[0];
    return std::abs(number) < 9e18 ? Value(std::llrint(number)) : Value(number);
  }
  const int digits = static_cast<int>(std::clamp(real(arguments[1]), -300.0, 300.0));
  const double unit = std::pow(10.0, -digits);
  const double result = digits < 0
                            ? std::nearbyint(number / unit) * unit
                            : parse_float(fmt::format("{:.{}f}", number, digits)).value_or(number);
  if (!std::isfinite(result)) throw Error("the result is not a finite number");
  return arguments[0].as<double>() != nullptr ? Value(result) : rounded({result});
}

Value combine(Kind kind, const List& values) {
  switch (kind) {
    case Kind::List: return values;
    case Kind::Not: return !is_true(values[0]);
    case Kind::Negate: return arithmetic(Kind::Subtract, 0, values[0]);
    case Kind::Equal: return equal(values[0], values[1]);
    case Kind::NotEqual: return !equal(values[0], values[1]);
    case Kind::Less: return less(values[0], values[1]);
    case Kind::LessOrEqual: return !less(values[1], values[0]);
    case Kind::Greater: return less(values[1], values[0]);
    case Kind::GreaterOrEqual: return !less(values[0], values[1]);
    case Kind::In: return is_member(values[0], values[1]);
    case Kind::Min:
    case Kind::Max: return extreme(kind, values);
    case Kind::Round: return rounded(values);
    default: return arithmetic(kind, values[0], values[1]);
  }
}

std::optional<Value> value_of(const Term& term, const Bindings& bindings) {
  if (term.kind == Kind::Literal) return term.literal;
  if (term.kind == Kind::Name) return bindings[term.binding];
  if (term.kind == Kind::And || term.kind == Kind::Or) {
    // One side can decide it, even if the other is inactive.
    const bool deciding = term.kind == Kind::Or;
    auto left = value_of(term.operands[0], bindings);
    if (left && is_true(*left) == deciding) return left;
    auto right = value_of(term.operands[1], bindings);
    if (left || (right && is_true(*right) == deciding)) return right;
    return std::nullopt;
  }
  List values;
  values.reserve(term.operands.size());
  for (const Term& operand : term.operands) {
    auto value = value_of(operand, bindings);
    if (!value) return std::nullopt;
    values.push_back(std::move(*value));
  }
  return combine(term.kind, values);
}

}  // namespace

std::optional<Value> Expression::evaluate(const Bindings& bindings) const {
  try {
    return value_of(root_, bindings);
  } catch (const Error& failure) {
    throw ExpressionError(text_, fmt::format("`{}` cannot be computed: {}. Guard it with `and`, "
                                             "`when` or a narrower range",
                                             printable(text_, 80), failure.what()));
  }
}

std::optional<bool> Expression::holds(const Bindings& bindings) const {
  const auto value = evaluate(bindings);
  return value ? std::optional(is_true(*value)) : std::nullopt;
}

}  // namespace assay
