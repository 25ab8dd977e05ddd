#include "scenario/self_check.h"

#include <fmt/core.h>

#include <algorithm>

#include "arms/arms.h"
#include "arms/parse.h"
#include "variants/registry.h"

namespace tb {
namespace {

// Only `best` and `dot` appear, since every format has them on every CPU.
struct CheckedWorkload {
  std::string arm;
  std::string axes;  // lines of a claim
};

std::vector<CheckedWorkload> kernel_workloads(Phase phase) {
  constexpr std::array kFormats = {"q8_0", "q4_0", "q3_k", "q1_0", "q4_k"};
  constexpr std::array kDecodeRegimes = {"l2", "l1", "dram", "l3"};
  // Few of the kernels for prefill can work on as few rows as fit in L1.
  constexpr std::array kPrefillRegimes = {"l2", "l3", "dram", "l2"};
  const auto& regimes = phase == Phase::kDecode ? kDecodeRegimes : kPrefillRegimes;
  std::vector<CheckedWorkload> workloads;
  // Five and four share no factor, so every format meets every regime.
  for (size_t i = 0; i < kFormats.size() * regimes.size(); ++i) {
    const size_t column = i % regimes.size();
    workloads.push_back(
        {fmt::format("{}/{}", kFormats.at(i % kFormats.size()), column % 2 == 0 ? "best" : "dot"),
         fmt::format("kernel = {{ regimes = '{}', tokens = {} }}", regimes.at(column),
                     column == 0 ? 32 : 8)});
  }
  return workloads;
}

CheckedWorkload gemm_workload(const char* arm, const char* shape, int tokens,
                              const char* threads = "'all'") {
  return {arm, fmt::format("model.name = '{}'\ngemm = {{ tokens = {}, threads = {} }}", shape,
                           tokens, threads)};
}

// The calls of prefill range from short to long enough to be paired in parts.
std::vector<CheckedWorkload> gemm_workloads(Phase phase) {
  if (phase == Phase::kDecode) {
    return {gemm_workload("q8_0/dot", "smollm2-135m", 1),
            gemm_workload("q3_k/best", "qwen3-30b-a3b", 1),
            gemm_workload("q8_0/best", "llama-3.2-1b", 1),
            gemm_workload("q1_0/best", "bonsai-1.7b", 1),
            gemm_workload("q4_k/best", "llama-3.2-1b", 1),
            gemm_workload("q4_0/best", "qwen3-1.7b", 1),
            gemm_workload("q4_k/dot", "qwen3-30b-a3b", 1),
            gemm_workload("q1_0/dot", "bonsai-1.7b", 1, "1"),
            gemm_workload("q3_k/dot", "qwen3-1.7b", 1),
            gemm_workload("q4_0/dot", "smollm2-135m", 1, "1")};
  }
  return {gemm_workload("q8_0/best", "smollm2-135m", 64),
          gemm_workload("q3_k/best", "qwen3-30b-a3b", 4),
          gemm_workload("q1_0/best", "bonsai-1.7b", 16),
          gemm_workload("q8_0/best", "llama-3.2-1b", 256),
          gemm_workload("q4_0/best", "smollm2-135m", 32),
          gemm_workload("q4_k/best", "qwen3-1.7b", 8),
          gemm_workload("q8_0/best", "smollm2-135m", 128),
          gemm_workload("q8_0/dot", "smollm2-135m", 16, "1"),
          gemm_workload("q3_k/dot", "qwen3-1.7b", 4),
          gemm_workload("q4_k/dot", "qwen3-30b-a3b", 2)};
}

CheckedWorkload model_workload(const char* arm, const char* shape, int layers,
                               const char* further = "") {
  return {arm, fmt::format("model = {{ name = '{}', layers = {}{} }}", shape, layers, further)};
}

std::vector<CheckedWorkload> model_workloads(Phase phase) {
  if (phase == Phase::kDecode) {
    return {model_workload("q8_0/dot", "smollm2-135m", 4),
            model_workload("q1_0/best", "bonsai-1.7b", 2),
            model_workload("q8_0/best", "llama-3.2-1b", 2),
            model_workload("q4_k/best", "qwen3-1.7b", 1),
            model_workload("q4_0/best", "smollm2-135m", 8)};
  }
  return {model_workload("q8_0/best", "smollm2-135m", 1),
          model_workload("q4_0/best", "smollm2-135m", 1, ", pp = 64"),
          model_workload("q8_0/best", "llama-3.2-1b", 1),
          model_workload("q4_k/best", "qwen3-1.7b", 1, ", pp = 8"),
          model_workload("q1_0/best", "bonsai-1.7b", 2)};
}

std::vector<CheckedWorkload> checked_workloads(Level level, Phase phase, int percent) {
  std::vector<CheckedWorkload> all = level == Level::kKernel ? kernel_workloads(phase)
                                     : level == Level::kGemm ? gemm_workloads(phase)
                                                             : model_workloads(phase);
  all.resize((all.size() * percent + 99) / 100);
  return all;
}

// Empty if the arm can run.
std::string obstacle_to(const std::string& arm, const Format& format) {
  try {
    return choose_arm(parse_arm(arm), format).info.unavailable;
  } catch (const InputError& error) {
    return error.what();
  }
}

// `not_recompiled` is set by the first arm that cannot be compiled, after which none is tried.
std::string claim_text(const CheckedWorkload& workload, Level level, Phase phase,
                       std::string& not_recompiled) {
  const ArmId typed = parse_arm(workload.arm);
  const Format& format = parse_format(typed.format);
  const std::string id = choose_arm(typed, format).id();
  std::string candidates = fmt::format("'{0}', '{0}:repacked'", id);
  if (not_recompiled.empty()) not_recompiled = obstacle_to(id + "+default", format);
  if (not_recompiled.empty()) candidates += fmt::format(", '{}+default'", id);
  for (const int percent : {3, 5, 10}) candidates += fmt::format(", '{}:slower-{}'", id, percent);
  return fmt::format(
      "\n[[claim]]\nbaseline = '{}'\ncandidate = [{}]\nlevels = '{}'\nphases = '{}'\n{}\n", id,
      candidates, name_of(level), name_of(phase), workload.axes);
}

}  // namespace

SelfCheckPlan plan_self_check(const std::string& name, const std::vector<Level>& levels,
                              int percent) {
  // Equal arms have equal quality, so its check gets the fewest tokens.
  std::string text =
      "description = 'Arms against themselves, and against planted slowdowns'\n"
      "quality.tokens = 8\n";
  std::string not_recompiled;
  for (const Level level : all_values<Level>()) {
    if (!levels.empty() && std::ranges::count(levels, level) == 0) continue;
    for (const Phase phase : all_values<Phase>()) {
      for (const CheckedWorkload& workload : checked_workloads(level, phase, percent)) {
        text += claim_text(workload, level, phase, not_recompiled);
      }
    }
  }
  Scenario scenario = parse_scenario(text, name + ".toml");
  return {std::move(scenario), not_recompiled};
}

}  // namespace tb
