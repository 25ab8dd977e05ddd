#include "review/revision.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <sys/file.h>

#include <cstdlib>
#include <span>

#include "machine/process.h"
#include "support/files.h"
#include "support/hash.h"
#include "support/scratch_folder.h"
#include "support/text.h"
#include "variants/library_cache.h"

namespace tb {
namespace {

namespace fs = std::filesystem;

constexpr const char* kCommandKey = "tierbench.build";
constexpr size_t kAbbreviatedCommit = 10;
constexpr size_t kShownLogLines = 15;

// A git hook has variables that would point every git command at the user's repository.
ProgramOptions in_folder(const fs::path& folder) {
  return {.read_errors = true, .prepare = [folder] {
            for (const char* name : {"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE"}) unsetenv(name);
            if (chdir(folder.c_str()) != 0) throw_system_error("cannot enter " + folder.string());
            dup2(open("/dev/null", O_RDONLY), STDIN_FILENO);
          }};
}

// Its last line, since warnings come first. Nothing if it fails.
std::optional<std::string> try_git(const fs::path& folder, std::vector<std::string> words) {
  words.insert(words.begin(), "git");
  const auto [exit, lines] = run_program(words, in_folder(folder));
  if (!exit.ok()) return std::nullopt;
  return lines.empty() ? "" : lines.back();
}

std::string run_in(const fs::path& folder, const std::vector<std::string>& words) {
  const ChildOutput output = run_program(words, in_folder(folder));
  if (!output.exit.ok())
    throw std::runtime_error(fmt::format("cannot copy a revision: {}", trim(output.text())));
  return output.lines.empty() ? "" : output.lines.back();
}

}  // namespace

Checkout::Checkout(std::string command) : command_(std::move(command)) {
  const auto root = try_git(".", {"rev-parse", "--show-toplevel"});
  if (!root)
    throw InputError(
        "a revision needs a git checkout around the current folder; name a build as ggml:DIR");
  root_ = *root;
  if (!command_.empty()) return;
  command_ = trim(run_program({"git", "config", "--get", kCommandKey}).text());
  if (command_.empty())
    throw InputError(
        "give --build COMMAND, which builds shared libraries in a copy of the tree; it is "
        "remembered");
}

// A commit of the working tree, made in the clone. The same files give the same commit.
std::string Checkout::snapshot(const fs::path& clone, const std::string& head) const {
  constexpr const char* kScript = R"sh(set -e
    git ls-files -z --cached --others --exclude-standard > "$1/files"
    export GIT_DIR="$1" GIT_WORK_TREE=.
    git update-index --add --remove -z --stdin < "$1/files"
    tree=$(git write-tree)
    if [ "$tree" = "$(git rev-parse "$2^{tree}")" ]; then echo "$2"; exit; fi
    GIT_AUTHOR_DATE='@0 +0000' GIT_COMMITTER_DATE='@0 +0000' git -c user.name=tierbench \
      -c user.email=tierbench commit-tree --no-gpg-sign -p "$2" -m 'Working tree' "$tree")sh";
  return run_in(root_, {"sh", "-c", kScript, "sh", clone / ".git", head});
}

void Checkout::run_command(const fs::path& folder, const std::string& revision) const {
  const fs::path log = folder.parent_path() / "build.log";
  fmt::print(stderr, "Building {} in {}\n", revision, folder.string());
  const ChildOutput output = run_program({"sh", "-c", command_}, in_folder(folder));
  replace_file(log, output.text());
  if (output.exit.ok()) return;
  const auto last = std::span(output.lines).last(std::min(output.lines.size(), kShownLogLines));
  throw BuildFailure(
      fmt::format("{} does not build: the command {}; its output is in {} and ends\n{}", revision,
                  output.exit.describe(), log.string(), fmt::join(last, "\n")));
}

BuiltRevision Checkout::build(const std::string& revision) const {
  const bool working = revision == kWorkingTree;
  const auto named = try_git(root_, {"rev-parse", "--verify", "--quiet", "--end-of-options",
                                     (working ? "HEAD" : revision) + "^{commit}"});
  if (!named)
    throw InputError(fmt::format("'{}' is no git revision; name a build as ggml:DIR", revision));

  const fs::path revisions = created_cache_dir() / "revisions";
  fs::create_directories(revisions);
  const ScratchFolder scratch(revisions / "cloning-");
  const fs::path clone = scratch.path() / "tree";
  run_in(root_, {"git", "clone", "--quiet", "--shared", "--no-checkout", root_, clone});
  const std::string commit = working ? snapshot(clone, *named) : *named;

  const fs::path home = revisions / hash_of(commit + " " + command_);
  const std::string name = named->substr(0, kAbbreviatedCommit);
  const BuiltRevision built{home / (commit == *named ? name : "working-tree"), name,
                            commit != *named};
  fs::create_directories(home);
  const Descriptor lock(home / "lock", O_CREAT | O_RDWR);  // against another review of this commit
  if (!lock || flock(lock.number(), LOCK_EX) != 0)
    throw_system_error("cannot lock " + home.string());
  if (!fs::exists(home / "built")) {
    // A build knows its own path, so it is made where it stays.
    fs::remove_all(built.folder);
    fs::rename(clone, built.folder);
    run_in(built.folder, {"git", "checkout", "--quiet", "--force", "--detach", commit});
    run_command(built.folder, working ? "the working tree" : revision);
    replace_file(home / "built", "");
  }
  // Only a command that has worked is remembered.
  if (trim(run_program({"git", "config", "--get", kCommandKey}).text()) != command_)
    try_git(root_, {"config", "--local", kCommandKey, command_});
  return built;
}

}  // namespace tb
