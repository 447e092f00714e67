#pragma once

#include <map>
#include <memory>
#include <set>
#include <string>

#include "common/os/files.hpp"
#include "common/remote/store.hpp"

namespace assay::remote {

// Keeps a copy in TMPDIR of what patterns match in remote stores, so that one set of readers serves
// every place. Patterns of local files pass through.
class LocalCopy {
 public:
  // Of a checkpoint's files only the names and versions are copied, not the gigabytes.
  enum class Content { Metrics, Checkpoints };

  LocalCopy(const Strings& globs, Content content, Variables variables);  // Throws Error.

  // These three may be called from any thread.
  const Strings& local_globs() const { return local_globs_; }
  std::string with_addresses(std::string text) const;  // They replace the copy's paths.
  void cancel() { cancellation_.set(); }

  std::string path_of(const Address& address) const;

  // Brings the copy up to date, and returns the paths that this has changed. It throws as a Store.
  std::set<std::string> update();
  // It only finds out whether each store would answer.
  void probe();
  // Stops every client, as the thread that has called update() must before it ends.
  void close() { stores_.clear(); }

 private:
  struct Source {
    Address root;      // All that the pattern can match is at or below this.
    std::string glob;  // This one is local.
  };
  struct Wanted {
    Address address;
    StoredFile file;
  };

  template <class Work>
  auto with_store(const Address& address, const Work& work);
  std::map<std::string, Wanted> find_wanted();
  bool is_wanted(const Source& source, const StoredFile& file, const std::string& path) const;
  void copy(const Wanted& wanted, const std::string& path);
  bool extend(const Wanted& wanted, const std::string& path);

  Content content_;
  Variables variables_;
  ScratchFolder folder_;
  Cancellation cancellation_;
  std::vector<Source> sources_;
  Strings local_globs_;
  std::map<std::string, std::unique_ptr<Store>> stores_;  // They are by scheme.
  std::map<std::string, std::string> versions_;           // They are by local path.
};

}  // namespace assay::remote
