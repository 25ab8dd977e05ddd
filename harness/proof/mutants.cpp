#include "proof/mutants.h"

#include <fmt/core.h>

#include <algorithm>

#include "support/files.h"
#include "variants/module.h"

namespace tb {
namespace {

struct Control {
  const char* name;
  Failure expected;
};

// Kept apart from the kernels, so that a control that is missing from its module is noticed.
constexpr auto kControls = std::to_array<Control>({
    {"perturbed", Failure::kWrongExactSum},
    {"saturating", Failure::kWrongValue},
    {"fallback", Failure::kMissingInstruction},
    {"overread", Failure::kCrash},
});

std::vector<Variant> control_variants() {
  const std::filesystem::path path = module_dir() / "controls.so";
  if (!std::filesystem::exists(path)) throw std::runtime_error(path.string() + " was not built");
  const Tier& tier = tier_of_module(path);
  const Module module = load_module(path, tier, missing_for(tier, host_cpu()));
  std::vector<Variant> variants;
  for (const Control& control : kControls) {
    const auto found = std::ranges::find(module.variants, control.name, &Variant::name);
    if (found == module.variants.end()) {
      throw std::runtime_error(fmt::format("{} lacks the control {}", path.string(), control.name));
    }
    variants.push_back(*found);
  }
  return variants;
}

}  // namespace

ControlResult judge_control(const std::string& name, Failure expected, const Proof& proof) {
  const auto result = [&](ProofStatus status, const std::string& reason) {
    return ControlResult{name, expected, status, reason};
  };
  if (proof.status == ProofStatus::kNotRun) return result(ProofStatus::kNotRun, proof.reason);
  if (proof.failure == expected) return result(ProofStatus::kPass, proof.reason);
  if (proof.status == ProofStatus::kFail) {
    return result(ProofStatus::kFail, "it fails for another reason: " + proof.reason);
  }
  if (expected == Failure::kMissingInstruction && !proof.trace.traced) {
    return result(ProofStatus::kNotRun, proof.trace.reason);
  }
  return result(ProofStatus::kFail, "it passes the proof, which therefore cannot be trusted");
}

std::vector<ControlResult> run_controls(uint64_t seed, int jobs) {
  const std::vector<Proof> proofs = prove_all(control_variants(), seed, {.jobs = jobs});
  std::vector<ControlResult> results;
  results.reserve(kControls.size());
  for (size_t i = 0; i < kControls.size(); ++i) {
    results.push_back(judge_control(kControls[i].name, kControls[i].expected, proofs[i]));
  }
  return results;
}

}  // namespace tb
