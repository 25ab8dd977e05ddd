// llama-bench's Markdown tables as people paste them: among prose and logs, and edited by hand.
#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "imports/input_text.h"
#include "imports/llama_table.h"
#include "support/text.h"

namespace tb {
namespace {

std::string_view stripped(std::string_view text, std::string_view marks) {
  const size_t first = text.find_first_not_of(marks);
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(marks) - first + 1);
}

std::string_view unquoted_line(std::string_view line) {
  return trim(line.substr(std::min(line.find_first_not_of("> \t"), line.size())));
}

std::string without_emphasis(std::string text) {
  std::erase_if(text, [](char c) { return c == '*' || c == '`'; });
  return std::string(stripped(text, " \t_\""));
}

// The pipes at either end may be missing.
std::vector<std::string> markdown_cells(std::string_view line) {
  std::vector<std::string> cells(1);
  for (size_t at = line.starts_with('|') ? 1 : 0; at < line.size(); ++at) {
    if (line[at] == '|') {
      if (at + 1 < line.size()) cells.emplace_back();
      continue;
    }
    if (line[at] == '\\' && at + 1 < line.size() && has_text("|_", line.substr(at + 1, 1))) ++at;
    cells.back() += line[at];
  }
  for (std::string& cell : cells) cell = without_emphasis(std::move(cell));
  return cells;
}

bool is_rule(std::string_view line) {
  return has_text(line, "|") && has_text(line, "-") && stripped(line, "|-:+ \t").empty();
}

// Empty, or dots that stand for rows left out.
bool is_filler(std::span<const std::string> cells) {
  return std::ranges::all_of(
      cells, [](const std::string& cell) { return stripped(cell, ".-: ").empty() || cell == "…"; });
}

// "**This PR**", "main branch:", "Before" or "<summary>AVX2</summary>", but no command or log.
std::string label_in(std::string_view line) {
  constexpr std::string_view kSummary = "<summary>";
  constexpr size_t kLongestLabel = 80;
  const size_t summary = line.find(kSummary);
  if (summary != std::string_view::npos) {
    line = line.substr(summary + kSummary.size());
    line = line.substr(0, line.find("</summary>"));
  }
  if (line.starts_with("```") || line.size() > kLongestLabel) return {};
  const std::string text = without_emphasis(std::string(line));
  const std::string_view label = stripped(text, ": -");
  const bool marked = summary != std::string_view::npos || line.starts_with("**");
  const bool plain = label.find_first_of("/\\@$=:<~") == std::string_view::npos &&
                     (text.ends_with(':') || split(label, " ").size() <= 3);
  return marked || plain ? storable(label) : "";
}

class MarkdownReader {
 public:
  void read(std::string_view line, size_t number, std::string_view next_line) {
    if (is_rule(line)) {
      last_table_line_ = number;
    } else if (!has_text(line, "|") || line.starts_with("# ") || line.starts_with("##")) {
      read_prose(line, number);
    } else {
      read_cells(line, number, is_rule(next_line));
    }
  }

  LlamaTable table() && { return std::move(table_); }

 private:
  void read_cells(std::string_view line, size_t number, bool above_rule) {
    limit_line(number, line.size());
    const std::vector<std::string> cells = markdown_cells(line);
    if (is_filler(cells)) return;
    const bool has_test = std::ranges::any_of(
        cells, [](const std::string& cell) { return parse_llama_test(cell).has_value(); });
    const bool own_row = header_ && header_->has_row(cells);
    if (!own_row && is_llama_header(cells) && (above_rule || !has_test)) {
      begin_table(LlamaHeader(cells, number));
    } else if (above_rule && !has_test) {
      begin_table(std::nullopt);
      in_other_table_ = true;
      table_.notes.push_back(
          fmt::format("the table at line {} is left out: it has no test or no t/s", number));
    } else if (header_ && (has_test || line.starts_with('|') ||
                           (number == last_table_line_ + 1 && cells.size() == header_->size()))) {
      table_.add(header_->record(cells, number)).heading = heading();
    } else {
      if (has_test && !in_other_table_) refuse_line(number, "a row with no headings above it");
      return;
    }
    last_table_line_ = number;
  }

  void begin_table(std::optional<LlamaHeader> header) {
    header_ = std::move(header);
    in_other_table_ = false;
    label_ = std::exchange(next_label_, {});
    first_without_build_ = table_.records.size();
  }

  void read_prose(std::string_view line, size_t number) {
    constexpr std::string_view kBuild = "build:";
    if (!line.empty()) in_other_table_ = false;
    if (line.starts_with(kBuild)) {
      const std::string build = storable(line.substr(kBuild.size()));
      for (; first_without_build_ < table_.records.size(); ++first_without_build_) {
        table_.records[first_without_build_].build = build;
      }
    } else if (line.starts_with('#') && !has_text(line, "llama-bench -")) {
      title_ = storable(without_emphasis(std::string(stripped(line, "#: "))));
      label_.clear();
      next_label_.clear();
    } else if (has_text(line, "±") && (has_text(line, " pp") || has_text(line, " tg"))) {
      table_.notes.push_back(fmt::format("line {} has a figure but is in no table", number));
    } else if (std::string label = label_in(line); !label.empty()) {
      next_label_ = std::move(label);
    }
  }

  // Rows may also follow a label without a header of their own.
  std::string heading() {
    if (!next_label_.empty()) label_ = std::exchange(next_label_, {});
    return title_.empty() || label_.empty() ? title_ + label_ : title_ + ": " + label_;
  }

  LlamaTable table_;
  std::optional<LlamaHeader> header_;  // stays, since a log may interrupt a table
  bool in_other_table_ = false;
  size_t last_table_line_ = 0;
  size_t first_without_build_ = 0;
  std::string title_;
  std::string label_;
  std::string next_label_;
};

}  // namespace

bool is_markdown_header(std::string_view line) {
  return has_text(line, "|") && is_llama_header(markdown_cells(unquoted_line(line)));
}

LlamaTable read_markdown(std::string_view text) {
  const std::vector<std::string_view> lines = lines_of(text);
  MarkdownReader reader;
  for (size_t i = 0; i < lines.size(); ++i) {
    reader.read(unquoted_line(lines[i]), i + 1,
                i + 1 < lines.size() ? unquoted_line(lines[i + 1]) : "");
  }
  return std::move(reader).table();
}

}  // namespace tb
