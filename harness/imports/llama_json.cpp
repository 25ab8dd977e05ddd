// llama-bench's `-o json` and `-o jsonl`.
#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "imports/input_text.h"
#include "imports/llama_table.h"
#include "support/text.h"

namespace tb {
namespace {

// As its CSV would have it. The exponent keeps "1.234" from reading as a thousand and more.
std::string cell_text(const Json& value, bool is_figure) {
  if (value.is_null()) return {};
  if (value.is_string()) return std::string(trim(value.get<std::string>()));
  if (value.is_boolean()) return value.get<bool>() ? "1" : "0";
  if (value.is_number_float() && is_figure) return fmt::format("{:.15e}", value.get<double>());
  return value.dump();
}

std::vector<double> sample_times(const Json& samples, size_t line) {
  if (!samples.is_array()) refuse_line(line, "samples_ns is not a list");
  std::vector<double> times;
  times.reserve(samples.size());
  for (const Json& sample : samples) {
    // Some tools turn every number into a string.
    const Json time = sample.is_string() ? parse_json(sample.get<std::string>(), line) : sample;
    if (!time.is_number() || time.get<double>() < 1) {
      refuse_line(line, fmt::format("samples_ns: {} is not a time", cited(sample.dump())));
    }
    times.push_back(time.get<double>());
  }
  return times;
}

}  // namespace

LlamaTable read_llama_json(std::span<const JsonObject> objects) {
  LlamaTable table;
  for (const JsonObject& object : objects) {
    const Json json = parse_json(object.text, object.line);
    LlamaRecord record{.line = object.line};
    for (const auto& item : json.items()) {
      const std::string column = column_name(item.key());
      if (column == "samples_ns" && !item.value().is_null()) {
        record.samples_ns = sample_times(item.value(), object.line);
      } else if (!item.value().is_structured()) {
        const bool is_figure = column.ends_with("_ts") || column.ends_with("_ns");
        record.cells[column] = cell_text(item.value(), is_figure);
      }
    }
    table.add(std::move(record));
  }
  return table;
}

}  // namespace tb
