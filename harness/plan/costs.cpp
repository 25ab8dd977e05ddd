#include "plan/costs.h"

#include <algorithm>
#include <cmath>
#include <set>
#include <utility>

#include "judge/retirement.h"
#include "levels/model_work.h"
#include "levels/regimes.h"
#include "machine/cache_flush.h"
#include "measure/sampler.h"
#include "model/op_operands.h"
#include "plan/targets.h"

namespace tb {
namespace {

// Per core, on an ordinary machine.
constexpr double kFloatMacsPerSecond = 12e9;  // attention, and matrices without kernels
constexpr double kBestMacsPerSecond = 40e9;   // the formats that the arms leave alone
constexpr double kBytesPerSecond = 12e9;
constexpr double kSetUpBytesPerSecond = 2e9;
constexpr double kDecodedWeightsPerSecond = 2e9;

double streaming_seconds(double bytes, const Workload& w) {
  return w.regime == Regime::kDram ? bytes / (kBytesPerSecond * std::sqrt(w.threads)) : 0;
}

// The products of a `kernel` or `gemm` workload. Another op counts as one product.
struct Products {
  explicit Products(const Workload& w) {
    if (const OpShape* node = w.op()) {
      expert_weights = op_steps(*node);
      expert_bytes = static_cast<double>(op_bytes(*node));
      return;
    }
    const bool gemm = w.level() == Level::kGemm;
    const GemmShape block = gemm ? w.gemm() : GemmShape{.k = w.kernel().k, .rows = w.kernel().rows};
    const int64_t matrices = gemm ? 3 : 1;
    expert_weights = static_cast<double>(matrices * block.k * block.rows);
    expert_bytes =
        static_cast<double>(matrices * find_format(w.format)->row_bytes(block.k) * block.rows);
    experts = static_cast<double>(block.experts);
    slots = static_cast<double>(w.tokens * block.experts_used);
    values = static_cast<double>(block.k + block.rows) * slots;
  }

  double expert_weights = 0;
  double expert_bytes = 0;
  double experts = 1;
  double slots = 1;   // pairs of a token and an expert
  double values = 0;  // of activations and outputs
};

// What the quality check evaluates: all of a file's layers, even if the cell times a slice.
Workload quality_workload(const Cell& cell) {
  Workload w = cell.workload;
  ModelShape& pass = w.model();
  if (!pass.synthetic) pass.layers = pass.whole_layers;
  pass.depth = 0;
  w.tokens = std::min(cell.quality.tokens, cell.quality.chunk.value_or(INT64_MAX));
  pass.all_logits = true;
  return w;
}

}  // namespace

Model Costs::model_of(const Workload& w) const {
  return describe_model(w, request_.files, w.model().layers);
}

ArmOverhead Costs::overhead_of(const Cell& cell, const CellArm& arm, double bytes) const {
  const ArmChoice& choice = request_.arms.at(arm.id);
  const bool control = arm.instance == Instance::kControl;
  if (cell.workload.engine().empty() || choice.info.own_engine)
    return choice.kind->overhead(choice, cell.workload, bytes, control);
  ArmOverhead cost =
      request_.engine->kind->overhead(*request_.engine, cell.workload, bytes, control);
  cost.weight_copies.push_back(arm.id + (control ? " control" : ""));
  cost.checked_in_floats = false;
  return cost;
}

double Costs::call_seconds(const Workload& w, const std::string& arm) const {
  const ArmInfo& info = request_.arms.at(arm).info;
  const bool by_token = info.by_token && w.level() != Level::kKernel;
  const double speed = speeds_.at(arm).at(by_token ? Phase::kDecode : w.phase) * w.threads;
  if (w.level() != Level::kModel) {
    const Products p(w);
    const double visited = by_token ? p.slots : std::min(p.experts, p.slots);
    return std::max(p.expert_weights * p.slots / speed,
                    streaming_seconds(p.expert_bytes * visited, w));
  }
  const Model model = model_of(w);
  double seconds = 0;
  for (const auto& [format, macs] : macs_by_format(model, w)) {
    const double others =
        (format->has_kernels() ? kBestMacsPerSecond : kFloatMacsPerSecond) * w.threads;
    const bool own_code = format->name == w.format || info.own_engine;
    seconds += macs / (own_code ? speed : others);
  }
  return std::max(seconds, streaming_seconds(plain_bytes_streamed(model, w), w)) +
         attention_macs(model.config, w) / (kFloatMacsPerSecond * w.threads);
}

double Costs::visit_seconds(const Cell& cell) const {
  const Workload& w = cell.workload;
  double round = 0;
  double warm_up = 0;
  const bool token_by_token = w.level() == Level::kModel && w.phase == Phase::kDecode;
  const bool routed = token_by_token && w.routed();
  Workload rehearsal = w;  // a routed decode first takes all its tokens as one batch
  rehearsal.phase = Phase::kPrefill;
  for (const CellArm& arm : cell.arms) {
    const double call = call_seconds(w, arm.id);
    // The kernel level warms up with one more call, and a small model is evicted first.
    if (w.level() == Level::kKernel) round += call;
    if (w.level() == Level::kModel) round += streaming_seconds(ring_bytes(w), w);
    round += std::max(call, kSampleSeconds);
    // Flushing the weights takes about as long as a call that only waits for them.
    if (w.regime == Regime::kDram && w.phase == Phase::kDecode && can_flush_caches())
      round += std::max(std::min(call, streaming_seconds(ring_bytes(w), w)), kSampleSeconds);
    if (w.level() == Level::kGemm) warm_up += calibration_calls(call) * call;
    if (routed) warm_up += call_seconds(rehearsal, arm.id);
  }
  const int64_t rounds =
      token_by_token
          ? w.tokens
          : rounds_within(cell.seconds_per_arm * static_cast<double>(cell.arms.size()), round);
  const int64_t profiled = !w.is_profiled_by_op() ? 0 : token_by_token ? rounds : kFewestRounds;
  return set_up_seconds(cell) + warm_up + static_cast<double>(rounds + profiled + 1) * round;
}

Cell Costs::without_slow_rivals(Cell cell, std::span<const std::string> rival_ids) const {
  std::map<std::string, double> rivals;
  double quickest = INFINITY;
  for (const std::string& id : rival_ids) {
    rivals[id] = call_seconds(cell.workload, id);
    quickest = std::min(quickest, rivals[id]);
  }
  // Noise keeps a rival that is only just slow enough.
  std::erase_if(cell.arms, [&](const CellArm& arm) {
    return rivals.contains(arm.id) &&
           rivals.at(arm.id) > kClearlySlower * kClearlySlower * quickest;
  });
  return cell;
}

std::vector<double> Costs::mean_visit_seconds(const Plan& plan) const {
  const std::vector<std::vector<std::string>> rivals = rivals_by_cell(plan);
  // The cells of a group that are in every pass bear its set-up.
  std::map<int, double> bearers;
  for (const Cell& cell : plan.cells) {
    if (cell.group >= 0 && cell.passes == 0) ++bearers[cell.group];
  }
  std::vector<double> means(plan.cells.size());
  for (size_t index = 0; index < means.size(); ++index) {
    const Cell& planned = plan.cells[index];
    if (planned.arms.empty()) continue;
    double share = 1;
    if (bearers.contains(planned.group))
      share = planned.passes == 0 ? 1 / bearers[planned.group] : 0;
    const auto seconds = [&](const Cell& cell) {
      return visit_seconds(cell) - set_up_seconds(cell) * (1 - share);
    };
    const int passes = planned.passes > 0 ? planned.passes : plan.passes;
    const double early = std::min(1.0, static_cast<double>(kPassesToRetire) / passes);
    means[index] = early * seconds(planned) +
                   (1 - early) * seconds(without_slow_rivals(planned, rivals[index])) +
                   check_seconds(planned) / passes;
  }
  return means;
}

// One output check of every arm: a call, the decoding of its weights, and for some arms its
// products in floats. Further checks take only a small share of the time.
double Costs::check_seconds(const Cell& cell) const {
  const Workload& w = cell.workload;
  double weights = 0;
  double macs = 0;
  if (w.level() != Level::kModel) {
    const Products p(w);
    weights = p.expert_weights * std::min(p.experts, p.slots);
    macs = p.expert_weights * p.slots;
  } else {
    const Model model = model_of(w);
    for (const MatrixUse& use : matrix_uses(model))
      weights += static_cast<double>(
          std::min(use.tensor->elements(), use.macs_per_token() * w.tokens_per_call()));
    for (const auto& [format, each] : macs_by_format(model, w)) macs += each;
  }
  double seconds = 0;
  for (const CellArm& arm : cell.arms) {
    seconds += call_seconds(w, arm.id) + weights / (kDecodedWeightsPerSecond * w.threads);
    if (overhead_of(cell, arm, 0).checked_in_floats)
      seconds += macs / (kFloatMacsPerSecond * w.threads);
  }
  return seconds;
}

double Costs::set_up_seconds(const Cell& cell) const {
  const double bytes = plain_bytes(cell.workload);
  double seconds = weight_bytes(cell) / kSetUpBytesPerSecond;
  for (const CellArm& arm : cell.arms) {
    const ArmOverhead overhead = overhead_of(cell, arm, bytes);
    seconds += overhead.set_up_seconds;
    if (!overhead.evaluates_context) continue;
    Workload context = cell.workload;
    context.phase = Phase::kPrefill;
    context.tokens = std::exchange(context.model().depth, 0);
    // A long context is evaluated once in a run, which has at least the quick budget's passes.
    const double once = call_seconds(context, arm.id);
    seconds += once < kLongContextSeconds ? once : once / allowance_of(Budget::kQuick).passes;
  }
  return seconds;
}

double Costs::quality_seconds(const Cell& cell) const {
  if (cell.quality.tokens == 0) return 0;
  const Workload w = quality_workload(cell);
  Workload decode = w;
  decode.phase = Phase::kDecode;
  Workload prefill = w;
  prefill.phase = Phase::kPrefill;
  const auto tokens = static_cast<double>(w.tokens);
  double seconds = 0;
  for (const auto& [format, macs] : macs_by_format(model_of(w), prefill)) {
    seconds += macs / (kFloatMacsPerSecond * w.threads);
  }
  const double chunks = static_cast<double>(cell.quality.tokens) / tokens;
  seconds *= chunks;
  for (const CellArm& arm : cell.arms) {
    const double token = call_seconds(decode, arm.id);
    seconds += token * tokens / 2 +
               (w.phase == Phase::kDecode ? token * tokens : chunks * call_seconds(w, arm.id));
  }
  return seconds;
}

// The plain weights, the arms' copies of them, and the layers that a routing is replayed from.
double Costs::weight_bytes(const Cell& cell) const {
  const Workload& w = cell.workload;
  const double bytes = plain_bytes(w);
  const bool gemm = std::holds_alternative<GemmShape>(w.shape);
  const bool synthetic =
      gemm ? w.gemm().synthetic : w.level() != Level::kModel || w.model().synthetic;
  std::set<std::string> copies = {synthetic ? "plain" : "file"};
  for (const CellArm& arm : cell.arms) {
    for (const std::string& copy : overhead_of(cell, arm, bytes).weight_copies) copies.insert(copy);
  }
  return bytes * static_cast<double>(std::ssize(copies) + (gemm ? w.gemm().layers : 0));
}

double Costs::ring_bytes(const Workload& w) const {
  return static_cast<double>(dram_ring_bytes(dram_bytes_, w.team()));
}

double Costs::plain_bytes(const Workload& w) const {
  if (w.level() == Level::kModel) return static_cast<double>(model_of(w).bytes());
  const Products p(w);
  const double layer = p.expert_bytes * p.experts;
  return w.regime == Regime::kDram ? layer * std::ceil(ring_bytes(w) / layer) : layer;
}

double Costs::memory_bytes(const Cell& cell) const {
  const Workload& w = cell.workload;
  const auto arms = static_cast<double>(cell.arms.size());
  if (w.level() != Level::kModel) {
    // Outputs, and prepared activations of up to eight bytes for each value.
    constexpr double kBytesPerValue = 20;
    const size_t evictor = w.level() == Level::kGemm ? least_dram_bytes(binding_of(w.team())) : 0;
    return weight_bytes(cell) + static_cast<double>(evictor) +
           arms * kBytesPerValue * Products(w).values;
  }
  const ModelConfig config = model_of(w).config;
  const double timing = weight_bytes(cell) + ring_bytes(w) +
                        arms * static_cast<double>(engine_bytes(
                                   config, w.model().depth + w.tokens, w.tokens_per_call(),
                                   kv_types_of(w.model().engine_options)));
  if (cell.quality.tokens == 0) return timing;
  Cell whole = cell;
  whole.workload = quality_workload(cell);
  const int64_t vocabulary = model_of(whole.workload).config.vocabulary;
  const auto logits = static_cast<double>(sizeof(float) * whole.workload.tokens * vocabulary);
  return std::max(timing, weight_bytes(whole) + (arms + 3) * logits);
}

}  // namespace tb
