#include "results/archive.h"

#include <fmt/core.h>

#include <utility>

#include "results/compressed.h"
#include "results/file_hashes.h"
#include "results/json_text.h"
#include "results/limits.h"
#include "results/run_json.h"
#include "results/validation.h"
#include "results/verdicts.h"
#include "support/files.h"
#include "support/json_tree.h"
#include "support/name_text.h"

namespace tb {
namespace {

namespace fs = std::filesystem;

constexpr const char* kVerdictsFile = "verdicts.json";
constexpr const char* kSamplesFile = "samples.jsonl";
constexpr const char* kCompressedSamplesFile = "samples.jsonl.gz";
constexpr const char* kPathsFile = "paths.json";
constexpr const char* kHashesFile = "hashes.json";

void erase_if_empty(Json& json, std::initializer_list<const char*> fields) {
  for (const char* field : fields) {
    if (json.contains(field) && (json[field].empty() || json[field] == Json(""))) json.erase(field);
  }
}

template <class Record>
std::string line_of(const char* kind, const Record& record) {
  Json json = {{"kind", kind}};
  to_json(json, record);
  erase_if_empty(json, {"uncounted"});
  if constexpr (std::is_same_v<Record, Visit>) {
    for (Json& arm : json["arms"])
      erase_if_empty(arm,
                     {"counters", "profile", "counter_times", "disturbed", "unchecked", "path"});
  }
  return json_line(std::move(json));
}

Json parse_stored(std::string_view text) {
  if (const auto excess = json_excess(text, kMostStoredKeys, kMostStoredValues))
    throw InputError(excess->cause);
  return json_tree(text);
}

void add_record(Run& run, std::string_view line) {
  const Json json = parse_stored(line);
  const auto add = [&]<class Record>(std::vector<Record>& records) {
    auto record = json.get<Record>();
    validate(record, run.plan);
    records.push_back(std::move(record));
  };
  const auto kind = json.at("kind").get<std::string>();
  if (kind == "visit") {
    add(run.records.visits);
  } else if (kind == "roofs") {
    add(run.records.roofs);
  } else if (kind == "quality") {
    add(run.records.quality);
  } else if (kind == "failure") {
    add(run.records.failures);
  } else if (kind == "likwid") {
    add(run.records.likwid);
  } else {
    throw InputError("unknown kind of record '" + kind + "'");
  }
}

void load_records(Run& run, const fs::path& folder) {
  const bool compressed = fs::exists(folder / kCompressedSamplesFile);
  const fs::path path = folder / (compressed ? kCompressedSamplesFile : kSamplesFile);
  if (!run.complete && !fs::exists(path)) return;
  const size_t most = most_records(run.plan);
  for_each_line(path, compressed, kMostRecordBytes, [&](std::string_view line, size_t number) {
    reading(fmt::format("{}:{}", path.string(), number), [&] {
      if (number > most) throw InputError("damaged: there are more records than the plan can give");
      add_record(run, line);
    });
  });
}

// Empty if there is no such file.
std::map<std::string, std::string> load_table(const fs::path& path) {
  std::map<std::string, std::string> table;
  if (!fs::exists(path)) return table;
  const std::string text = read_file(path, kMostRunFileBytes);
  reading(path.string(), [&] { parse_stored(text).get_to(table); });
  return table;
}

void remove_all_drafts(const fs::path& folder) {
  for (const char* name :
       {kRunFile, kVerdictsFile, kCompressedSamplesFile, kPathsFile, kHashesFile}) {
    remove_drafts(folder / name);
  }
}

}  // namespace

void check_schema(const Json& json) {
  const int schema = json.at("schema").get<int>();
  if (schema <= kSchemaVersion) return;
  throw InputError(fmt::format("schema {} is newer than this tierbench, which reads up to {}",
                               schema, kSchemaVersion));
}

fs::path run_folder(const fs::path& path) {
  return fs::is_regular_file(path) ? path.parent_path() : path;
}

bool holds_run(const fs::path& folder) { return fs::exists(folder / kRunFile); }

bool holds_part_of_run(const fs::path& folder) {
  return holds_run(folder) || fs::exists(folder / kCompressedSamplesFile) ||
         fs::exists(folder / kSamplesFile);
}

Run load_run(const fs::path& path) {
  const fs::path folder = run_folder(path);
  if (!holds_run(folder)) throw InputError(path.string() + ": not a run: there is no run.json");
  std::string text = read_file(folder / kRunFile, kMostRunFileBytes);
  Run run;
  reading((folder / kRunFile).string(), [&] {
    const Json json = parse_stored(std::exchange(text, {}));  // frees the text once it is parsed
    check_schema(json);
    validate_size(json);
    json.get_to(run);
    validate(run);
  });
  load_records(run, folder);
  return run;
}

void save_run(const Run& run, const fs::path& folder) {
  const Verdicts verdicts = judge(run);
  replace_file(folder / kVerdictsFile, json_document(to_json(verdicts)));
  const fs::path samples = folder / kSamplesFile;
  if (run.complete && !fs::exists(folder / kCompressedSamplesFile)) {
    write_compressed(folder / kCompressedSamplesFile,
                     fs::exists(samples) ? read_file(samples) : "");
  }
  Json json = {{"schema", kSchemaVersion}};
  to_json(json, run);
  json["roofs"] = verdicts.roofs;
  replace_file(folder / kRunFile, json_document(std::move(json)));
  if (!run.complete) return;
  fs::remove(samples);
  remove_working_files(folder);
}

std::string record_line(Visit visit) {
  for (ArmSamples& arm : visit.arms) {
    for (double& ns : arm.ns) ns = significant(ns, 4);
    for (auto& [operation, ns] : arm.profile) ns = significant(ns, 3);
    for (auto& [event, count] : arm.counters) count = significant(count, 4);
    for (auto& [event, times] : arm.counter_times) {
      // The share that ran must not round up to the whole.
      const int digits = times[0] == times[1] ? 4 : 6;
      for (double& ns : times) ns = significant(ns, digits);
    }
    arm.load_ms = significant(arm.load_ms, 2);
    arm.check_ms = significant(arm.check_ms, 2);
  }
  return line_of("visit", visit);
}

std::string record_line(const RoofSamples& roofs) { return line_of("roofs", roofs); }

std::string record_line(const QualityRecord& quality) { return line_of("quality", quality); }

std::string record_line(const CellFailure& failure) { return line_of("failure", failure); }

std::string record_line(const LikwidRecord& likwid) { return line_of("likwid", likwid); }

void append_record(Run& run, const fs::path& folder, const std::string& line) {
  add_record(run, line);
  append_to_file(folder / kSamplesFile, line);
}

void mend_samples(const fs::path& folder) {
  const fs::path samples = folder / kSamplesFile;
  if (fs::exists(samples)) fs::resize_file(samples, read_file(samples).rfind('\n') + 1);
  remove_all_drafts(folder);
}

void remove_working_files(const fs::path& folder) {
  remove_all_drafts(folder);
  // Without the hashes, plain samples are a copy that somebody unpacked.
  if (fs::exists(folder / kHashesFile) && fs::exists(folder / kCompressedSamplesFile))
    fs::remove(folder / kSamplesFile);
  std::error_code read_only;
  fs::remove(folder / kPathsFile, read_only);
  fs::remove(folder / kHashesFile, read_only);
}

void save_file_paths(const FilePaths& files, const fs::path& folder) {
  replace_file(folder / kHashesFile, json_document(hashes_in_use(files)));
  Json json = Json::object();
  for (const auto& [name, path] : files) json[name] = name_as_text(path.string());
  if (!files.empty()) replace_file(folder / kPathsFile, json_document(std::move(json)));
}

FilePaths load_file_paths(const fs::path& folder) {
  FilePaths files;
  for (const auto& [name, text] : load_table(folder / kPathsFile))
    files[name] = name_from_text(text);
  return files;
}

void check_files_unchanged(const fs::path& folder) {
  const FilePaths files = load_file_paths(folder);
  for (const auto& [name, path] : files) {
    if (!fs::exists(path))
      throw InputError(path.string() + ": the run needs this file, and it is gone");
  }
  std::map<std::string, std::string> now = hashes_in_use(files);
  for (const auto& [name, hash] : load_table(folder / kHashesFile)) {
    if (now[name] == hash) continue;
    throw InputError(
        files.contains(name)
            ? files.at(name).string() + ": has changed since the run began"
            : fmt::format("{}: begun with another build of {}", folder.string(), name));
  }
}

}  // namespace tb
