// Slurm, through its programs. None is started through a shell, and none needs the accounting
// database.
#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace tb::slurm {

struct Reply {
  bool ok = false;
  std::vector<std::string> lines;  // of standard output and standard error

  // The lines as one, without the program's prefixes.
  [[nodiscard]] std::string complaint() const;
};

// Runs one of Slurm's programs, out of the reach of Ctrl-C. Throws if it is not installed.
Reply ask(const std::vector<std::string>& command);

struct QueuedJob {
  std::string state;   // "PENDING"
  std::string reason;  // "Resources"
  std::vector<std::string> partitions;
};

struct Node {
  std::string name;
  std::string partition;  // a node is listed once for each
  std::string state;      // "drained", "idle*"
  std::vector<std::string> features;

  // Whether it takes jobs, now or when those before them have ended.
  [[nodiscard]] bool in_service() const;
};

// The jobs of that name by their ids, those that ended lately included. Nothing if Slurm does not
// answer.
std::optional<std::map<std::string, QueuedJob>> queued_jobs(const std::string& name);

// None if Slurm does not answer.
std::vector<Node> list_nodes();

// The names in a list such as "a,n[01-04]". Throws InputError.
std::vector<std::string> expand_nodes(const std::string& list);

// Whether the features meet a constraint such as "amd&(zen3|zen4)".
bool satisfies(const std::vector<std::string>& features, std::string_view constraint);

// The words as a POSIX shell must read them.
std::string shell_words(const std::vector<std::string>& words);

// The pattern for sbatch's --output that means exactly this file.
std::string output_pattern(const std::filesystem::path& file);

}  // namespace tb::slurm
