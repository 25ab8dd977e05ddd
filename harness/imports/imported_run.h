// Another tool's results as a run: a folder that holds a run.json and nothing else.
#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "levels/workload.h"

namespace tb {

enum class Tool : uint8_t { kLlamaBench, kGoogleBenchmark };
constexpr auto enum_names(Tool /*unused*/) { return names("llama-bench", "google-benchmark"); }

struct ImportedRow {
  std::string test;            // "pp512", "tg128 @ d2048", "pp512+tg128", or a benchmark's name
  std::optional<Phase> phase;  // none for a test of both phases, and for Google Benchmark
  int64_t prompt_tokens = 0;
  int64_t generated_tokens = 0;
  int64_t depth = 0;
  std::optional<double> tokens_per_second;           // tokens over the mean time, if that is known
  std::optional<double> reported_tokens_per_second;  // llama-bench's own mean of rates
  std::optional<double> ns;
  std::optional<double> spread;  // the standard deviation over the mean
  int64_t repetitions = 0;       // 0 if the file does not say
  std::string model;
  std::string format;
  int64_t threads = 0;  // 0 if the file does not say
  std::string build;
  std::string heading;
  std::string backend;
  std::string cpu;
  std::string gpu;
  bool on_gpu = false;
  std::map<std::string, std::string> settings;
  std::map<std::string, double> counters;
  std::string error;  // why it has no figure
};

struct Imported {
  Tool tool = Tool::kLlamaBench;
  std::string file;  // without its folder
  bool paired = false;
  std::string cpu;  // empty if the rows name none, or several
  std::string date;
  std::vector<std::string> notes;
  std::vector<ImportedRow> rows;
};

struct ImportedRun {
  std::string name;
  std::string version;
  Imported imported;
};

// Accepts the folder or a file in it. False for anything that cannot be read.
bool is_imported_run(const std::filesystem::path& path);

// Throws InputError, naming the file, for a damaged run or a newer schema.
ImportedRun load_imported_run(const std::filesystem::path& path);

// Throws InputError if the folder already holds a run.
void save_imported_run(const ImportedRun& run, const std::filesystem::path& folder);

// What `--json` prints: the fields of `imported` at the top level.
std::string imported_json(const ImportedRun& run);

}  // namespace tb
