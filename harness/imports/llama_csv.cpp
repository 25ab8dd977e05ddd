// llama-bench's `-o csv`, and any of its tables after a spreadsheet has saved it.
#include <fmt/core.h>

#include <algorithm>

#include "imports/input_text.h"
#include "imports/llama_table.h"
#include "support/text.h"

namespace tb {
namespace {

constexpr std::string_view kSeparators = ",;\t";

struct CsvRow {
  std::vector<std::string> cells;
  size_t size = 0;  // of its text, with the line break
  bool open_quote = false;
};

// The row at the front of `text`. A quoted cell may hold separators, line breaks and "".
CsvRow first_csv_row(std::string_view text, char separator) {
  CsvRow row;
  std::string cell;
  bool begun = false;
  const auto end_cell = [&] {
    row.cells.emplace_back(trim(cell));
    cell.clear();
    begun = false;
  };
  while (row.size < text.size()) {
    const char c = text[row.size++];
    if (row.open_quote) {
      row.open_quote = c != '"' || text.substr(row.size).starts_with('"');
      if (row.open_quote) cell += c == '"' ? text[row.size++] : c;
    } else if (c == '\n') {
      break;
    } else if (c == separator) {
      end_cell();
    } else {
      row.open_quote = c == '"' && !begun;
      begun = begun || c != ' ';
      if (!row.open_quote) cell += c;
    }
  }
  end_cell();
  return row;
}

// The separator with which the line is a header, if there is one. So "sep=;" needs no reading.
std::optional<char> header_separator(std::string_view line) {
  if (is_markdown_header(line)) return {};
  for (const char separator : kSeparators) {
    if (line.find(separator) == std::string_view::npos) continue;
    const std::vector<std::string> cells = first_csv_row(line, separator).cells;
    if (!is_llama_header(cells)) continue;
    // Prose has commas, and may well name a test between two of them.
    const bool prose =
        separator != '\t' && std::ranges::none_of(cells, [](const std::string& cell) {
          const std::string name = column_name(cell);
          return name == "test" || name == "model_type" || name.starts_with("n_");
        });
    if (!prose) return separator;
  }
  return {};
}

// A title, a total or a line of the log, and not a row that has lost its separators.
bool is_remark(const CsvRow& row, size_t columns) {
  for (const char* word : {"total", "totals", "grand total", "sum", "average", "mean"}) {
    if (same_name(row.cells[0], word)) return true;
  }
  const auto filled = [](const std::string& cell) { return !cell.empty(); };
  if (!filled(row.cells[0]) || std::ranges::count_if(row.cells, filled) > 1) return false;
  const auto separator = [](char c) { return has_text(kSeparators, {&c, 1}); };
  return static_cast<size_t>(std::ranges::count_if(row.cells[0], separator)) < columns / 2;
}

}  // namespace

bool is_csv_header(std::string_view line) { return header_separator(line).has_value(); }

LlamaTable read_csv(std::string_view text) {
  LlamaTable table;
  std::optional<LlamaHeader> header;
  char separator = ',';
  for (size_t line = 1; !text.empty();) {
    const std::string_view first_line = text.substr(0, text.find('\n'));
    limit_line(line, first_line.size());
    const bool own_row = header && header->has_row(first_csv_row(first_line, separator).cells);
    const std::optional<char> own_separator = own_row ? std::nullopt : header_separator(first_line);
    separator = own_separator.value_or(separator);
    const bool in_table = header && !own_separator;
    const CsvRow row = first_csv_row(in_table ? text : first_line, separator);
    const auto filled = std::ranges::count_if(row.cells, [](auto& cell) { return !cell.empty(); });
    if (own_separator) {
      header.emplace(row.cells, line);
    } else if (!header) {
      if (filled > 8) table.notes.push_back(fmt::format("line {} is above the headings", line));
    } else if (row.open_quote) {
      refuse_line(line, "a quote opens here and never closes; is the file cut short?");
    } else if (is_remark(row, header->size())) {
      table.notes.push_back(fmt::format("line {} is not a row of results", line));
    } else if (filled > 0) {
      table.add(header->record(row.cells, line));
    }
    const std::string_view taken = text.substr(0, in_table ? row.size : first_line.size() + 1);
    line += std::ranges::count(taken, '\n');
    text.remove_prefix(taken.size());
  }
  return table;
}

}  // namespace tb
