#include <gtest/gtest.h>

#include <algorithm>
#include <set>

#include "optimizers/ablation/design.hpp"
#include "optimizers/registry.hpp"
#include "tests/common/refusal.hpp"
#include "tests/optimizers/search.hpp"

namespace assay {
namespace {

using namespace test;  // NOLINT(google-build-using-namespace)

Strings proposals(const StudySpec& spec) { return Search{spec}.proposals(); }

Strings sorted(Strings items) {
  std::ranges::sort(items);
  return items;
}

// What every method that searches a space must do.
class SamplerContract : public testing::TestWithParam<std::string> {
 protected:
  static StudySpec study(Space space) { return study_of(GetParam(), std::move(space)); }

  // A grid cuts each range into points.
  static Domain floats(double low, double high, bool log = false) {
    FloatRange range{low, high, log};
    if (GetParam() == "grid") range.points = 7;
    return {range};
  }

  static void expect_size(const StudySpec& spec, std::int64_t size) {
    // A population may breed for as long as it runs.
    EXPECT_EQ(make_policy(spec, 1)->size(),
              GetParam() == "pbt" ? std::nullopt : std::optional(size));
  }

  // 45 cells.
  static StudySpec triangle() {
    return study(space_of({{"a", integers(1, 10)}, {"b", integers(1, 10)}}, {"a < b"}));
  }
};

Strings searching_methods() {
  Strings names;
  for (const SearchEntry& entry : search_entries()) {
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
  expect_size(triangle(), 45);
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

TEST_P(SamplerContract, KeepsToBoundsStepsAndConstraintsWhereTheBestLiesBeyondThem) {
  const Search search{
      study(space_of({{"lr", floats(1e-5, 0.1, true)},
                      {"drop", {SteppedRange{.first = 0, .step = 5, .count = 11, .decimals = 2}}},
                      {"layers", integers(1, 8)},
                      {"batch", one_of({64, 16, 32})}},
                     {"layers * batch <= 256"})),
      80, reporting([](const Configuration& params) {
        return -std::log(number_in(params, "lr")) - number_in(params, "drop") -
               number_in(params, "layers") * number_in(params, "batch") / 100;
      })};
  const auto trials = search.run();
  ASSERT_EQ(trials.size(), 80U);
  for (const Observation& trial : trials) {
    const auto of = [&](const char* name) { return number_in(trial.params, name); };
    EXPECT_TRUE(of("lr") >= 1e-5 && of("lr") <= 0.1 && of("drop") >= 0 && of("drop") <= 0.5 &&
                of("drop") == std::round(of("drop") * 20) * 5 / 100 && of("layers") >= 1 &&
                of("layers") * of("batch") <= 256)
        << describe(trial.params);
  }
}

TEST_P(SamplerContract, MaximizingMirrorsMinimizing) {
  const auto loss = [](const Configuration& params) {
    return std::abs(number_in(params, "x") - 0.3) + number_in(params, "y");
  };
  Search search{study(space_of({{"x", floats(0, 1)}, {"y", floats(0, 1)}})), 30, reporting(loss)};
  const Strings minimized = search.proposals();
  search.spec.objectives.front().direction = Direction::Maximize;
  search.script = reporting([&](const Configuration& params) { return -loss(params); });
  EXPECT_EQ(search.proposals(), minimized);
}

TEST_P(SamplerContract, GoesOnWhateverTheValues) {
  const std::vector<double> cycles[] = {
      {NAN}, {1}, {0, NAN}, {1e300, -1e300, 1e-300}, {1.7e308, -1.7e308}, {1, 1 + 1e-15, INFINITY}};
  for (const std::vector<double>& values : cycles) {
    std::size_t calls = 0;
    const Search search{
        study(space_of({{"x", floats(0, 1)}, {"y", floats(-1e300, 1e300)}})), 40,
        reporting([&](const Configuration&) { return values[calls++ % values.size()]; })};
    // A population with no budget of trials would otherwise replace its dead for ever.
    const bool dies_out = GetParam() == "pbt" && values.size() == 1 && std::isnan(values.front());
    EXPECT_EQ(search.run().size(), dies_out ? 16U : 40U) << values.back();
  }
}

TEST_P(SamplerContract, GivesInactiveParametersNoCells) {
  if (GetParam() == "cmaes") {
    EXPECT_TRUE(refuses<UnsuitableParameter>([&] { check_search(study(optimizer_space())); },
                                             "`search: gp`"));
    return;
  }
  EXPECT_EQ(sorted(proposals(study(optimizer_space()))),
            (Strings{"opt=adam", "opt=sgd momentum=0.0", "opt=sgd momentum=0.5",
                     "opt=sgd momentum=0.9"}));
}

TEST_P(SamplerContract, ResumedEqualsUnbroken) {
  Search search{.spec = triangle(), .parallel = GetParam() == "pbt" ? 1U : 3U};
  search.spec.start_with = {{{"a", 3}}, {{"a", 1}, {"b", 2}}};
  const Strings unbroken = search.proposals();
  for (const std::size_t every : {1, 7}) {
    search.resume_every = every;
    EXPECT_EQ(search.proposals(), unbroken);
  }
}

TEST_P(SamplerContract, DependsOnTheSeed) {
  Search search{study(space_of({{"x", floats(0, 1)}})), 5};
  const Strings first = search.proposals();
  search.seed = 2;
  EXPECT_EQ(search.proposals() == first, GetParam() == "grid");
}

TEST_P(SamplerContract, StartsOnAHugeSpaceWithoutListingIt) {
  const Domain billion = integers(1, 1'000'000'000);
  const Search search{study(space_of({{"a", billion}, {"b", billion}, {"c", billion}})), 20};
  EXPECT_EQ(search.run().size(), 20U);
}

TEST_P(SamplerContract, StartWithComesFirstAndIsNotRepeated) {
  StudySpec spec = triangle();
  spec.start_with = {{{"a", 9}}, {{"b", 2}}, {{"a", 9}, {"b", 10}}};
  const Strings all = proposals(spec);
  ASSERT_EQ(all.size(), 45U);
  EXPECT_EQ(all[0], "a=9 b=10");
  EXPECT_EQ(all[1], "a=1 b=2");
  expect_size(spec, 45);
}

TEST_P(SamplerContract, DoesNotCoverWhatARevisionRemoved) {
  const auto sampler = make_policy(triangle(), 1);
  const Configuration removed[] = {
      {{"a", 1}, {"b", 11}}, {{"a", 2}, {"b", 1}}, {{"a", 1}}, {{"a", 1}, {"b", 2}, {"c", 3}}};
  for (const Configuration& params : removed)
    EXPECT_FALSE(sampler->covers(candidate_of(params))) << describe(params);
}

TEST(StartWith, ActivatesWhatItNames) {
  StudySpec spec = study_of("random", optimizer_space());
  spec.start_with = {{{"momentum", 0.9}}};
  EXPECT_EQ(proposals(spec).front(), "opt=sgd momentum=0.9");
}

TEST(SobolSearch, PutsOneTrialInEachCellOfAnEvenGrid) {
  const Search search{
      study_of("sobol", space_of({{"x", {FloatRange{0, 8}}}, {"y", {FloatRange{0, 8}}}})), 64};
  std::set<std::pair<double, double>> cells;
  for (const Observation& trial : search.run())
    cells.emplace(std::floor(number_in(trial.params, "x")),
                  std::floor(number_in(trial.params, "y")));
  EXPECT_EQ(cells.size(), 64U);
}

TEST(GridSearch, VariesTheLastParameterFastestAndAddsAStartOffTheGrid) {
  StudySpec spec =
      study_of("grid", space_of({{"a", one_of({"y", "x"})}, {"b", {FloatRange{0, 1, false, 2}}}}));
  spec.start_with = {{{"a", "x"}, {"b", 0.5}}};
  EXPECT_EQ(proposals(spec),
            (Strings{"a=x b=0.5", "a=y b=0.0", "a=y b=1.0", "a=x b=0.0", "a=x b=1.0"}));
  EXPECT_EQ(make_policy(spec, 1)->size(), 5);
}

TEST(GridSearch, RefusesARangeThatItCannotList) {
  const StudySpec spec = study_of("grid", space_of({{"lr", {FloatRange{0, 1}}}}));
  EXPECT_TRUE(refuses<UnsuitableParameter>([&] { check_search(spec); }, "points"));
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
  EXPECT_EQ((Search{.spec = spec, .seed = 2, .resume_every = 1}.proposals()), expected);
}

TEST(AblationSearch, RefusesASearchedParameter) {
  const StudySpec spec = study_of("ablation", optimizer_space());
  EXPECT_TRUE(refuses<UnsuitableParameter>([&] { check_search(spec); }, "'opt' needs one value"));
}

}  // namespace
}  // namespace assay
