#pragma once

#include <gtest/gtest.h>

#include <string_view>

#include "common/base/error.hpp"
#include "common/base/text.hpp"

namespace assay::test {

// Whether `action` throws a `Failure` whose message holds `expected`.
template <class Failure = UsageError, class Action>
testing::AssertionResult refuses(const Action& action, std::string_view expected) {
  try {
    action();
  } catch (const Failure& failure) {
    if (contains(failure.what(), expected)) return testing::AssertionSuccess();
    return testing::AssertionFailure() << '"' << failure.what() << "\" lacks " << expected;
  }
  return testing::AssertionFailure() << "nothing was thrown, in place of " << expected;
}

}  // namespace assay::test
