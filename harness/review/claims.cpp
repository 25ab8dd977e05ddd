#include "review/claims.h"

#include <algorithm>

#include "arms/ggml/ggml_kind.h"
#include "model/op_operands.h"

namespace tb {
namespace {

constexpr const char* kDenseShape = "llama-3.2-1b";
constexpr const char* kExpertShape = "qwen3-30b-a3b";
constexpr const char* kShapeWithTails = "smollm2-135m";  // its rows of 576 are 4.5 times 128
constexpr size_t kMostShapesOfAnOp = 3;

// Builds are paired call by call, so many short calls decide more than a few long ones.
constexpr double kQuickGemmSeconds = 0.4;
constexpr double kQuickSliceSeconds = 1.0;

// The usual sizes of batch in which the code differs; the headline's first. Code that unpacks its
// weights may lose at 64 tokens and win at 512.
std::vector<int64_t> batch_sizes(std::span<const Difference* const> differences, bool to_model) {
  const auto differs = [&](int64_t least, int64_t most) {
    return std::ranges::any_of(differences, [&](const Difference* each) {
      return each->probe.workload.tokens >= least && each->probe.workload.tokens <= most;
    });
  };
  std::vector<int64_t> sizes;
  if (differs(32, 128)) sizes.push_back(kShortPrompt);
  if (differs(129, INT64_MAX)) sizes.insert(to_model ? sizes.begin() : sizes.end(), kPrompt);
  return sizes.empty() ? std::vector<int64_t>{7} : sizes;
}

// In the probes' order; in a model, the most work first.
std::vector<Workload> op_shapes(std::span<const Difference* const> differences) {
  std::vector<Workload> shapes;
  for (const Difference* each : differences) {
    Workload shape = each->probe.workload;
    shape.threads = 1;
    if (std::ranges::count(shapes, shape) == 0) shapes.push_back(shape);
  }
  if (differences.front()->probe.of_model)
    std::ranges::sort(shapes, std::greater(), [](const Workload& w) { return op_steps(*w.op()); });
  if (shapes.size() > kMostShapesOfAnOp)
    shapes.erase(shapes.begin() + kMostShapesOfAnOp, shapes.end());
  return shapes;
}

}  // namespace

bool ReviewClaims::have_engines() const {
  return !baseline_.build->tree.llama.empty() && !patched_.build->tree.llama.empty();
}

ClaimSpec ReviewClaims::blank(std::string_view format, bool repack, bool only_dense) const {
  const auto arm = [&](const Side& side) {
    ArmId id = side.id;
    id.format = format;
    const bool dense = only_dense || id.has_mode(kDense);
    id.modes.clear();
    if (!repack || !side.repack) id.modes.emplace_back(kNoRepack);
    if (dense) id.modes.emplace_back(kDense);
    return id;
  };
  ClaimSpec claim{.baselines = {arm(baseline_)},
                  .candidates = {arm(patched_)},
                  .levels = {Level::kKernel, Level::kGemm}};
  if (overrides_.budget.value_or(Budget::kQuick) == Budget::kQuick)
    claim.seconds = {{Level::kGemm, kQuickGemmSeconds}, {Level::kModel, kQuickSliceSeconds}};
  claim.model.pp = {kPrompt};
  claim.model.shortest_pp = kShortPrompt;
  return claim;
}

// The model's own feed-forward block, if the format can hold it and it is of the subject's op.
std::string ReviewClaims::shape_for(const Subject& subject, bool only_in_tails) const {
  const Format& format = *find_format(subject.format);
  const auto fits = [&](const ModelConfig& config) {
    return format.holds(config.hidden) && format.holds(config.feed_forward) &&
           (config.experts > 1) == (subject.op == kMulMatId);
  };
  if (!overrides_.model.empty() &&
      fits(model_ != nullptr ? model_->config : shape_config(overrides_.model)))
    return overrides_.model;
  if (only_in_tails && fits(shape_config(kShapeWithTails))) return kShapeWithTails;
  return subject.op == kMulMatId ? kExpertShape : kDenseShape;
}

ClaimSpec ReviewClaims::about_products(const Subject& subject) const {
  // A crash of the experts has a claim of its own, and says nothing about this one.
  ClaimSpec claim = blank(subject.format, subject.repack, subject.experts_crash);
  bool only_in_tails = true;
  for (const auto& [phase, differences] : subject.phases) {
    for (const Difference* each : differences) {
      only_in_tails = only_in_tails && each->probe.workload.gemm().k % 128 != 0;
      if (model_ != nullptr || only_in_tails) claim.kernel.k = {each->probe.workload.gemm().k};
    }
  }
  if (model_ == nullptr && !only_in_tails) claim.kernel.k = KernelAxes{}.k;
  claim.model.names = {shape_for(subject, only_in_tails)};
  if (subject.phases.contains(Phase::kPrefill)) {
    claim.gemm.tokens = batch_sizes(subject.phases.at(Phase::kPrefill), have_engines());
    claim.model.pp = {claim.gemm.tokens.front()};
    // Half of it, so that the activations stay in the cache too.
    if (claim.model.pp.front() == kPrompt) claim.kernel.tokens = {kPrompt / 2};
  }
  // With a file, one claim is about the whole of it.
  if (model_ == nullptr && have_engines()) claim.levels.push_back(Level::kModel);
  return claim;
}

ClaimSpec ReviewClaims::about(const Subject& subject) const {
  ClaimSpec claim = subject.of_weights ? about_products(subject) : blank(kAllFormats, true);
  claim.phases.clear();
  for (const auto& [phase, differences] : subject.phases) {
    claim.phases.push_back(phase);
    if (!subject.of_weights)
      std::ranges::move(op_shapes(differences), std::back_inserter(claim.ops));
  }
  return claim;
}

ClaimSpec ReviewClaims::about_new_format(const Format& format) const {
  ClaimSpec claim = blank(format.name, true);
  claim.baselines = claim.candidates;
  claim.gemm.tokens = {kShortPrompt};
  claim.model.names = {kDenseShape};
  if (!patched_.build->tree.llama.empty()) claim.levels.push_back(Level::kModel);
  return claim;
}

ClaimSpec ReviewClaims::about_whole_model() const {
  ClaimSpec claim = blank(kAllFormats, true);
  claim.levels = {Level::kModel};
  claim.model.names = {overrides_.model.empty() ? kDenseShape : overrides_.model};
  if (model_ != nullptr) {
    claim.model.layers = {kWholeModel};  // as llama-bench would run it
    claim.seconds.erase(Level::kModel);
  }
  return claim;
}

}  // namespace tb
