#include "imports/imported_run.h"

#include <fmt/core.h>

#include "imports/json_values.h"
#include "imports/limits.h"
#include "results/archive.h"
#include "results/folder_claim.h"
#include "results/json_text.h"
#include "support/files.h"
#include "support/json_fields.h"

namespace tb {

TB_JSON_FIELDS(ImportedRow, test, phase, prompt_tokens, generated_tokens, depth, tokens_per_second,
               reported_tokens_per_second, ns, spread, repetitions, model, format, threads, build,
               heading, backend, cpu, gpu, on_gpu, settings, counters, error)
TB_JSON_FIELDS(Imported, tool, file, paired, cpu, date, notes, rows)
TB_JSON_FIELDS(ImportedRun, name, version, imported)

namespace {

std::filesystem::path run_file(const std::filesystem::path& path) {
  return run_folder(path) / kRunFile;
}

std::string read_run_file(const std::filesystem::path& path) {
  return read_file(run_file(path), import_limits::kStoredBytes);
}

}  // namespace

bool is_imported_run(const std::filesystem::path& path) {
  try {
    const std::string text = read_run_file(path);
    // The search is far quicker than the scan, and settles most runs.
    return text.find("imported") != std::string::npos && has_outer_key(text, "imported");
  } catch (const InputError&) {
    return false;
  }
}

ImportedRun load_imported_run(const std::filesystem::path& path) {
  const std::string file = run_file(path).string();
  const std::string text = read_run_file(path);
  ImportedRun run;
  reading(file, [&] {
    const Json json = parse_json(text);
    check_schema(json);
    if (part_of(json.at("imported"), "rows").size() > import_limits::kRows)
      throw InputError(fmt::format("it has more than the limit of {} rows", import_limits::kRows));
    json.get_to(run);
    if (run.imported.rows.empty()) throw InputError("damaged: it has no rows");
  });
  return run;
}

void save_imported_run(const ImportedRun& run, const std::filesystem::path& folder) {
  Json json = {{"schema", kSchemaVersion}};
  to_json(json, run);
  const std::string text = json_document(std::move(json));
  if (text.size() > import_limits::kStoredBytes) {
    throw InputError(fmt::format("{}: as a run it is above the limit of {} MiB; split it",
                                 run.imported.file, import_limits::kStoredBytes >> 20));
  }
  create_run_folder(folder);
  replace_file(run_file(folder), text);
}

std::string imported_json(const ImportedRun& run) {
  Json json = {{"schema", kSchemaVersion}, {"name", run.name}, {"imported", true}};
  to_json(json, run.imported);
  return json_document(std::move(json));
}

}  // namespace tb
