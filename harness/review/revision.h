// Builds revisions of the user's repository by the user's own command, in the cache. Nothing is
// written into their checkout but that command, in its git config.
#pragma once

#include <filesystem>
#include <stdexcept>
#include <string>

namespace tb {

// In place of a revision: the files as they are, but for those that git ignores.
inline constexpr const char* kWorkingTree = ".";

class BuildFailure : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

struct BuiltRevision {
  std::filesystem::path folder;  // its tree, in which the command has run
  std::string commit;            // abbreviated
  bool modified = false;         // a working tree that differs from that commit
};

// The repository around the current folder.
class Checkout {
 public:
  // An empty command means the remembered one. Throws InputError.
  explicit Checkout(std::string command);

  [[nodiscard]] const std::string& command() const { return command_; }

  // Once for each commit and command. Throws InputError for an unknown revision, and BuildFailure.
  [[nodiscard]] BuiltRevision build(const std::string& revision) const;

 private:
  void run_command(const std::filesystem::path& folder, const std::string& revision) const;
  [[nodiscard]] std::string snapshot(const std::filesystem::path& clone,
                                     const std::string& head) const;

  std::filesystem::path root_;
  std::string command_;
};

}  // namespace tb
