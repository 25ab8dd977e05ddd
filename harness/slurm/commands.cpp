#include "slurm/commands.h"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <stdexcept>

#include "machine/process.h"
#include "support/error.h"
#include "support/files.h"
#include "support/text.h"

namespace tb::slurm {
namespace {

constexpr double kReplySeconds = 120;

void prepare_slurm_program() {
  // Ctrl-C must not end sbatch between submitting a job and telling its id.
  setsid();
  // Users set these to filter listings, which would hide our jobs, or to change what sbatch does.
  constexpr std::array kPrefixes = {
      "SQUEUE_",      "SINFO_",           "SCANCEL_",      "SBATCH_ARRAY_INX=",
      "SBATCH_WAIT=", "SBATCH_CLUSTERS=", "SBATCH_ERROR=", "SBATCH_THREADS_PER_CORE=",
      "SBATCH_HINT=", "SLURM_HINT="};
  std::vector<std::string> entries;
  for (char** entry = environ; *entry != nullptr; ++entry) entries.emplace_back(*entry);
  for (const std::string& entry : entries) {
    if (std::ranges::any_of(kPrefixes, [&](const char* start) { return entry.starts_with(start); }))
      unsetenv(entry.substr(0, entry.find('=')).c_str());
  }
}

// Those lines of a listing that have all their fields, which leaves out warnings.
std::vector<std::vector<std::string>> rows_of(const Reply& reply, size_t fields) {
  std::vector<std::vector<std::string>> rows;
  for (const std::string& line : reply.lines) {
    std::vector<std::string> row = split(line, "\t");
    if (row.size() == fields) rows.push_back(std::move(row));
  }
  return rows;
}

// Consumes `rest` to its end or past a closing bracket. As in Slurm, no operator binds tighter.
bool evaluate(const std::vector<std::string>& features, std::string_view& rest) {
  bool value = true;
  bool either = false;
  while (!rest.empty()) {
    const size_t length = std::max<size_t>(rest.find_first_of("&|()[]"), 1);
    const std::string_view token = rest.substr(0, length);
    rest.remove_prefix(token.size());
    if (token == ")" || token == "]") break;
    if (token == "&" || token == "|") {
      either = token == "|";
      continue;
    }
    const bool operand = token == "(" || token == "["
                             ? evaluate(features, rest)
                             : std::ranges::count(features, token.substr(0, token.find('*'))) > 0;
    value = either ? value || operand : value && operand;
  }
  return value;
}

}  // namespace

std::string Reply::complaint() const {
  std::string text;
  for (std::string_view line : lines) {
    for (const std::string_view prefix : {"sbatch: ", "error: ", "Batch job submission failed: "}) {
      if (line.starts_with(prefix)) line.remove_prefix(prefix.size());
    }
    if (!line.empty() && !line.starts_with("Try \""))
      text += (text.empty() ? "" : "; ") + std::string(line);
  }
  return text;
}

Reply ask(const std::vector<std::string>& command) {
  if (find_program(command.front()).empty()) {
    throw std::runtime_error("cannot run " + command.front() +
                             "; is Slurm installed here, and on the PATH?");
  }
  const auto [exit, lines] =
      run_program(command, {.read_errors = true, .prepare = prepare_slurm_program}, kReplySeconds);
  Reply reply{.ok = exit.ok(), .lines = lines};
  if (!reply.ok && reply.lines.empty())
    reply.lines.push_back(command.front() + " " + exit.describe());
  return reply;
}

bool Node::in_service() const {
  // The mark * is for a node that does not respond.
  constexpr std::array kOut = {"down", "drain", "fail", "future", "inval", "unknown"};
  return !state.ends_with('*') &&
         std::ranges::none_of(kOut, [&](const char* word) { return state.starts_with(word); });
}

std::optional<std::map<std::string, QueuedJob>> queued_jobs(const std::string& name) {
  const Reply reply = ask({"squeue", "--noheader", "--all", "--states=all", "--name=" + name,
                           "--format=%i\t%T\t%r\t%P"});
  if (!reply.ok) return std::nullopt;
  std::map<std::string, QueuedJob> jobs;
  for (const auto& row : rows_of(reply, 4)) jobs[row[0]] = {row[1], row[2], split(row[3], ",")};
  return jobs;
}

std::vector<Node> list_nodes() {
  const auto rows =
      rows_of(ask({"sinfo", "--noheader", "--all", "--Node", "--format=%N\t%R\t%T\t%f"}), 4);
  std::vector<Node> nodes;
  nodes.reserve(rows.size());
  for (const auto& row : rows) nodes.push_back({row[0], row[1], row[2], split(row[3], ",")});
  return nodes;
}

std::vector<std::string> expand_nodes(const std::string& list) {
  if (list.find('[') == std::string::npos) return split(list, ",");
  // scontrol would make names of it all the same.
  if (std::ranges::count(list, '[') != std::ranges::count(list, ']'))
    throw InputError("--nodes " + list + ": a bracket is not closed");
  const Reply reply = ask({"scontrol", "--", "show", "hostnames", list});
  const auto is_message = [](const std::string& line) {
    return line.find(' ') != std::string::npos;
  };
  if (!reply.ok || std::ranges::any_of(reply.lines, is_message))
    throw InputError("--nodes " + list + ": " + reply.complaint());
  return reply.lines;
}

bool satisfies(const std::vector<std::string>& features, std::string_view constraint) {
  return evaluate(features, constraint);
}

std::string shell_words(const std::vector<std::string>& words) {
  std::string text;
  for (const std::string& word : words) text += (text.empty() ? "" : " ") + shell_quoted(word);
  return text;
}

std::string output_pattern(const std::filesystem::path& file) {
  // A backslash anywhere turns the % replacements off, and is itself an escape.
  const std::string& path = file.native();
  return path.find('\\') != std::string::npos ? replaced(path, "\\", R"(\\)")
                                              : replaced(path, "%", "%%");
}

}  // namespace tb::slurm
