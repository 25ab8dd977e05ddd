#include "imports/import.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "imports/google_benchmark.h"
#include "imports/input_text.h"
#include "imports/limits.h"
#include "imports/llama_rows.h"
#include "support/files.h"

namespace tb {
namespace {

enum class FileForm : uint8_t { kJson, kMarkdown, kCsv };
constexpr auto enum_names(FileForm /*unused*/) { return names("JSON", "a Markdown table", "CSV"); }

// Comes before decoding, which copies the text several times. Every encoding has these bytes.
void limit_file(std::string_view bytes) {
  if (bytes.size() > import_limits::kFileBytes) {
    throw InputError(
        fmt::format("it is above the limit of {} MiB", import_limits::kFileBytes >> 20));
  }
  std::array<size_t, 256> counts{};
  for (const unsigned char byte : bytes) ++counts[byte];
  size_t separators = std::max(counts['\n'], counts['\r']);
  for (const unsigned char mark : std::string_view("\t,;|[{")) separators += counts[mark];
  if (separators > import_limits::kSeparators) {
    throw InputError(fmt::format("it has {} lines and values, above the limit of {}; split it",
                                 separators, import_limits::kSeparators));
  }
}

bool has_json_key(std::string_view line, std::string_view key) {
  const size_t at = line.find(key);
  return at != std::string_view::npos && trim(line.substr(at + key.size())).starts_with(':');
}

std::optional<FileForm> form_of_line(std::string_view line) {
  for (const char* key : {R"("benchmarks")", R"("avg_ts")", R"("avg_ns")", R"("samples_ns")"}) {
    if (has_json_key(line, key)) return FileForm::kJson;
  }
  if (line.size() > import_limits::kLineBytes) return {};
  if (opens_json(trim(line)) || has_text(line, "\": ")) return {};
  if (is_markdown_header(line)) return FileForm::kMarkdown;
  return is_csv_header(line) ? std::optional(FileForm::kCsv) : std::nullopt;
}

// Each reader passes over what is not its own, so a file of two forms would lose rows.
FileForm form_of(std::string_view text) {
  if (trim(text).empty()) throw InputError("it is empty");
  std::optional<FileForm> form;
  size_t number = 0;
  for (const std::string_view line : lines_of(text)) {
    ++number;
    const std::optional<FileForm> own = form_of_line(line);
    if (own && form && own != form) {
      refuse_line(number, fmt::format("{} follows {}; put each in a file of its own", name_of(*own),
                                      name_of(*form)));
    }
    if (own) form = own;
  }
  if (form) return *form;
  if (opens_json(trim(text))) return FileForm::kJson;
  throw InputError(
      "found no results: expected llama-bench's table with its headings (test and t/s), its CSV "
      "or JSON (n_prompt, n_gen and avg_ts), or Google Benchmark's JSON");
}

Imported rows_in(std::string_view text) {
  const FileForm form = form_of(text);
  if (form == FileForm::kMarkdown) return llama_rows(read_markdown(text));
  if (form == FileForm::kCsv) return llama_rows(read_csv(text));
  const std::vector<JsonObject> objects = json_objects(text);
  if (!objects.empty() && has_json_key(objects[0].text, R"("benchmarks")")) {
    return google_benchmark_rows(objects);
  }
  return llama_rows(read_llama_json(objects));
}

void label_cpu(Imported& imported, const std::string& cpu) {
  bool used = false;
  for (ImportedRow& row : imported.rows) {
    used = used || row.cpu.empty();
    if (row.cpu.empty()) row.cpu = cpu;
  }
  if (!cpu.empty() && !used) imported.notes.emplace_back("the file names its CPU: --cpu is unused");
  const std::string& first = imported.rows.front().cpu;
  if (std::ranges::count(imported.rows, first, &ImportedRow::cpu) == std::ssize(imported.rows)) {
    imported.cpu = first;
  }
}

}  // namespace

std::string read_results_file(const std::filesystem::path& path) {
  return read_file(path, import_limits::kFileBytes);
}

Imported parse_results(std::string_view bytes) {
  limit_file(bytes);
  Imported imported = rows_in(decoded_text(bytes));
  if (imported.rows.empty()) throw InputError("it has no rows of results");
  const auto on_gpu = std::ranges::count(imported.rows, true, &ImportedRow::on_gpu);
  if (on_gpu > 0) {
    imported.notes.push_back(fmt::format("{} of {} rows ran on a GPU, and are not a CPU's speed",
                                         on_gpu, imported.rows.size()));
  }
  return imported;
}

ImportedRun import_results(std::string_view bytes, const std::filesystem::path& file,
                           std::string_view cpu) {
  ImportedRun run;
  run.name = storable(file.stem().string());
  run.version = TB_VERSION;
  try {
    run.imported = parse_results(bytes);
  } catch (const InputError& error) {
    throw InputError(fmt::format("{}: {}", file.string(), error.what()));
  }
  run.imported.file = storable(file.filename().string());
  label_cpu(run.imported, storable(cpu));
  return run;
}

}  // namespace tb
