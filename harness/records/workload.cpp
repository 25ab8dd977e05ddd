#include "records/workload.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "records/arm.h"

namespace tb {
namespace {

std::string shape_label(const Workload& w, const KernelShape& matrix) {
  return fmt::format("K {} x {}, {}, {}", matrix.k, counted(matrix.rows, "row"),
                     counted(w.tokens, "token"), name_of(w.regime));
}

std::string shape_label(const Workload& w, const GemmShape& block) {
  std::string text = fmt::format("{} x {}", block.k, block.rows);
  if (block.rows < block.whole_rows) text += fmt::format(" (cut from {})", block.whole_rows);
  if (block.experts > 1) {
    text += fmt::format(", {} of {} experts, {}", block.experts_used, block.experts,
                        name_of(block.routing));
  }
  return fmt::format("{}, {}, {}, {}", text, counted(w.tokens, "token"), name_of(w.regime),
                     label(w.team()));
}

std::string shape_label(const Workload& w, const ModelShape& pass) {
  std::string text = pass.model;
  if (pass.layers < pass.whole_layers)
    text += fmt::format(" (slice: {} of {} layers)", pass.layers, pass.whole_layers);
  const char* test = pass.all_logits ? "batch of " : "pp";
  text += fmt::format(", {}{}", w.phase == Phase::kDecode ? "tg" : test, w.tokens);
  if (pass.depth > 0) text += fmt::format(" at depth {}", pass.depth);
  if (!pass.engine.empty()) text += ", in " + pass.engine;
  for (const auto& [name, value] : pass.engine_options) text += fmt::format(", {} {}", name, value);
  return text + ", " + label(w.team());
}

std::string operand_label(const Operand& operand) {
  auto end = operand.sizes.end();  // NOLINT(readability-qualified-auto): an iterator
  while (end - operand.sizes.begin() > 1 && end[-1] == 1) --end;
  return fmt::format("{} {}", operand.format, fmt::join(operand.sizes.begin(), end, "x"));
}

std::string shape_label(const Workload& w, const OpShape& node) {
  std::string text = node.function;
  for (size_t i = 0; i < std::min<size_t>(node.sources.size(), 2); ++i) {
    if (!node.sources[i].format.empty())
      text += (i == 0 ? " of " : " and ") + operand_label(node.sources[i]);
  }
  text += ", " + counted(w.tokens, "token");
  if (node.depth > 0) text += fmt::format(" at depth {}", node.depth);
  return text + ", " + label(w.team());
}

}  // namespace

bool Workload::routed() const {
  if (level() == Level::kKernel || op() != nullptr) return false;
  return (level() == Level::kGemm ? gemm().experts : model().experts) > 1;
}

bool Workload::is_profiled_by_op() const {
  return level() == Level::kModel && (format == kAllFormats || !engine().empty());
}

std::string op_name(const Workload& workload) {
  if (workload.op() != nullptr) return workload.op()->op;
  if (workload.format == kAllFormats) return workload.format;
  return workload.routed() ? kMulMatId : kMulMat;
}

std::string label(const Team& team) {
  std::string text = counted(team.threads, "thread");
  if (team.placement != Placement::kSpread) text += " on " + name_of(team.placement);
  if (team.memory != MemoryPolicy::kLocal) text += ", memory " + name_of(team.memory);
  return text;
}

std::string label(const Workload& workload) {
  return std::visit([&](const auto& shape) { return shape_label(workload, shape); },
                    workload.shape);
}

}  // namespace tb
