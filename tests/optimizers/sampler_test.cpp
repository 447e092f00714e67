#include <gtest/gtest.h>

#include <algorithm>

#include "optimizers/ablation/design.hpp"
#include "optimizers/registry.hpp"
#include "tests/common/refusal.hpp"
#include "tests/common/space_builder.hpp"

namespace assay {
namespace {

using namespace test;

constexpr std::size_t kAll = 1000;

StudySpec study_of(const std::string& method, Space space) {
  return {.space = std::move(space), .search = {.name = method}};
}

// Up to `most` configurations. With `resume_every`, a new sampler takes over that often.
Strings proposals(const StudySpec& spec, std::size_t most = kAll, std::int64_t seed = 1,
                  std::size_t resume_every = kAll) {
  Strings proposed;
  KeySet taken;
  std::unique_ptr<Sampler> sampler;
  while (proposed.size() < most) {
    if (proposed.size() % resume_every == 0) sampler = make_sampler(spec, seed);
    const Proposal proposal = sampler->propose(std::ssize(proposed), taken);
    if (std::holds_alternative<Exhausted>(proposal)) break;
    const auto& candidate = std::get<Candidate>(proposal);
    EXPECT_TRUE(taken.insert(candidate.key).second) << describe(candidate.params);
    EXPECT_TRUE(sampler->covers(candidate)) << describe(candidate.params);
    proposed.push_back(describe(candidate.params));
  }
  return proposed;
}

Strings sorted(Strings items) {
  std::ranges::sort(items);
  return items;
}

// What every method that searches a space must do.
class SamplerContract : public testing::TestWithParam<std::string> {
 protected:
  static StudySpec study(Space space) { return study_of(GetParam(), std::move(space)); }

  // 45 cells.
  static StudySpec triangle() {
    return study(space_of({{"a", integers(1, 10)}, {"b", integers(1, 10)}}, {"a < b"}));
  }
};

Strings searching_methods() {
  Strings names;
  for (const SamplerEntry& entry : sampler_entries()) {
    if (entry.name != "ablation") names.push_back(entry.name);
  }
  return names;
}

INSTANTIATE_TEST_SUITE_P(Methods, SamplerContract, testing::ValuesIn(searching_methods()),
                         [](const auto& method) { return method.param; });

TEST_P(SamplerContract, UsesUpAFiniteSpaceWithoutDuplicatesOrForbiddenCells) {
  Strings allowed;
  for (int b = 1; b <= 10; ++b) {
    for (int a = 1; a < b; ++a) allowed.push_back(describe({{"a", a}, {"b", b}}));
  }
  EXPECT_EQ(sorted(proposals(triangle())), sorted(allowed));
  EXPECT_EQ(make_sampler(triangle(), 1)->size(), 45);
}

TEST_P(SamplerContract, FindsEvenACellThatDrawsWouldMiss) {
  Domain lopsided = one_of({1, 2});
  std::get<Choice>(lopsided.shape).weights = {1, 1e-12};
  EXPECT_EQ(proposals(study(space_of({{"a", lopsided}}))), (Strings{"a=1", "a=2"}));
}

TEST_P(SamplerContract, RunsASpaceOfConstantsOnce) {
  EXPECT_EQ(proposals(study(space_of({{"epochs", {Constant{20}}}}))), Strings{"epochs=20"});
  EXPECT_EQ(proposals(study({})), Strings{""});
}

TEST_P(SamplerContract, GivesInactiveParametersNoCells) {
  EXPECT_EQ(sorted(proposals(study(optimizer_space()))),
            (Strings{"opt=adam", "opt=sgd momentum=0.0", "opt=sgd momentum=0.5",
                     "opt=sgd momentum=0.9"}));
}

TEST_P(SamplerContract, ResumedEqualsUnbroken) {
  StudySpec spec = triangle();
  spec.start_with = {{{"a", 3}}, {{"a", 1}, {"b", 2}}};
  const Strings unbroken = proposals(spec);
  for (const std::size_t every : {1, 7}) EXPECT_EQ(proposals(spec, kAll, 1, every), unbroken);
}

TEST_P(SamplerContract, StartsOnAHugeSpaceWithoutListingIt) {
  const Domain billion = integers(1, 1'000'000'000);
  EXPECT_EQ(proposals(study(space_of({{"a", billion}, {"b", billion}, {"c", billion}})), 20).size(),
            20U);
}

TEST_P(SamplerContract, StartWithComesFirstAndIsNotRepeated) {
  StudySpec spec = study(optimizer_space());
  spec.start_with = {{{"momentum", 0.9}}, {{"opt", "adam"}}, {{"opt", "sgd"}, {"momentum", 0.9}}};
  const Strings all = proposals(spec);
  ASSERT_EQ(all.size(), 4U);
  EXPECT_EQ(all[0], "opt=sgd momentum=0.9");
  EXPECT_EQ(all[1], "opt=adam");
  EXPECT_EQ(make_sampler(spec, 1)->size(), 4);
}

TEST_P(SamplerContract, DoesNotCoverWhatARevisionRemoved) {
  const auto sampler = make_sampler(triangle(), 1);
  const Configuration removed[] = {
      {{"a", 1}, {"b", 11}}, {{"a", 2}, {"b", 1}}, {{"a", 1}}, {{"a", 1}, {"b", 2}, {"c", 3}}};
  for (const Configuration& params : removed)
    EXPECT_FALSE(sampler->covers(candidate_of(params))) << describe(params);
}

TEST(RandomSearch, DependsOnTheSeedAlone) {
  const StudySpec spec = study_of("random", space_of({{"x", {FloatRange{0, 1}}}}));
  EXPECT_EQ(proposals(spec, 20, 1), proposals(spec, 20, 1, 3));
  EXPECT_NE(proposals(spec, 20, 1), proposals(spec, 20, 2));
}

TEST(GridSearch, VariesTheLastParameterFastestAndAddsAStartOffTheGrid) {
  StudySpec spec =
      study_of("grid", space_of({{"a", one_of({"y", "x"})}, {"b", {FloatRange{0, 1, false, 2}}}}));
  spec.start_with = {{{"a", "x"}, {"b", 0.5}}};
  EXPECT_EQ(proposals(spec),
            (Strings{"a=x b=0.5", "a=y b=0.0", "a=y b=1.0", "a=x b=0.0", "a=x b=1.0"}));
  EXPECT_EQ(make_sampler(spec, 1)->size(), 5);
}

TEST(GridSearch, RefusesARangeThatItCannotList) {
  const StudySpec spec = study_of("grid", space_of({{"lr", {FloatRange{0, 1}}}}));
  EXPECT_TRUE(refuses<UnsuitableParameter>([&] { make_sampler(spec, 1); }, "points"));
}

TEST(AblationSearch, RunsTheBaselineAndThenEachVariantOnce) {
  StudySpec spec =
      study_of("ablation", space_of({{"lr", {Constant{1}}}, {.name = "twice", .expr = "lr * 2"}}));
  const Component components[] = {{.name = "baseline"},
                                  {.name = "age", .features = {"age"}},
                                  {.name = "convs", .layers = {"c1", "c2"}},
                                  {.name = "fast", .overrides = {{"lr", 5}}},
                                  {.name = "tiny", .command = {"tiny.py"}}};
  for (const Component& component : components)
    spec.variants.push_back(leave_out(spec.space, component));
  const Strings expected{"lr=1 twice=2 ablated_features= ablated_layers=",
                         "lr=1 twice=2 ablated_features=age ablated_layers=",
                         "lr=1 twice=2 ablated_features= ablated_layers=c1,c2",
                         "lr=5 twice=10 ablated_features= ablated_layers=",
                         "lr=1 twice=2 ablated_features= ablated_layers="};
  EXPECT_EQ(proposals(spec), expected);
  EXPECT_EQ(proposals(spec, kAll, 2, 1), expected);
}

TEST(AblationSearch, RefusesASearchedParameter) {
  const StudySpec spec = study_of("ablation", optimizer_space());
  EXPECT_TRUE(
      refuses<UnsuitableParameter>([&] { make_sampler(spec, 1); }, "'opt' needs one value"));
}

}  // namespace
}  // namespace assay
