#include "imports/imported_text.h"

#include <fmt/core.h>

#include <algorithm>

#include "support/text.h"

namespace tb {
namespace {

using NamedValues = std::vector<std::pair<std::string, std::string>>;

// The lines of a table, and above it what all rows have in common.
struct Layout {
  std::vector<std::string> facts;
  std::vector<std::vector<std::string>> lines;  // the headings first
};

std::string time_text(double ns) {
  if (ns < 1e3) return fmt::format("{:.4g} ns", ns);
  if (ns < 1e6) return fmt::format("{:.4g} us", ns / 1e3);
  return ns < 1e9 ? fmt::format("{:.4g} ms", ns / 1e6) : fmt::format("{:.4g} s", ns / 1e9);
}

std::string figure_text(const ImportedRow& row) {
  if (row.tokens_per_second) return fmt::format("{:.2f}", *row.tokens_per_second);
  return row.ns ? time_text(*row.ns) : "none: " + row.error;
}

NamedValues setup_values(const ImportedRow& row) {
  return {{"heading", row.heading},
          {"model", row.model},
          {"threads", row.threads > 0 ? std::to_string(row.threads) : ""},
          {"backend", row.backend + (row.on_gpu ? " (on a GPU)" : "")},
          {"build", row.build},
          {"CPU", row.cpu},
          {"GPU", row.gpu}};
}

// Settings share a column, so that a table stays narrow however many there are.
std::vector<NamedValues> setups_of(const std::vector<ImportedRow>& rows) {
  std::map<std::pair<std::string, std::string>, size_t> uses;
  for (const ImportedRow& row : rows) {
    for (const auto& setting : row.settings) ++uses[setting];
  }
  std::vector<NamedValues> setups;
  setups.reserve(rows.size());
  for (const ImportedRow& row : rows) {
    std::string common;
    std::string own;
    for (const auto& setting : row.settings) {
      std::string& text = uses[setting] == rows.size() ? common : own;
      text += fmt::format("{}{}={}", text.empty() ? "" : " ", setting.first, setting.second);
    }
    NamedValues& setup = setups.emplace_back(setup_values(row));
    setup.emplace_back("settings", common);
    setup.emplace_back("settings", own);
  }
  return setups;
}

Layout layout_of(const Imported& imported) {
  Layout layout;
  layout.lines.push_back(
      {"test", imported.tool == Tool::kLlamaBench ? "tokens/s" : "time", "spread"});
  for (const ImportedRow& row : imported.rows) {
    const std::string spread = row.spread ? fmt::format("{:.2f}%", 100 * *row.spread) : "-";
    layout.lines.push_back({row.test, figure_text(row), spread});
  }
  const std::vector<NamedValues> setups = setups_of(imported.rows);
  for (size_t column = 0; column < setups[0].size(); ++column) {
    const auto& first = setups[0][column];
    if (std::ranges::all_of(setups, [&](const auto& setup) { return setup[column] == first; })) {
      if (!first.second.empty()) layout.facts.push_back(first.first + ": " + first.second);
      continue;
    }
    layout.lines[0].push_back(first.first);
    for (size_t i = 0; i < setups.size(); ++i)
      layout.lines[i + 1].push_back(setups[i][column].second);
  }
  if (!imported.date.empty()) layout.facts.push_back("measured: " + imported.date);
  for (const std::string& note : imported.notes) layout.facts.push_back("note: " + note);
  return layout;
}

std::string title_of(const ImportedRun& run) {
  return fmt::format("{}: imported from {} ({}), unpaired, so it has no verdicts", run.name,
                     name_of(run.imported.tool), run.imported.file);
}

}  // namespace

std::string imported_text(const ImportedRun& run) {
  constexpr size_t kWidestColumn = 512;  // or one long cell would lengthen every line
  const Layout layout = layout_of(run.imported);
  std::string text = title_of(run) + "\n";
  for (const std::string& fact : layout.facts) text += "  " + fact + "\n";
  std::vector<size_t> widths(layout.lines[0].size());
  for (const auto& cells : layout.lines) {
    for (size_t i = 0; i < cells.size(); ++i) {
      widths[i] = std::clamp(cells[i].size(), widths[i], kWidestColumn);
    }
  }
  for (const auto& cells : layout.lines) {
    text += fmt::format("\n{:{}}  {:>{}}  {:>{}}", cells[0], widths[0], cells[1], widths[1],
                        cells[2], widths[2]);
    for (size_t i = 3; i < cells.size(); ++i) text += fmt::format("  {:{}}", cells[i], widths[i]);
    text.erase(text.find_last_not_of(' ') + 1);
  }
  return text + "\n";
}

std::string imported_markdown(const ImportedRun& run) {
  Layout layout = layout_of(run.imported);
  std::string text = "### " + markdown_escaped(title_of(run)) + "\n\n";
  for (const std::string& fact : layout.facts) text += "- " + markdown_escaped(fact) + "\n";
  layout.lines.emplace(layout.lines.begin() + 1, layout.lines[0].size(), "---");
  for (const auto& cells : layout.lines) {
    text += "\n|";
    for (const std::string& cell : cells) text += " " + markdown_escaped(cell) + " |";
  }
  return text + "\n";
}

}  // namespace tb
