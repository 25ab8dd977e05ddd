#include "imports/llama_setup.h"

#include <fmt/core.h>

#include <algorithm>

#include "imports/input_text.h"
#include "support/text.h"

namespace tb {
namespace {

// Columns that have a field of their own, follow from others, or name a host or a user.
constexpr std::string_view kNotSettings[] = {
    "model_type",   "n_threads",    "backends", "cpu_info",    "gpu_info",
    "build_commit", "build_number", "test",     "n_prompt",    "n_gen",
    "n_depth",      "test_time",    "avg_ns",   "stddev_ns",   "stddev_ts",
    "samples_ns",   "speedup",      "rpc",      "rpc_servers", "host",
    "hostname",     "host_name",    "user",     "username",    "user_name"};

constexpr std::string_view kAlwaysSettings[] = {"flash_attn", "n_gpu_layers", "n_batch",
                                                "n_ubatch",   "type_k",       "type_v"};

// People also write "AVX2" or "Zen4" as a backend, so it is the GPUs' that are listed. Before
// there was a column of backends, each had a column of this name.
constexpr std::string_view kGpuBackends[] = {
    "CUDA",    "ROCm", "HIP",  "Metal",  "MTL",     "Vulkan", "SYCL",     "OpenCL",
    "Kompute", "MUSA", "CANN", "WebGPU", "Hexagon", "HTP",    "GPU_BLAS", "GPU"};

bool listed(std::span<const std::string_view> names, std::string_view name) {
  return std::ranges::find(names, name) != names.end();
}

bool is_on(std::string_view flag) { return flag == "1" || same_name(flag, "true"); }

std::string backend_of(const LlamaRecord& record) {
  if (!record.cells.contains("gpu_blas")) return storable(record.cell("backends"));
  for (const std::string_view backend : kGpuBackends) {
    if (is_on(record.cell(lower_case(backend)))) return std::string(backend);
  }
  return is_on(record.cell("blas")) ? "BLAS" : "CPU";
}

// A build for a GPU names its backend even if it finds no device, or puts no layer on it.
bool ran_on_gpu(const LlamaRecord& record, const ImportedRow& row) {
  const auto layers = row.settings.find("n_gpu_layers");
  if (layers != row.settings.end() && layers->second == "0") return false;
  if (record.cell("devices") == "none" || same_name(row.backend, "CPU")) return false;
  if (!row.gpu.empty()) return !same_name(row.backend, "BLAS");
  // Old builds named CUDA devices only, so an empty name says something only beside `backends`.
  if (record.cells.contains("backends") && record.cells.contains("gpu_info")) return false;
  return std::ranges::any_of(split(row.backend, ",+/ ()"), [](const std::string& word) {
    return std::ranges::any_of(kGpuBackends, [&](auto name) { return same_name(word, name); });
  });
}

// "q4_k" from "llama 8B Q4_K - Medium". An earlier type is the one it was converted from.
std::string format_in(std::string_view model) {
  std::string format;
  for (const std::string& word : split(lower_case(model), " -.()")) {
    const size_t digit = word.find_first_of("0123456789");
    if (digit == std::string::npos) continue;
    const std::string prefix = word.substr(0, digit);
    constexpr std::string_view kQuantized[] = {"q", "iq", "tq", "pq", "ptq"};
    constexpr std::string_view kFloats[] = {"f16", "f32", "bf16", "mxfp4", "nvfp4"};
    if ((listed(kQuantized, prefix) && has_text(word, "_")) || listed(kFloats, word)) format = word;
  }
  return format;
}

// A flag or a count as llama-bench writes it, whatever a spreadsheet has made of it.
std::string setting_text(std::string_view value, const NumberReader& numbers) {
  if (same_name(value, "true") || same_name(value, "false")) return is_on(value) ? "1" : "0";
  if (value.empty() || value.find_first_not_of("0123456789.,' ") != std::string_view::npos) {
    return storable(value);
  }
  try {
    return fmt::format("{:.15g}", numbers.number(value));
  } catch (const InputError&) {
    return storable(value);
  }
}

std::string build_of(const LlamaRecord& record, const NumberReader& numbers) {
  const std::string commit = storable(record.cell("build_commit"));
  const std::string number = setting_text(record.cell("build_number"), numbers);
  if (commit.empty()) return number.empty() ? record.build : number;
  return number.empty() ? commit : fmt::format("{} ({})", commit, number);
}

}  // namespace

std::set<std::string> setting_columns(std::span<const LlamaRecord> records) {
  std::map<std::string, std::pair<std::string_view, size_t>> first_values;  // and how often
  for (const LlamaRecord& record : records) {
    for (const auto& [column, value] : record.cells) {
      auto& [first, count] = first_values.try_emplace(column, value, 0).first->second;
      if (value == first) ++count;
    }
  }
  std::set<std::string> columns;
  for (const auto& [column, first] : first_values) {
    const bool telling = first.second < records.size() || listed(kAlwaysSettings, column);
    if (telling && !listed(kNotSettings, column) && !rate_column(column)) columns.insert(column);
  }
  return columns;
}

ImportedRow setup_of(const LlamaRecord& record, const std::set<std::string>& settings,
                     const NumberReader& numbers) {
  const std::string file = storable(file_name_of(record.cell("model_filename")));
  ImportedRow row;
  row.model = storable(record.cell("model_type"));
  if (row.model.empty()) row.model = file;
  // A model whose file does not give its type says "all F32 (guessed)", whatever it holds.
  const bool guessed = has_text(row.model, "(guessed)");
  if (!guessed) row.format = format_in(row.model);
  if (row.format.empty()) row.format = format_in(file);

  row.build = build_of(record, numbers);
  row.heading = record.heading;
  row.backend = backend_of(record);
  row.cpu = storable(record.cell("cpu_info"));
  row.gpu = storable(record.cell("gpu_info"));
  for (const auto& [column, value] : record.cells) {
    if (!settings.contains(column) || value.empty()) continue;
    row.settings[column] = column == "model_filename" ? file : setting_text(value, numbers);
  }
  row.on_gpu = ran_on_gpu(record, row);
  return row;
}

}  // namespace tb
