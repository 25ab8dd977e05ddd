#include "render/target_table.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <map>
#include <set>

#include "judge/figures.h"
#include "render/summary.h"
#include "render/target_profiles.h"
#include "support/text.h"

namespace tb {
namespace {

constexpr size_t kTargetColumns = 8;
using TargetRow = std::array<std::string, kTargetColumns>;

const TargetRow kTargetHeadings = {"Candidate", "Target", "Status", "Ratio",
                                   "Speeds",    "Roof",   "Size",   "Fastest rival"};

constexpr std::string_view kProfilesHeading = "Where the time goes in the targets that are not met";

std::string goal_text(const Goal& goal) {
  std::vector<std::string> parts;
  if (goal.ratio) parts.push_back(fmt::format("{:g}x", *goal.ratio));
  if (goal.no_loss) parts.emplace_back("no loss");
  if (goal.roof_fraction) parts.push_back(fmt::format("{:g}%", 100 * *goal.roof_fraction));
  return fmt::to_string(fmt::join(parts, ", "));
}

std::string roof_text(const TargetVerdict& target) {
  if (!target.roof_fraction) return {};
  if (*target.roof_fraction > 1) return "above " + target.roof;
  std::string text = fmt::format("{:.0f}% ", 100 * *target.roof_fraction);
  if (const auto& interval = target.roof_interval)
    text += fmt::format("[{:.0f}, {:.0f}] ", 100 * (*interval)[0], 100 * (*interval)[1]);
  return text + target.roof;
}

// "ggml:ik, repacked, requantized". The path that a rival took stands in for its modes.
std::string rival_text(const Run& run, const Rival& rival, const CellVerdict& cell) {
  ArmId id = run.arms.at(rival.id).id;
  const std::optional<std::string> path =
      cell.baseline_result ? cell.baseline_result->path : std::nullopt;
  if (path) id.modes.clear();
  return text_within(cell.workload.format, id) + (path ? ", " + *path : "") +
         (rival.requantized ? ", requantized" : "") +
         (cell.verdict == Verdict::kWrong ? ", wrong elsewhere" : "");
}

TargetRow row_of(const Run& run, const TargetVerdict& target, const CellVerdict& cell) {
  TargetRow row = {cell.candidate, goal_text(target.goal), name_of(target.status)};
  if (!cell.ratio) return row;
  row[3] = ratio_figure(*cell.ratio) + "x " + interval_text(cell);
  row[4] = speeds_text(cell);
  row[5] = roof_text(target);
  if (target.packed_size) row[6] = fmt::format("{:.2f}", *target.packed_size);
  row[7] = rival_text(run, target.rivals.front(), cell);
  return row;
}

struct TargetBlock {
  std::string workload;
  std::vector<TargetRow> rows;
};

// One for each workload, whatever its format, in the scenario's order.
std::vector<TargetBlock> blocks_of(const Run& run, const Verdicts& verdicts) {
  std::vector<TargetBlock> blocks;
  std::map<std::string, size_t> places;
  for (const TargetVerdict& target : verdicts.targets) {
    const CellVerdict& cell = verdicts.cell_of(target);
    const std::string workload = name_of(cell.workload.level()) + " " + label(cell.workload);
    const auto [place, is_new] = places.try_emplace(workload, blocks.size());
    if (is_new) blocks.push_back({workload});
    blocks[place->second].rows.push_back(row_of(run, target, cell));
  }
  return blocks;
}

// What the rivals were, and what kept any arm from counting.
std::set<std::string> target_notes(const Run& run, const Verdicts& verdicts) {
  std::set<std::string> notes;
  for (const Cell& cell : run.plan.cells) {
    if (cell.passes > 0)
      notes.insert(fmt::format("A sweep's cells beyond its first have {} passes", cell.passes));
  }
  for (const TargetVerdict& target : verdicts.targets) {
    if (!target.reason.empty()) notes.insert(target.reason);
    for (const Rival& rival : target.rivals) {
      const CellVerdict& cell = verdicts.cells[rival.cell];
      if (!cell.ratio || cell.verdict == Verdict::kWrong) notes.insert(cell.reason);
      if (cell.has_flag("above_roof")) {
        notes.insert(fmt::format("{} {}: an arm is above its roof, which is too low",
                                 cell.workload.format, label(cell.workload)));
      }
      const ArmInfo& arm = run.arms.at(rival.id);
      if (arm.build.empty()) continue;
      notes.insert(fmt::format("{} is {}; libraries {}", text_within(arm.id.format, arm.id.code()),
                               arm.build, arm.source_hash));
    }
  }
  return notes;
}

std::string tally_of(const Verdicts& verdicts) {
  std::map<Attainment, int> counts;
  for (const TargetVerdict& target : verdicts.targets) ++counts[target.status];
  std::vector<std::string> parts;
  parts.reserve(counts.size());
  for (const auto& [status, count] : counts)
    parts.push_back(fmt::format("{} {}", count, replaced(name_of(status), "_", " ")));
  return fmt::format("Targets: {}", fmt::join(parts, ", "));
}

}  // namespace

std::string targets_text(const Run& run, const Verdicts& verdicts) {
  if (verdicts.targets.empty()) return {};
  std::vector<TargetBlock> blocks = blocks_of(run, verdicts);
  blocks.insert(blocks.begin(), {"", {kTargetHeadings}});
  std::array<size_t, kTargetColumns> widths{};
  for (const TargetBlock& block : blocks) {
    for (const TargetRow& row : block.rows) {
      for (size_t i = 0; i < kTargetColumns; ++i) widths[i] = std::max(widths[i], row[i].size());
    }
  }
  std::string text;
  for (const TargetBlock& block : blocks) {
    text += block.workload + "\n";
    for (const TargetRow& row : block.rows) {
      for (size_t i = 0; i < kTargetColumns; ++i) text += fmt::format("  {:{}}", row[i], widths[i]);
      text.erase(text.find_last_not_of(' ') + 1);
      text += "\n";
    }
  }
  if (const auto profiles = target_profiles(run, verdicts); !profiles.empty())
    text += fmt::format("\n{}\n  {}\n", kProfilesHeading, fmt::join(profiles, "\n  "));
  return fmt::format("{}\n{}\n{}\n", text, tally_of(verdicts),
                     fmt::join(target_notes(run, verdicts), "\n"));
}

std::string targets_markdown(const Run& run, const Verdicts& verdicts) {
  if (verdicts.targets.empty()) return {};
  std::string text = fmt::format("| Cell | {} |\n|---|", fmt::join(kTargetHeadings, " | "));
  for (size_t i = 0; i < kTargetColumns; ++i) text += "---|";
  for (const TargetBlock& block : blocks_of(run, verdicts)) {
    for (const TargetRow& row : block.rows) {
      const bool first = &row == &block.rows.front();
      text += fmt::format("\n| {} |", first ? markdown_escaped(block.workload) : "");
      for (const std::string& entry : row) text += " " + markdown_escaped(entry) + " |";
    }
  }
  text += "\n\n**" + tally_of(verdicts) + "**\n\n";
  for (const std::string& note : target_notes(run, verdicts))
    text += "- " + markdown_escaped(note) + "\n";
  const std::vector<std::string> profiles = target_profiles(run, verdicts);
  if (!profiles.empty()) text += fmt::format("\n**{}**\n\n", kProfilesHeading);
  for (const std::string& line : profiles) text += "- " + markdown_escaped(line) + "\n";
  return text + "\n";
}

}  // namespace tb
