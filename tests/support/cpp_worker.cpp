// A worker whose parameter `act` says how it behaves. With an argument it is a plain command.
#include <assay/assay.hpp>
#include <clocale>
#include <cstdio>

namespace {

struct Farewell {
  const int& step;
  ~Farewell() {
    assay::report({{"tidied", 1}});
    std::printf("left at %d\n", step);
  }
};

assay::Metrics trial(const assay::Value& params) {
  const std::string act = params.get("act", "return");
  const double x = params.get("x", 7.0);
  std::printf("pid %d x %g seed %u in %s", ::getpid(), x, assay::seed(), act.c_str());
  if (act == "throw") throw std::invalid_argument("a \"bad\"\nvalue \xff");
  if (act == "crash") std::_Exit(3);
  if (act == "narrow") params["x"].as<int>();
  if (act == "diverge") return {{"loss", NAN}};
  if (act == "echo") {
    std::ofstream(assay::checkpoint_dir() / "echo")
        << params["text"].as<std::string>() << params["sizes"].as<std::vector<int>>().at(1)
        << params["flag"].as<bool>() << params.has("nothing") << params["map"]["a"].as<long>();
  }
  if (act == "touch") std::ofstream("touched") << x;
  if (act == "steps") {
    int step = 1;
    const Farewell farewell{step};
    for (; step < 20; ++step) assay::report(step, {{"loss", x}});
  }
  return {{"loss", x}};
}

}  // namespace

int main(int argc, char** /*argv*/) {
  if (argc == 1) return assay::serve(trial);
  assay::report(trial(assay::params()));
}
