// llama-bench's output in any of its forms, as named cells of text.
#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "imports/json_values.h"
#include "imports/llama_test.h"

namespace tb {

struct LlamaRecord {
  size_t line = 0;
  std::map<std::string, std::string> cells;  // by the column's name in llama-bench's JSON
  std::vector<std::string> rate_columns = {"avg_ts"};
  std::vector<double> samples_ns;
  std::string heading;
  std::string build;  // from the line under a Markdown table

  // Empty if there is no such column.
  [[nodiscard]] std::string_view cell(const std::string& column) const;
};

struct LlamaTable {
  std::vector<LlamaRecord> records;
  std::vector<std::string> notes;  // of what was left out
  size_t rows = 0;                 // that the records will become
  size_t expanded_bytes = 0;

  // Throws InputError once the table is above a limit.
  LlamaRecord& add(LlamaRecord record);
};

// A column of tokens per second. Tables that compare have several: "t/s (main)", "pp512 t/s".
struct RateColumn {
  std::string build;
  std::optional<LlamaTest> test;
};
std::optional<RateColumn> rate_column(std::string_view column);

// Whether these cells head a table of llama-bench's results.
bool is_llama_header(std::span<const std::string> cells);

class LlamaHeader {
 public:
  // Throws InputError if two columns have one name.
  LlamaHeader(std::span<const std::string> cells, size_t line);

  // Throws InputError unless there is a cell for each column.
  [[nodiscard]] LlamaRecord record(std::span<const std::string> cells, size_t line) const;

  // Whether the cells are surely a row, though "m, pp512, OOM" could also head a table of tests.
  [[nodiscard]] bool has_row(std::span<const std::string> cells) const;

  [[nodiscard]] size_t size() const { return columns_.size(); }

 private:
  std::vector<std::string> columns_;
  std::vector<std::string> rate_columns_;
  size_t line_;
};

// "ngl" and "N GPU Layers" are both "n_gpu_layers".
std::string column_name(std::string_view heading);

// Each finds the headings of its own form. The readers throw InputError, naming the line.
bool is_markdown_header(std::string_view line);
bool is_csv_header(std::string_view line);
LlamaTable read_markdown(std::string_view text);
LlamaTable read_csv(std::string_view text);
LlamaTable read_llama_json(std::span<const JsonObject> objects);

}  // namespace tb
