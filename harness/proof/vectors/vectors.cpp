#include "proof/vectors/vectors.h"

#include <set>

#include "machine/process.h"
#include "proof/vectors/checks.h"
#include "support/files.h"
#include "support/name_text.h"
#include "support/scratch_folder.h"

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

enum class Kind : uint8_t { kDot, kActivation, kLayout, kActivationLayout, kContainer, kModel };
constexpr auto enum_names(Kind /*unused*/) {
  return names("dot", "activation", "layout", "activation_layout", "container", "model");
}
constexpr std::array kCheckers = {check_dot,       check_activation,
                                  check_layout,    check_activation_layout,
                                  check_container, check_model};

void check_cases(const std::string& text, const std::vector<Variant>& variants,
                 const std::filesystem::path& scratch_folder, int output) try {
  const ParsedJson json = ParsedJson::parse(text);
  const Node file{json};
  file["schema"].require(file["schema"].integer() == kSchema, fmt::format("expected {}", kSchema));
  const auto kind = static_cast<size_t>(parse_enum<Kind>(file["kind"].text(), "kind"));
  for (const Node& fields : file["cases"].items(1)) {
    send_line(output, Line::kCase, fields["name"].text());
    kCheckers.at(kind)({file, fields, variants, scratch_folder, output});
  }
} catch (const ParsedJson::exception& error) {
  // Without the library's own prefix, and without the text read, which may be a whole buffer.
  const std::string message = error.what();
  const size_t begin = message.find("] ") + 2;
  throw InputError(message.substr(begin, message.find("; last read") - begin));
}

void check_file(const std::filesystem::path& path, const std::vector<Variant>& variants,
                VectorReport& report) {
  const ScratchFolder scratch;
  Child child = Child::fork([&](int output) {
    try {
      const std::string text = read_file(path);
      at_place(path, [&] { check_cases(text, variants, scratch.path(), output); });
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

}  // namespace

void Case::check(const std::string& subject, const std::function<void()>& body) const {
  send_line(output, Line::kSubject, subject);
  try {
    body();
    send_line(output, Line::kPassed);
  } catch (const ArmFault& fault) {
    send_line(output, Line::kFailed, fault.what());
  }
}

void Case::skip(const std::string& subject, const std::string& reason) const {
  send_line(output, Line::kSubject, subject);
  send_line(output, Line::kSkipped, reason);
}

}  // namespace vectors

VectorReport check_vectors(const std::filesystem::path& folder,
                           const std::vector<Variant>& variants) {
  std::set<std::filesystem::path> files;
  std::error_code error;
  for (const auto& entry : std::filesystem::directory_iterator(folder, error)) {
    if (entry.path().extension() == ".json") files.insert(entry.path());
  }
  if (error) throw InputError(fmt::format("{}: {}", folder.string(), error.message()));
  if (files.empty()) throw InputError(folder.string() + ": holds no .json file");
  VectorReport report;
  for (const std::filesystem::path& path : files) vectors::check_file(path, variants, report);
  return report;
}

}  // namespace tb
