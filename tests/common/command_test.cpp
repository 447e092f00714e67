#include <gtest/gtest.h>

#include "common/command/arguments.hpp"
#include "common/command/invocation.hpp"
#include "common/command/words.hpp"
#include "tests/common/refusal.hpp"

namespace assay {
namespace {

using test::refuses;
using Cases = std::initializer_list<std::pair<const char*, Strings>>;

// A parameter named `off` exists too, and is inactive.
Strings expanded(const std::string& line, const Configuration& params, CommandSpec command = {}) {
  command.words = split_words(line);
  command.parameters = {"off"};
  for (const Field& param : params) command.parameters.push_back(param.name);
  return expand(command, params,
                {.trial = 4, .seed = 9, .folder = "/t/4", .budget = 27, .port = 80})
      .argv;
}

TEST(Words, AreSplitAsAShellWould) {
  const Cases cases = {{" a \t b\nc ", {"a", "b", "c"}},
                       {R"(a 'b c' "d e")", {"a", "b c", "d e"}},
                       {R"(--x='a b'"c"d)", {"--x=a bcd"}},
                       {R"(a '' "")", {"a", "", ""}},
                       {R"(a\ b \')", {"a b", "'"}},
                       {R"('a\b' "a\b" "\"\\\$")", {R"(a\b)", R"(a\b)", R"("\$)"}},
                       {"a \\\n b", {"a", "b"}},
                       {"$HOME *.py ~", {"$HOME", "*.py", "~"}},
                       {"", {}}};
  for (const auto& [line, words] : cases) EXPECT_EQ(split_words(line), words) << line;
  EXPECT_TRUE(refuses([] { split_words("a 'b"); }, "never closed"));
}

TEST(Words, SurviveQuoting) {
  const Strings words{"plain", "", "a b", "it's", "\"", "\\", "$(x)", "a\nb", "é"};
  EXPECT_EQ(split_words(shell_line(words)), words);
  EXPECT_EQ(shell_line(Strings{"./x", "--lr=1e-05", "a;b", "*"}), "./x --lr=1e-05 'a;b' '*'");
}

TEST(Placeholders, AValueStaysInsideOneArgumentAndIsNotParsedAgain) {
  const std::pair<Value, const char*> cases[] = {{0.0, "0.0"},
                                                 {1e-5, "1e-05"},
                                                 {20, "20"},
                                                 {"", ""},
                                                 {"a 'b' {trial} $X", "a 'b' {trial} $X"},
                                                 {List{1, 2.0, "a"}, R"([1,2.0,"a"])"}};
  for (const auto& [value, text] : cases) {
    EXPECT_EQ(expanded("run {x}", {{"x", value}}), (Strings{"run", text}));
  }
}

TEST(Placeholders, OtherBracesAreLeftAlone) {
  const std::pair<const char*, const char*> cases[] = {
      {"${x}", "${x}"},     {"${oc.env:A}/{x}", "${oc.env:A}/1"},
      {"{}", "{}"},         {"{a,b}", "{a,b}"},
      {"{1..3}", "{1..3}"}, {"{print $1}", "{print $1}"},
      {"{x", "{x"},         {"{{x}}", "{x}"},
      {"{{{x}}}", "{1}"},   {R"({"a":{"b":{x}}})", R"({"a":{"b":1}})"}};
  for (const auto& [word, text] : cases) {
    EXPECT_EQ(expanded(shell_quote(word), {{"x", 1}}), Strings{text});
  }
  EXPECT_TRUE(refuses([] { expanded("run {typo}", {}); }, "{typo}"));
}

TEST(Placeholders, AnOptionWithoutAValueGoesWhole) {
  for (const char* line :
       {"run --a={off} z", "run --a {off} z", "run -a {null} z", "run a={null} z"}) {
    EXPECT_EQ(expanded(line, {{"null", Value()}}), (Strings{"run", "z"})) << line;
  }
  for (const char* line : {"run {off}", "run --a=1 {off}", "run -- {off}"}) {
    EXPECT_TRUE(refuses([&] { expanded(line, {}); }, "positional")) << line;
  }
}

TEST(Placeholders, BuiltInOnesYieldToParameters) {
  EXPECT_EQ(
      expanded("{trial} {trial_dir} {checkpoint_dir} {params_file} {seed} {budget} {port}", {}),
      (Strings{"4", "/t/4", "/t/4/checkpoints", "/t/4/hparams.json", "9", "27", "80"}));
  EXPECT_EQ(expanded("{seed} {args}", {{"seed", 1}, {"args", "mine"}}), (Strings{"1", "mine"}));
  EXPECT_EQ(expanded("{optim.lr} {layers[2].units}", {{"optim.lr", 1}, {"layers[2].units", 2}}),
            (Strings{"1", "2"}));
}

TEST(Placeholders, ArgsSpellsEachActiveParameter) {
  const Configuration params{{"lr", 1e-5}, {"null", Value()}, {"tag", "a b"}, {"empty", ""},
                             {"batch", 8}, {"jobs", 2},       {"hidden", 1}};
  EXPECT_EQ(expanded("run {args}", params,
                     {.spellings = {{"batch", "--batch-size"}, {"jobs", "-j"}, {"hidden", ""}}}),
            (Strings{"run", "--lr=1e-05", "--tag=a b", "--empty=", "--batch-size=8", "-j", "2"}));
}

TEST(Placeholders, BooleansFollowTheStyle) {
  const std::pair<BooleanStyle, Strings> cases[] = {
      {BooleanStyle::Flag, {"true", "--x"}},
      {BooleanStyle::NoFlag, {"true", "--x", "--no-y"}},
      {BooleanStyle::Lower, {"true", "--x=true", "--y=false"}},
      {BooleanStyle::Python, {"True", "--x=True", "--y=False"}}};
  for (const auto& [style, words] : cases) {
    EXPECT_EQ(expanded("{x} {args}", {{"x", true}, {"y", false}}, {.booleans = style}), words);
  }
}

TEST(Placeholders, OverridesKeepTheirTypeInHydrasGrammar) {
  const std::pair<Value, const char*> cases[] = {{1e-5, "x=1e-05"},
                                                 {false, "x=false"},
                                                 {"adam", "x=adam"},
                                                 {"1", "x='1'"},
                                                 {"true", "x='true'"},
                                                 {"a,b", "x='a,b'"},
                                                 {"", "x=''"},
                                                 {"it's", R"(x='it\'s')"},
                                                 {"a\\", R"(x='a\\')"},
                                                 {List{1, "a b"}, "x=[1,'a b']"},
                                                 {Map{{"k", Value()}}, "x={k:null}"}};
  for (const auto& [value, word] : cases) {
    EXPECT_EQ(expanded("{overrides}", {{"x", value}, {"clip", Value()}}),
              (Strings{word, "clip=null"}));
  }
}

}  // namespace
}  // namespace assay
