#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <optional>

#include "common/base/error.hpp"
#include "common/model/layout.hpp"
#include "common/os/conversation.hpp"
#include "common/os/files.hpp"
#include "common/os/run_program.hpp"
#include "common/remote/store.hpp"

namespace assay::remote {
namespace {

bool is_hdfs_refusal(std::string_view message) {
  return std::ranges::any_of(
      std::array{"AccessControlException", "GSSException", "Kerberos", "Incomplete HDFS URI",
                 "Invalid path name", "not a valid DFS filename", "ParentNotDirectory"},
      [&](const char* part) { return contains(message, part); });
}

// HdfsReader.java stays alive between requests, since a JVM takes seconds to start.
class Hdfs : public Store {
 public:
  explicit Hdfs(ClientSetting setting) : setting_(std::move(setting)) {}

  std::vector<StoredFile> list(const Address& address, std::size_t most) override {
    constexpr Duration kPatience = std::chrono::minutes(2);
    const std::string listing = resolve_path(setting_.scratch, "listing");
    ask("list", address, static_cast<std::int64_t>(most), listing, kPatience);
    std::vector<StoredFile> files;
    const std::string text = read_file(listing).value_or("");
    for (const std::string_view line : split(text, '\n')) {
      if (const auto cells = split(line, '\t'); cells.size() == 4)
        files.push_back({std::string(cells[3]), parse_integer(cells[0]).value_or(0),
                         std::string(cells[1]), cells[2] == "true"});
    }
    return files;
  }

  void fetch(const Address& address, std::int64_t offset, const std::string& target) override {
    ask("fetch", address, offset, target, std::chrono::minutes(10));
  }

 private:
  void ask(const char* verb, const Address& address, std::int64_t number, const std::string& target,
           Duration patience) {
    if (contains(address.url(), "\n")) throw UsageError("the address has a line break in it");
    if (!reader_) start_reader();
    std::string answer;
    if (const auto failure = failure_of([&] {
          answer =
              reader_->ask(fmt::format("{}\n{}\n{}\n{}\n", verb, address.url(), number, target),
                           patience, setting_.cancellation.wakeup);
        })) {
      reader_.reset();
      throw Error("hdfs " + *failure);
    }
    if (contains(answer, "true")) return;
    const std::string text = read_file(target, 4096).value_or("");
    const std::string said = printable(text.substr(0, text.find('\n')), 400);
    if (is_hdfs_refusal(said)) throw UsageError(said);
    throw Error(said);
  }

  void start_reader() {
    std::string program;
    if (failure_of([&] { program = find_program("hdfs", "/", environment_variable("PATH")); }))
      throw UsageError("`hdfs` is not on PATH. Load Hadoop's module, or add its bin folder");
    const std::string classes = resolve_path(setting_.scratch, "classes");
    // Java 8 keeps its compiler in tools.jar.
    const Strings environment = setting_.environment(
        {{"HADOOP_CLASSPATH",
          fmt::format("{}:{}/lib/tools.jar:{}", classes, setting_.variable("JAVA_HOME"),
                      setting_.variable("HADOOP_CLASSPATH"))}});
    if (!is_compiled_) compile(program, classes, environment);
    reader_.emplace(
        SpawnOptions{.program = program, .argv = {"hdfs", "assay.HdfsReader"}, .env = environment});
  }

  void compile(const std::string& program, const std::string& classes, const Strings& environment) {
    make_folder(classes);
    const ProgramResult result =
        run_program({program, "com.sun.tools.javac.Main", "-proc:none", "-nowarn", "-d", classes,
                     installed_path(layout::kHdfsReader)},
                    {.patience = std::chrono::minutes(3),
                     .env = environment,
                     .cancelled = &setting_.cancellation.is_set});
    is_compiled_ = result.succeeded;
    if (is_compiled_) return;
    const std::string text = fmt::format("`hdfs` could not compile Assay's reader ({}): {}",
                                         result.ending, printable(trim(result.err), 400));
    if (!result.ending.starts_with("exit status")) throw Error(text);
    throw UsageError(text + ". Set JAVA_HOME to a JDK");
  }

  ClientSetting setting_;
  bool is_compiled_ = false;
  std::optional<Conversation> reader_;
};

}  // namespace

std::unique_ptr<Store> make_hdfs_store(ClientSetting setting) {
  return std::make_unique<Hdfs>(std::move(setting));
}

}  // namespace assay::remote
