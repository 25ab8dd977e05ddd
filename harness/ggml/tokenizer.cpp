#include "ggml/tokenizer.h"

#include <fmt/format.h>

#include "machine/process.h"
#include "model/gguf.h"
#include "records/quality.h"
#include "support/files.h"
#include "support/name_text.h"
#include "support/scratch_folder.h"
#include "support/text.h"

namespace tb {
namespace {

constexpr size_t kMostTextBytes = 64 << 20;

// The same tokens, whichever editor saved it.
std::string clean_text(const std::filesystem::path& path) {
  std::string text = replaced(read_file(path, kMostTextBytes), "\r\n", "\n");
  if (text.starts_with("\xEF\xBB\xBF")) text.erase(0, 3);
  if (text.find('\0') != std::string::npos || utf8_text(text) != text)
    throw InputError(path.string() + ": is not UTF-8 text; save it as UTF-8");
  return text;
}

std::vector<int32_t> ids_in(const std::string& line) {
  std::vector<int32_t> ids;
  for (const std::string& word : split(line, " ")) {
    if (const auto id = whole_number<int32_t>(word)) ids.push_back(*id);
  }
  return ids;
}

}  // namespace

std::vector<int32_t> tokenize_file(const GgmlBuild& build, const std::filesystem::path& model,
                                   const std::filesystem::path& text) {
  const ScratchFolder scratch;
  replace_file(scratch / "text", clean_text(text));
  const GgufFile file(model);
  const std::string_view tokenizer = file.metadata().text("tokenizer.ggml.model", "none");
  if (tokenizer == "none" || tokenizer == "no_vocab")
    throw InputError(model.string() + ": has no tokenizer");
  const auto [exit, lines] =
      run_program({engine_program(build), "tokenize", model, scratch / "text"});
  if (!exit.ok() || lines.size() != 2) {
    throw InputError(fmt::format("{}: the build cannot tokenize it: {}", text.string(),
                                 lines.empty() ? "it " + exit.describe() : lines.back()));
  }
  const std::vector<int32_t> opening = ids_in(lines[0]);
  std::vector<int32_t> tokens;
  for (const int32_t id : ids_in(lines[1])) {
    if (tokens.size() % kTextChunk == 0)
      tokens.insert(tokens.end(), opening.begin(), opening.end());
    tokens.push_back(id);
  }
  return tokens;
}

}  // namespace tb
