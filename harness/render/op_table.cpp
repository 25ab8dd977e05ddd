#include "render/op_table.h"

#include <fmt/format.h>

#include "judge/figures.h"
#include "judge/op_profile.h"

namespace tb {
namespace {

// Beside another build's, smaller parts stand together in one row.
constexpr double kLeastShownShare = 0.005;

std::string share_figure(double share) { return fmt::format("{:.1f}%", 100 * share); }

}  // namespace

std::string part_name(const OpShare& part) {
  if (part.op.empty()) return "outside the graph";
  if (part.format.empty()) return part.op;
  return part.op + " " + part.format + (part.op == kMulMat && !part.weights ? ", no weights" : "");
}

TextTable op_table(const CellVerdict& model, std::span<const CellVerdict> cells) {
  if (!model.ratio || model.baseline_result->ops.empty()) return {};
  const std::array builds = {std::span(model.baseline_result->ops),
                             std::span(model.candidate_result->ops)};
  const auto share_in = [&](size_t build, const OpShare& part) {
    const auto found = std::ranges::find(builds[build], part_name(part), part_name);
    return found == builds[build].end() ? 0 : found->share;
  };
  TextTable table = {{"Share of the timed call", "baseline",
                      model.workload.format == kAllFormats ? "patched" : "candidate", "op alone"}};
  std::array<double, 2> rest{};
  for (size_t build = 0; build < builds.size(); ++build) {
    for (const OpShare& part : builds[build]) {
      const CellVerdict* cell = cell_for(part, model, cells);
      if (cell == nullptr && std::max(share_in(0, part), share_in(1, part)) < kLeastShownShare) {
        rest[build] += part.share;
      } else if (build == 0 || share_in(0, part) == 0) {
        table.push_back({part_name(part), share_figure(share_in(0, part)),
                         share_figure(share_in(1, part)),
                         cell != nullptr ? ratio_figure(*cell->ratio) + "x" : ""});
      }
    }
  }
  table.push_back({"other ops", share_figure(rest[0]), share_figure(rest[1]), ""});
  table.push_back(
      {"together", share_figure(total_share(builds[0])), share_figure(total_share(builds[1])),
       model.predicted_ratio ? ratio_figure(*model.predicted_ratio) + "x predicted" : ""});
  return table;
}

TextTable op_table(std::span<const OpShare> ops, double ns) {
  TextTable table = {{"Op", "share", "ms"}};
  const auto add = [&](const std::string& name, double share) {
    table.push_back({name, share_figure(share), fmt::format("{:.3f}", share * ns / 1e6)});
  };
  for (const OpShare& part : ops) add(part_name(part), part.share);
  add("together", total_share(ops));
  add("the timed call", 1);
  return table;
}

std::vector<std::string> aligned(const TextTable& table) {
  std::vector<std::string> lines(table.size());
  for (size_t column = 0; !table.empty() && column < table.front().size(); ++column) {
    size_t width = 0;
    for (const auto& row : table) width = std::max(width, row[column].size());
    for (size_t i = 0; i < table.size(); ++i) {
      lines[i] += column == 0 ? fmt::format("{:{}}", table[i][column], width)
                              : fmt::format("  {:>{}}", table[i][column], width);
    }
  }
  for (std::string& line : lines) line.erase(line.find_last_not_of(' ') + 1);
  return lines;
}

}  // namespace tb
