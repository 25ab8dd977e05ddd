#include "variants/proof.h"

#include <fmt/core.h>

#include <deque>
#include <nlohmann/json.hpp>

#include "machine/process.h"
#include "support/files.h"
#include "variants/registry.h"

namespace tb {
namespace {

// Keeps the first failure. Returns whether all is still well.
bool record(Proof& proof, Failure failure, const std::string& reason) {
  if (failure != Failure::kNone && proof.failure == Failure::kNone) {
    proof.failure = failure;
    proof.reason = reason;
  }
  return proof.failure == Failure::kNone;
}

// A child that writes one line before each step, and the finished proof as JSON.
class RunningProof {
 public:
  RunningProof(Proof blank, const Checks& checks) : proof_(std::move(blank)) {
    if (!checks) return;
    child_.emplace(Child::fork([&](int output) {
      const Announce send = [&](const std::string& line) {
        write_all(output, line + "\n", "a proof's progress");
      };
      checks(proof_, send);
      send(to_json(proof_).dump());
    }));
  }

  Proof finish(uint64_t seed, double silent_seconds) {
    if (!child_) return proof_;
    std::string last_line = "its start";
    while (auto line = child_->read_line(silent_seconds)) last_line = std::move(*line);
    const Exit exit = child_->wait();
    if (last_line.starts_with('{')) {
      proof_ = proof_from_json(Json::parse(last_line));
    } else {
      record(proof_, failure_of(exit), fmt::format("{} on {}", exit.describe(), last_line));
    }
    const bool passed = proof_.failure == Failure::kNone;
    proof_.status = passed ? ProofStatus::kPass : ProofStatus::kFail;
    if (!passed) proof_.reason += fmt::format(" (replay with verify --seed {})", seed);
    return proof_;
  }

 private:
  Proof proof_;
  std::optional<Child> child_;
};

void check_quantizer_of(Proof& proof, const Announce& announce, const tb_quantizer& quantizer,
                        uint64_t seed) {
  const std::string subject = fmt::format("the {} quantizer", quantizer.format);
  announce(subject);
  const std::string problem = check_quantizer(quantizer, seed);
  if (!problem.empty()) record(proof, Failure::kWrongQuantizer, subject + " on " + problem);
}

RunningProof start_proof(const Variant& variant, uint64_t seed) {
  Proof blank{.id = variant.id, .emulated = variant.emulated, .reason = variant.unavailable};
  blank.trace.reason = variant.emulated ? "emulated" : "parity has not passed";
  if (!record(blank, variant.load_failure, variant.unavailable)) blank.status = ProofStatus::kFail;
  if (variant.kernel == nullptr) return {blank, nullptr};

  const tb_quantizer& quantizer = best_quantizer(*variant.activations);
  return {blank, [&](Proof& proof, const Announce& announce) {
            proof.parity = check_parity(*variant.kernel, seed, {.announce = announce});
            if (!record(proof, proof.parity.failure, proof.parity.reason)) return;
            if (variant.emulated) return;
            announce("the trace");
            proof.trace = trace_kernel(*variant.kernel, *variant.tier);
            if (!record(proof, proof.trace.failure, proof.trace.reason)) return;
            check_quantizer_of(proof, announce, quantizer, seed);
          }};
}

}  // namespace

std::vector<Proof> prove_all(const std::vector<Variant>& variants, uint64_t seed,
                             const ProofOptions& options) {
  std::vector<Proof> proofs;
  std::deque<RunningProof> running;
  for (auto next = variants.begin(); proofs.size() < variants.size();) {
    while (next != variants.end() && std::ssize(running) < std::max(options.jobs, 1)) {
      running.push_back(start_proof(*next++, seed));
    }
    proofs.push_back(running.front().finish(seed, options.silent_seconds));
    running.pop_front();
    if (options.on_done) options.on_done(proofs.back());
  }
  return proofs;
}

Proof prove_with(Proof blank, const Checks& checks, uint64_t seed) {
  return RunningProof(std::move(blank), checks).finish(seed, ProofOptions{}.silent_seconds);
}

std::vector<Proof> prove_quantizers(const tb_module& module, uint64_t seed) {
  std::vector<Proof> proofs;
  for (const tb_quantizer* quantizer : std::span(module.quantizers, module.quantizer_count)) {
    const Checks checks = [&](Proof& proof, const Announce& announce) {
      check_quantizer_of(proof, announce, *quantizer, seed);
    };
    proofs.push_back(
        prove_with({.id = fmt::format("{}@{}", quantizer->format, module.tier)}, checks, seed));
  }
  return proofs;
}

}  // namespace tb
