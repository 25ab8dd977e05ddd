#include "imports/llama_table.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "imports/input_text.h"
#include "imports/limits.h"
#include "imports/numbers.h"
#include "support/text.h"

namespace tb {
namespace {

constexpr std::pair<std::string_view, std::string_view> kColumnAliases[] = {
    {"model", "model_type"},   {"size", "model_size"},    {"params", "model_n_params"},
    {"backend", "backends"},   {"threads", "n_threads"},  {"th", "n_threads"},
    {"ngl", "n_gpu_layers"},   {"fa", "flash_attn"},      {"cpu", "cpu_info"},
    {"gpu", "gpu_info"},       {"dev", "devices"},        {"mmap", "use_mmap"},
    {"build", "build_commit"}, {"commit", "build_commit"}};

std::span<const std::string> without_empty_end(std::span<const std::string> cells, size_t keep) {
  while (cells.size() > keep && cells.back().empty()) cells = cells.first(cells.size() - 1);
  return cells;
}

}  // namespace

std::string_view LlamaRecord::cell(const std::string& column) const {
  const auto found = cells.find(column);
  return found == cells.end() ? std::string_view() : found->second;
}

LlamaRecord& LlamaTable::add(LlamaRecord record) {
  constexpr size_t kBytesPerCell = 32;  // so that empty ones count too
  size_t bytes = 0;
  for (const auto& [name, value] : record.cells)
    bytes += name.size() + value.size() + kBytesPerCell;
  rows += record.rate_columns.size();
  expanded_bytes += record.rate_columns.size() * bytes;
  if (rows > import_limits::kRows) {
    refuse_line(record.line, fmt::format("over {} rows; split the file", import_limits::kRows));
  }
  if (expanded_bytes > import_limits::kExpandedBytes) {
    refuse_line(record.line, fmt::format("over {} MiB of rows with their headings; split the file",
                                         import_limits::kExpandedBytes >> 20));
  }
  return records.emplace_back(std::move(record));
}

std::optional<RateColumn> rate_column(std::string_view column) {
  if (column == "avg_ts") return RateColumn{};
  if (const auto test = parse_llama_test(column)) return RateColumn{.test = test};
  const std::string lower = lower_case(column);
  for (const std::string_view unit : {"tokens/sec", "tokens/s", "tok/s", "t/s"}) {
    const size_t at = lower.find(unit);
    if (at == std::string::npos) continue;
    std::string rest = std::string(column).erase(at, unit.size());
    std::erase_if(rest, [](char c) { return has_text("()[]", {&c, 1}); });
    // A column of deviations or of gains has the unit too.
    for (const char* word : {"±", "stddev", "stdev", "speedup", "delta", "diff", "%"}) {
      if (has_text(lower, word)) return {};
    }
    const auto test = parse_llama_test(rest);
    return RateColumn{test ? "" : std::string(trim(rest)), test};
  }
  return {};
}

std::string column_name(std::string_view heading) {
  if (rate_column(heading)) return storable(heading);
  std::string name = lower_case(storable(heading));
  std::ranges::replace_if(name, [](char c) { return c == ' ' || c == '-'; }, '_');
  for (const auto& [alias, usual] : kColumnAliases) {
    if (name == alias) return std::string(usual);
  }
  return name;
}

bool is_llama_header(std::span<const std::string> cells) {
  bool test = false;
  bool figure = false;
  bool test_as_column = false;
  for (const std::string& cell : cells) {
    // A row of results is no header, though its test could name a column.
    const std::string_view mean = split_mean(cell).mean;
    if (!mean.empty() && mean.find_first_not_of("0123456789., ") == std::string::npos) return false;
    const std::string name = column_name(cell);
    const std::optional<RateColumn> rate = rate_column(name);
    test = test || name == "test" || name == "n_prompt" || name == "n_gen";
    figure = figure || rate || name == "avg_ns";
    test_as_column = test_as_column || (rate && rate->test);
  }
  return (test && figure) || (test_as_column && cells.size() > 1);
}

LlamaHeader::LlamaHeader(std::span<const std::string> cells, size_t line) : line_(line) {
  cells = without_empty_end(cells, 0);
  if (cells.size() > import_limits::kColumns) {
    refuse_line(line, fmt::format("over {} columns", import_limits::kColumns));
  }
  std::set<std::string> seen;
  columns_.reserve(cells.size());
  for (const std::string& cell : cells) {
    const std::string& name = columns_.emplace_back(column_name(cell));
    if (!name.empty() && !seen.insert(name).second) {
      refuse_line(line, fmt::format("two columns are named {}; name them apart", cited(cell)));
    }
    if (rate_column(name)) rate_columns_.push_back(name);
  }
}

bool LlamaHeader::has_row(std::span<const std::string> cells) const {
  const auto is_test = [](const std::string& cell) { return parse_llama_test(cell).has_value(); };
  const size_t test = std::ranges::find(columns_, "test") - columns_.begin();
  return test < std::min(size(), cells.size()) && is_test(cells[test]) &&
         std::ranges::count_if(cells, is_test) == 1;
}

LlamaRecord LlamaHeader::record(std::span<const std::string> cells, size_t line) const {
  cells = without_empty_end(cells, size());
  if (cells.size() != size()) {
    refuse_line(line, fmt::format("{} values under the {} headings of line {}, so which column "
                                  "holds what is unknown",
                                  cells.size(), size(), line_));
  }
  LlamaRecord record{.line = line};
  if (!rate_columns_.empty()) record.rate_columns = rate_columns_;
  for (size_t i = 0; i < size(); ++i) {
    if (!columns_[i].empty()) record.cells[columns_[i]] = cells[i];
  }
  return record;
}

}  // namespace tb
