#include "campaign/costs.h"

#include <algorithm>
#include <cmath>
#include <set>
#include <utility>

#include "ggml/build.h"
#include "levels/model_work.h"
#include "levels/regimes.h"
#include "results/retirement.h"

namespace tb {
namespace {

// Per core, on an ordinary machine.
constexpr double kFloatMacsPerSecond = 12e9;  // attention, and matrices without kernels
constexpr double kBestMacsPerSecond = 40e9;   // the formats that the arms leave alone
constexpr double kBytesPerSecond = 12e9;
constexpr double kSetUpBytesPerSecond = 2e9;
constexpr double kRepackBytesPerSecond = 0.6e9;  // in a build
constexpr double kDecodedWeightsPerSecond = 2e9;
constexpr double kEngineStartSeconds = 0.3;

double streaming_seconds(double bytes, const Workload& w) {
  return w.regime == Regime::kDram ? bytes / (kBytesPerSecond * std::sqrt(w.threads)) : 0;
}

double matrix_bytes(const Workload& w) {
  return static_cast<double>(find_format(w.format)->row_bytes(w.k) * w.rows);
}

// ik_llama.cpp copies even the weights that it has no other layout for.
bool copies_weights(const ArmChoice& arm, const Workload& w) {
  if (arm.ggml == nullptr || !arm.ggml_repacks || w.level == Level::kKernel) return false;
  return arm.ggml->tree.ik || !w.synthetic || arm.ggml->repacked.contains(arm.variant.format);
}

// Quality runs a file whole.
Workload quality_workload(const Cell& cell) {
  Workload w = cell.workload;
  if (!w.synthetic) w.layers = w.whole_layers;
  w.depth = 0;
  w.tokens = cell.quality.tokens;
  w.all_logits = true;
  return w;
}

}  // namespace

double Costs::call_seconds(const Workload& w, const std::string& arm) const {
  const bool by_token =
      request_.arms.at(arm).grouping == Grouping::kTokenByToken && w.level != Level::kKernel;
  const double speed = speeds_.at(arm).at(by_token ? Phase::kDecode : w.phase) * w.threads;
  if (w.level == Level::kKernel) {
    return std::max(static_cast<double>(w.k * w.rows * w.tokens) / speed,
                    streaming_seconds(matrix_bytes(w), w));
  }
  if (w.level == Level::kGemm) {
    const int64_t slots = w.tokens * w.experts_used;
    const auto visited = static_cast<double>(by_token ? slots : std::min(w.experts, slots));
    return std::max(static_cast<double>(3 * w.k * w.rows * slots) / speed,
                    streaming_seconds(3 * matrix_bytes(w) * visited, w));
  }
  const Model model = describe_model(w, request_.files, w.layers);
  double seconds = 0;
  for (const auto& [format, macs] : macs_by_format(model, w)) {
    const double others =
        (format->has_kernels() ? kBestMacsPerSecond : kFloatMacsPerSecond) * w.threads;
    const bool own_code = format->name == w.format || request_.arms.at(arm).ggml != nullptr;
    seconds += macs / (own_code ? speed : others);
  }
  return std::max(seconds, streaming_seconds(plain_bytes_streamed(model, w), w)) +
         attention_macs(model.config, w) / (kFloatMacsPerSecond * w.threads);
}

double Costs::visit_seconds(const Cell& cell) const {
  const Workload& w = cell.workload;
  double round = 0;
  double warm_up = 0;
  const bool token_by_token = w.level == Level::kModel && w.phase == Phase::kDecode;
  const bool routed =
      token_by_token && describe_model(w, request_.files, w.layers).config.experts > 1;
  Workload rehearsal = w;  // a routed decode first takes all its tokens as one batch
  rehearsal.phase = Phase::kPrefill;
  for (const CellArm& arm : cell.arms) {
    const double call = call_seconds(w, arm.id);
    // The kernel level warms up with one more call, and a small model is evicted first.
    if (w.level == Level::kKernel) round += call;
    if (w.level == Level::kModel) round += streaming_seconds(static_cast<double>(dram_bytes_), w);
    round += std::max(call, kSampleSeconds);
    if (w.level == Level::kGemm) warm_up += calibration_calls(call) * call;
    if (routed) warm_up += call_seconds(rehearsal, arm.id);
  }
  const int64_t rounds =
      token_by_token
          ? w.tokens
          : rounds_within(cell.seconds_per_arm * static_cast<double>(cell.arms.size()), round);
  return set_up_seconds(cell) + warm_up + static_cast<double>(rounds + 1) * round;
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
  std::vector<std::vector<std::string>> rivals(plan.cells.size());
  for (const Claim& claim : plan.claims) {
    for (const Comparison& each : claim.comparisons) {
      if (claim.target && each.timed()) rivals[each.cell].push_back(claim.baseline);
    }
  }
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

// One output check of every arm: a call, the decoding of its weights, and for a build its products
// in floats. Further checks take only a small share of the time.
double Costs::check_seconds(const Cell& cell) const {
  const Workload& w = cell.workload;
  const auto matrices = static_cast<double>(w.k * w.rows * (w.level == Level::kGemm ? 3 : 1));
  const int64_t slots = w.tokens * w.experts_used;
  double weights = matrices * static_cast<double>(std::min(w.experts, slots));
  double macs = matrices * static_cast<double>(slots);
  if (w.level == Level::kModel) {
    weights = macs = 0;
    const Model model = describe_model(w, request_.files, w.layers);
    for (const MatrixUse& use : matrix_uses(model))
      weights += static_cast<double>(
          std::min(use.tensor->elements(), use.macs_per_token() * w.tokens_per_call()));
    for (const auto& [format, each] : macs_by_format(model, w)) macs += each;
  }
  double seconds = 0;
  for (const CellArm& arm : cell.arms) {
    seconds += call_seconds(w, arm.id) + weights / (kDecodedWeightsPerSecond * w.threads);
    if (request_.arms.at(arm.id).ggml != nullptr)
      seconds += macs / (kFloatMacsPerSecond * w.threads);
  }
  return seconds;
}

double Costs::set_up_seconds(const Cell& cell) const {
  double seconds = weight_bytes(cell) / kSetUpBytesPerSecond;
  for (const CellArm& arm : cell.arms) {
    const ArmChoice& choice = request_.arms.at(arm.id);
    if (copies_weights(choice, cell.workload) &&
        choice.ggml->repacked.contains(choice.variant.format))
      seconds += plain_bytes(cell.workload) / kRepackBytesPerSecond;
    if (cell.workload.level != Level::kModel || choice.ggml == nullptr) continue;
    // A build's engine starts, and reaches its depth by evaluating that many tokens.
    Workload context = cell.workload;
    context.phase = Phase::kPrefill;
    context.tokens = std::exchange(context.depth, 0);
    seconds += kEngineStartSeconds + call_seconds(context, arm.id);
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
  for (const auto& [format, macs] :
       macs_by_format(describe_model(w, request_.files, w.layers), prefill)) {
    seconds += macs / (kFloatMacsPerSecond * w.threads);
  }
  for (const CellArm& arm : cell.arms) {
    const double token = call_seconds(decode, arm.id);
    seconds +=
        token * tokens / 2 + (w.phase == Phase::kDecode ? token * tokens : call_seconds(w, arm.id));
  }
  return seconds;
}

// The plain weights, and a packed copy for each layout and for the control.
double Costs::weight_bytes(const Cell& cell) const {
  const Workload& w = cell.workload;
  std::set<std::string> copies = {w.synthetic ? "plain" : "file"};
  for (const CellArm& arm : cell.arms) {
    const ArmChoice& choice = request_.arms.at(arm.id);
    const bool control = arm.seat == Seat::kControl;
    const std::string& layout = choice.repacked ? arm.id : choice.variant.layout;
    copies.insert(control ? "control" : layout);
    if (choice.ggml == nullptr || w.level == Level::kKernel) continue;
    // A build may repack, and its engine reads a file that is written for it.
    if (copies_weights(choice, w)) copies.insert(arm.id + (control ? " control" : ""));
    if (w.level == Level::kModel) copies.insert("written");
    if (choice.variant.format->name != w.format) copies.emplace(choice.variant.format->name);
  }
  const int64_t replayed = w.routing == RoutingKind::kReplay ? w.layers : 0;
  return plain_bytes(w) * static_cast<double>(std::ssize(copies) + replayed);
}

double Costs::plain_bytes(const Workload& w) const {
  double bytes = w.regime == Regime::kDram ? static_cast<double>(dram_bytes_) : matrix_bytes(w);
  if (w.level == Level::kGemm) {
    const double layer = 3 * matrix_bytes(w) * static_cast<double>(w.experts);
    bytes = layer * std::ceil(bytes / layer);
  }
  if (w.level == Level::kModel)
    bytes = static_cast<double>(describe_model(w, request_.files, w.layers).bytes());
  return bytes;
}

double Costs::memory_bytes(const Cell& cell) const {
  const Workload& w = cell.workload;
  const auto arms = static_cast<double>(cell.arms.size());
  if (w.level != Level::kModel) {
    // Outputs, and prepared activations of up to eight bytes for each value.
    constexpr int64_t kBytesPerValue = 20;
    const size_t evictor = w.level == Level::kGemm ? least_dram_bytes(host_topology().caches) : 0;
    return weight_bytes(cell) + static_cast<double>(evictor) +
           arms * static_cast<double>(kBytesPerValue * (w.k + w.rows) * w.tokens * w.experts_used);
  }
  const ModelConfig config = describe_model(w, request_.files, w.layers).config;
  const double timing =
      weight_bytes(cell) + static_cast<double>(dram_bytes_) +
      arms * static_cast<double>(engine_bytes(config, w.depth + w.tokens, w.tokens_per_call()));
  if (cell.quality.tokens == 0) return timing;
  Cell whole = cell;
  whole.workload = quality_workload(cell);
  const int64_t vocabulary =
      describe_model(w, request_.files, whole.workload.layers).config.vocabulary;
  const auto logits = static_cast<double>(sizeof(float) * cell.quality.tokens * vocabulary);
  return std::max(timing, weight_bytes(whole) + (arms + 3) * logits);
}

}  // namespace tb
