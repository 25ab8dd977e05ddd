#include "proof/vectors/vectors.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <map>

#include "machine/process.h"
#include "proof/vectors/checks.h"
#include "support/error.h"
#include "support/files.h"
#include "support/name_text.h"
#include "support/scratch_folder.h"
#include "support/text.h"

namespace tb {
namespace vectors {
namespace {

constexpr int kSchema = 1;
constexpr double kSilentSeconds = 120;

// A child's lines start with one of these. A subject's line comes before its outcome's.
enum class Line : char {
  kCase = 'C',
  kSubject = '>',
  kPassed = 'P',
  kFailed = 'F',
  kSkipped = 'S',
  kBadInput = 'I',
};

void send_line(int output, Line kind, std::string text = {}) {
  std::ranges::replace(text, '\n', ' ');
  write_all(output, static_cast<char>(kind) + text + "\n", "the result of a vector");
}

auto checker_for(const Node& kind) {
  const std::map<std::string, void (*)(const Case&)> checkers = {
      {"dot", check_dot},
      {"activation", check_activation},
      {"layout", check_layout},
      {"activation_layout", check_activation_layout},
      {"container", check_container},
      {"model", check_model},
  };
  if (const auto found = checkers.find(kind.text()); found != checkers.end()) return found->second;
  std::vector<std::string> known;
  known.reserve(checkers.size());
  for (const auto& [name, checker] : checkers) known.push_back(name);
  kind.refuse(fmt::format("unknown kind '{}'; {}", kind.text(), suggestion(kind.text(), known)));
}

void check_cases(const std::filesystem::path& path, const std::vector<Variant>& variants,
                 const std::filesystem::path& scratch_folder, int output) {
  const Node file = Node::read(path);
  if (file["schema"].integer() != kSchema)
    file["schema"].refuse(fmt::format("expected {}", kSchema));
  const auto checker = checker_for(file["kind"]);
  const std::vector<Node> cases = file["cases"].items();
  if (cases.empty()) file["cases"].refuse("there is no case");
  for (const Node& fields : cases) {
    send_line(output, Line::kCase, fields["name"].text());
    checker({file, fields, variants, scratch_folder, output});
  }
}

void check_file(const std::filesystem::path& path, const std::vector<Variant>& variants,
                VectorReport& report) {
  const ScratchFolder scratch;
  Child child = Child::fork([&](int output) {
    try {
      check_cases(path, variants, scratch.path(), output);
    } catch (const InputError& error) {
      send_line(output, Line::kBadInput, error.what());
    }
  });
  VectorNote note{.file = name_as_text(path.filename().string())};
  while (const auto line = child.read_line(kSilentSeconds)) {
    const auto kind = static_cast<Line>(line->front());
    note.reason = line->substr(1);
    if (kind == Line::kCase) note.name = note.reason;
    if (kind == Line::kSubject) note.subject = note.reason;
    if (kind == Line::kPassed) ++report.passed;
    if (kind == Line::kFailed) report.failed.push_back(note);
    if (kind == Line::kSkipped) report.skipped.push_back(note);
    if (kind == Line::kBadInput) throw InputError(note.reason);
  }
  if (const Exit exit = child.wait(); !exit.ok()) {
    note.reason = exit.describe() + ", which leaves the rest of the file unchecked";
    report.failed.push_back(note);
  }
}

std::vector<std::filesystem::path> vector_files(const std::filesystem::path& folder) {
  std::vector<std::filesystem::path> files;
  std::error_code error;
  for (const auto& entry : std::filesystem::directory_iterator(folder, error)) {
    if (entry.path().extension() == ".json") files.push_back(entry.path());
  }
  if (error) throw InputError(fmt::format("{}: {}", folder.string(), error.message()));
  if (files.empty()) throw InputError(folder.string() + ": holds no .json file");
  std::ranges::sort(files);
  return files;
}

}  // namespace

void Case::check(const std::string& subject,
                 const std::function<std::string()>& find_problem) const {
  send_line(output, Line::kSubject, subject);
  const std::string problem = find_problem();
  send_line(output, problem.empty() ? Line::kPassed : Line::kFailed, problem);
}

void Case::skip(const std::string& subject, const std::string& reason) const {
  send_line(output, Line::kSubject, subject);
  send_line(output, Line::kSkipped, reason);
}

std::string first_difference(std::span<const std::byte> got, std::span<const std::byte> expected) {
  if (got.size() != expected.size()) {
    return fmt::format("{} bytes, not {}", got.size(), expected.size());
  }
  const auto at = std::ranges::mismatch(got, expected).in1;
  return at == got.end() ? "" : fmt::format("byte {} differs", at - got.begin());
}

}  // namespace vectors

VectorReport check_vectors(const std::filesystem::path& folder,
                           const std::vector<Variant>& variants) {
  VectorReport report;
  for (const std::filesystem::path& path : vectors::vector_files(folder)) {
    vectors::check_file(path, variants, report);
  }
  return report;
}

}  // namespace tb
