#include "results/archive.h"

#include <fmt/core.h>
#include <zlib.h>

#include <fstream>
#include <memory>
#include <sstream>

#include "results/json_text.h"
#include "results/run_json.h"
#include "results/validation.h"
#include "results/verdicts.h"
#include "support/files.h"

namespace tb {
namespace {

namespace fs = std::filesystem;

constexpr const char* kRunFile = "run.json";
constexpr const char* kVerdictsFile = "verdicts.json";
constexpr const char* kSamplesFile = "samples.jsonl";
constexpr const char* kCompressedSamplesFile = "samples.jsonl.gz";
constexpr const char* kPathsFile = "paths.json";

std::string read_compressed(const fs::path& path) {
  gzFile file = gzopen(path.c_str(), "rb");
  if (file == nullptr) throw InputError(path.string() + ": cannot be opened");
  std::string text;
  std::string piece(size_t{1} << 16, '\0');
  int got = 0;
  while ((got = gzread(file, piece.data(), piece.size())) > 0) text.append(piece, 0, got);
  if (gzclose(file) != Z_OK || got < 0) throw InputError(path.string() + ": damaged or cut short");
  return text;
}

void write_compressed(const fs::path& path, const std::string& text) {
  const fs::path draft = path.string() + ".tmp";
  gzFile file = gzopen(draft.c_str(), "wb9");
  const bool written =
      file != nullptr && gzfwrite(text.data(), 1, text.size(), file) == text.size();
  if (gzclose(file) != Z_OK || !written) throw_system_error("cannot write " + path.string());
  fs::rename(draft, path);
}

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
      erase_if_empty(arm, {"counters", "profile", "counter_times", "disturbed", "path"});
  }
  return json_line(std::move(json));
}

void add_record(Run& run, const std::string& line) {
  const Json json = Json::parse(line);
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

// Turns any complaint about what `read` finds into one that names the place.
template <class Read>
void reading(const std::string& place, Read read) {
  try {
    read();
  } catch (const Json::exception& error) {
    const std::string_view message = error.what();
    throw InputError(fmt::format("{}: damaged: {}", place, message.substr(message.find(' ') + 1)));
  } catch (const InputError& error) {
    throw InputError(fmt::format("{}: {}", place, error.what()));
  }
}

std::string whole_lines(std::string text) {
  text.resize(text.rfind('\n') + 1);
  return text;
}

void load_records(Run& run, const fs::path& folder) {
  const bool compressed = fs::exists(folder / kCompressedSamplesFile);
  const fs::path path = folder / (compressed ? kCompressedSamplesFile : kSamplesFile);
  if (!run.complete && !fs::exists(path)) return;
  std::istringstream lines(compressed ? read_compressed(path) : whole_lines(read_file(path)));
  int number = 0;
  for (std::string line; std::getline(lines, line);) {
    reading(fmt::format("{}:{}", path.string(), ++number), [&] { add_record(run, line); });
  }
}

}  // namespace

fs::path run_folder(const fs::path& path) {
  return fs::is_regular_file(path) ? path.parent_path() : path;
}

bool holds_run(const fs::path& folder) { return fs::exists(folder / kRunFile); }

Run load_run(const fs::path& path) {
  const fs::path folder = run_folder(path);
  if (!holds_run(folder)) throw InputError(path.string() + ": not a run: there is no run.json");
  const std::string text = read_file(folder / kRunFile);
  Run run;
  reading((folder / kRunFile).string(), [&] {
    const Json json = Json::parse(text);
    const int schema = json.at("schema").get<int>();
    if (schema > kSchemaVersion) {
      throw InputError(fmt::format("schema {} is newer than this tierbench, which reads up to {}",
                                   schema, kSchemaVersion));
    }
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
  if (run.complete) {
    fs::remove(samples);
    fs::remove(folder / kPathsFile);
  }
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
  }
  return line_of("visit", visit);
}

std::string record_line(const RoofSamples& roofs) { return line_of("roofs", roofs); }

std::string record_line(const QualityRecord& quality) { return line_of("quality", quality); }

std::string record_line(const CellFailure& failure) { return line_of("failure", failure); }

std::string record_line(const LikwidRecord& likwid) { return line_of("likwid", likwid); }

void append_record(Run& run, const fs::path& folder, const std::string& line) {
  add_record(run, line);
  std::ofstream stream(folder / kSamplesFile, std::ios::app | std::ios::binary);
  if (!(stream << line << std::flush))
    throw_system_error("cannot write " + (folder / kSamplesFile).string());
}

void mend_samples(const fs::path& folder) {
  const fs::path samples = folder / kSamplesFile;
  if (fs::exists(samples)) fs::resize_file(samples, whole_lines(read_file(samples)).size());
}

void save_file_paths(const FilePaths& files, const fs::path& folder) {
  Json json = Json::object();
  for (const auto& [name, path] : files) json[name] = path.string();
  if (!files.empty()) replace_file(folder / kPathsFile, json_document(std::move(json)));
}

FilePaths load_file_paths(const fs::path& folder) {
  FilePaths files;
  if (!fs::exists(folder / kPathsFile)) return files;
  const std::string text = read_file(folder / kPathsFile);
  reading((folder / kPathsFile).string(), [&] {
    const Json json = Json::parse(text);
    for (const auto& item : json.items()) files[item.key()] = item.value().get<std::string>();
  });
  return files;
}

std::string without_folders(const std::string& text) {
  constexpr std::string_view kOpeners = " \t\n\"'=[(";
  std::string result;
  for (size_t at = 0; at < text.size(); ++at) {
    const char before = at == 0 ? ' ' : text[at - 1];
    if (text[at] == '/' && kOpeners.find(before) != std::string_view::npos) {
      // Only a quoted path may hold spaces.
      const bool quoted = before == '"' || before == '\'';
      const size_t end = text.find_first_of(quoted ? std::string{before, '\n'} : " \t\r\n", at);
      const size_t last_slash = text.rfind('/', end);
      if (last_slash > at) at = last_slash + 1;
    }
    if (at < text.size()) result += text[at];
  }
  return result;
}

}  // namespace tb
