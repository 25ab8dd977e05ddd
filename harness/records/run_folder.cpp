#include "records/run_folder.h"

#include <fmt/format.h>

#include <utility>

#include <set>
#include "records/compressed.h"
#include "records/limits.h"
#include "records/migration.h"
#include "records/run_json.h"
#include "records/validation.h"
#include "support/json_text.h"

namespace tb {
namespace {

namespace fs = std::filesystem;

constexpr const char* kSamplesFile = "samples.jsonl";
constexpr const char* kCompressedSamplesFile = "samples.jsonl.gz";

template <class Record>
std::string line_of(const char* kind, const Record& record) {
  Json json = {{"kind", kind}};
  to_json(json, record);
  return json_line(std::move(json));
}

ParsedJson parse_stored(std::string_view text) {
  return parse_json(text, {.values = kMostStoredValues});
}

void add_record(Run& run, const ParsedJson& json) {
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

void load_records(Run& run, const fs::path& folder, int schema) {
  const bool compressed = fs::exists(folder / kCompressedSamplesFile);
  const fs::path path = folder / (compressed ? kCompressedSamplesFile : kSamplesFile);
  if (!run.complete && !fs::exists(path)) return;
  const size_t most = most_records(run.plan);
  for_each_line(path, compressed, kMostRecordBytes, [&](std::string_view line, size_t number) {
    reading(fmt::format("{}:{}", path.string(), number), [&] {
      if (number > most) throw InputError("damaged: there are more records than the plan can give");
      ParsedJson record = parse_stored(line);
      if (schema < kSchemaVersion) migrate_record(record);
      add_record(run, record);
    });
  });
}

void remove_all_drafts(const fs::path& folder) {
  for (const char* name :
       {kRunFile, kVerdictsFile, kCompressedSamplesFile, kPathsFile, kHashesFile}) {
    remove_drafts(folder / name);
  }
}

void find_runs_below(const fs::path& folder, std::set<fs::path>& seen, std::vector<fs::path>& found,
                     std::vector<std::string>& skipped) {
  std::set<fs::path> children;
  try {
    if (!seen.insert(fs::canonical(folder)).second) return;  // links may form loops
    if (holds_part_of_run(folder)) {
      found.push_back(folder);
      return;
    }
    for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
      std::error_code dangling;
      if (entry.is_directory(dangling)) children.insert(entry.path());
    }
  } catch (const fs::filesystem_error& error) {
    skipped.push_back(fmt::format("{}: {}", folder.string(), error.code().message()));
  }
  for (const fs::path& child : children) find_runs_below(child, seen, found, skipped);
}

}  // namespace

fs::path run_folder(const fs::path& path) {
  return fs::is_regular_file(path) ? path.parent_path() : path;
}

bool holds_run(const fs::path& folder) { return fs::exists(folder / kRunFile); }

bool holds_part_of_run(const fs::path& folder) {
  return holds_run(folder) || fs::exists(folder / kCompressedSamplesFile) ||
         fs::exists(folder / kSamplesFile);
}

bool is_imported_run(const fs::path& path) {
  constexpr size_t kMostBytes = size_t{64} << 20;
  const fs::path folder = run_folder(path);
  if (fs::exists(folder / kVerdictsFile)) return false;
  try {
    return parse_json(read_file(folder / kRunFile, kMostBytes), {.values = size_t{1} << 22})
        .contains("imported");
  } catch (const std::exception&) {
    return false;  // loading it will say why
  }
}

std::vector<fs::path> find_runs(const std::vector<fs::path>& roots,
                                std::vector<std::string>& skipped) {
  std::set<fs::path> seen;
  std::vector<fs::path> found;
  for (const fs::path& root : roots)
    find_runs_below(run_folder(fs::is_directory(root) ? root : fs::absolute(root)), seen, found,
                    skipped);
  return found;
}

Run load_run(const fs::path& path) {
  const fs::path folder = run_folder(path);
  if (!holds_run(folder)) throw InputError(path.string() + ": not a run: there is no run.json");
  std::string text = read_file(folder / kRunFile, kMostRunFileBytes);
  Run run;
  int schema = 0;
  reading((folder / kRunFile).string(), [&] {
    ParsedJson json = parse_stored(std::exchange(text, {}));  // frees the text once it is parsed
    get_field(json, "schema", schema);
    if (schema > kSchemaVersion) {
      throw InputError(fmt::format("schema {} is newer than this tierbench, which reads up to {}",
                                   schema, kSchemaVersion));
    }
    if (schema < kSchemaVersion) migrate_run(json);
    json.get_to(run);
    validate(run);
  });
  load_records(run, folder, schema);
  return run;
}

std::string run_document(const Run& run, const Roofs& roofs) {
  Json json = {{"schema", kSchemaVersion}};
  to_json(json, run);
  json["roofs"] = roofs;
  return json_document(std::move(json));
}

void save_run(const Run& run, const Roofs& roofs, const fs::path& folder) {
  const fs::path samples = folder / kSamplesFile;
  if (run.complete && !fs::exists(folder / kCompressedSamplesFile))
    write_compressed(folder / kCompressedSamplesFile,
                     fs::exists(samples) ? read_file(samples) : "");
  replace_file(folder / kRunFile, run_document(run, roofs));
  if (!run.complete) return;
  fs::remove(samples);
  remove_working_files(folder);
}

std::string record_line(Visit visit) {
  for (ArmSamples& arm : visit.arms) {
    for (double& ns : arm.ns) ns = significant(ns, 4);
    for (auto& [operation, ns] : arm.profile) ns = significant(ns, 3);
    for (OpTime& op : arm.ops) op.ns = significant(op.ns, 4);
    if (arm.huge_pages) arm.huge_pages = significant(*arm.huge_pages, 2);
    for (double& share : arm.node_shares) share = significant(share, 2);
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
  add_record(run, parse_stored(line));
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
  if (fs::exists(folder / kHashesFile)) fs::remove_all(folder / kStatesFolder, read_only);
  fs::remove(folder / kPathsFile, read_only);
  fs::remove(folder / kHashesFile, read_only);
}

std::map<std::string, std::string> load_table(const fs::path& path) {
  std::map<std::string, std::string> table;
  if (!fs::exists(path)) return table;
  const std::string text = read_file(path, kMostRunFileBytes);
  reading(path.string(), [&] { parse_stored(text).get_to(table); });
  return table;
}

}  // namespace tb
