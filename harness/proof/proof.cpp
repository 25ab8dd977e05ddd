#include "proof/proof.h"

#include <fmt/core.h>

#include <deque>

#include "machine/process.h"
#include "proof/concurrency.h"
#include "proof/parity_call.h"
#include "records/run_json.h"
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

// Each line from a proof's child begins with one of these.
constexpr char kStepMark = '-';      // then the step that comes next
constexpr char kSteppingMark = '~';  // then the proof so far, which stands if the trace fails
constexpr char kFinishedMark = '=';  // then the proof

// JSON holds only UTF-8, which a file's name in the id or a kernel's text need not be.
std::string proof_line(char mark, Proof proof) {
  record(proof, proof.trace.failure, proof.trace.reason);
  return mark + Json(proof).dump(-1, ' ', false, Json::error_handler_t::replace);
}

void run_checks(Proof& proof, const Checks& checks, const Child::Send& send) {
  std::string last_step;
  try {
    checks(proof, [&](const std::string& step) {
      last_step = step;
      send(step == kStepping ? proof_line(kSteppingMark, proof) : kStepMark + step);
    });
  } catch (const KernelFault& fault) {
    record(proof, Failure::kCrash, fmt::format("{} on {}", fault.what(), last_step));
  }
  send(proof_line(kFinishedMark, proof));
}

class RunningProof {
 public:
  RunningProof(Proof blank, const Checks& checks) : proof_(std::move(blank)) {
    if (!checks) return;
    child_.emplace(Child::watch(
        "prove " + proof_.id, [&](const Child::Send& send) { run_checks(proof_, checks, send); }));
  }

  Proof finish(uint64_t seed, double silent_seconds) {
    if (!child_) return proof_;
    std::string last_line = kStepMark + std::string("its start");
    while (auto line = child_->read_line(silent_seconds)) last_line = std::move(*line);
    const Exit exit = child_->wait();
    const std::string content = last_line.substr(1);
    if (last_line.starts_with(kStepMark)) {
      record(proof_, failure_of(exit), fmt::format("{} on {}", exit.describe(), content));
    } else {
      std::string id = std::move(proof_.id);
      proof_ = ParsedJson::parse(content).get<Proof>();
      proof_.id = std::move(id);
    }
    if (last_line.starts_with(kSteppingMark))
      proof_.trace = {.reason = "the trace " + exit.describe()};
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

void check_variant(Proof& proof, const Announce& announce, const Variant& variant,
                   const tb_quantizer& quantizer, uint64_t seed) {
  const tb_kernel& kernel = *variant.kernel;
  // First, so that the failure is the same on a CPU that would crash on the instruction.
  const std::optional<KernelCode> code = variant.emulated ? std::nullopt : examine_code(variant);
  if (code) proof.code = code->fingerprints;
  if (code && !code->foreign_instruction.empty()) {
    record(proof, Failure::kForeignInstruction, code->foreign_instruction);
    return;
  }
  proof.parity = check_parity(kernel, seed, {.announce = announce});
  if (!record(proof, proof.parity.failure, proof.parity.reason)) return;
  const bool may_have_state = code ? code->has_state : !variant.emulated;
  const std::string race = find_race(kernel, seed, may_have_state, announce);
  if (!race.empty()) record(proof, Failure::kRace, race);
  if (!race.empty() || variant.emulated) return;
  check_quantizer_of(proof, announce, quantizer, seed);
  // Last, since nothing follows a trace that fails.
  if (proof.failure == Failure::kNone) trace_kernel(kernel, *variant.tier, announce, proof.trace);
}

RunningProof start_proof(const Variant& variant, uint64_t seed) {
  Proof blank{.id = variant.id, .emulated = variant.emulated, .reason = variant.unavailable};
  blank.trace.reason = variant.emulated ? "emulated" : "parity has not passed";
  if (!record(blank, variant.load_failure, variant.unavailable)) blank.status = ProofStatus::kFail;
  if (variant.kernel == nullptr) return {blank, nullptr};

  const tb_quantizer& quantizer = best_quantizer(*variant.activations);
  return {blank, [&](Proof& proof, const Announce& announce) {
            check_variant(proof, announce, variant, quantizer, seed);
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

Proof prove_with(Proof blank, const Checks& checks, uint64_t seed, const ProofOptions& options) {
  return RunningProof(std::move(blank), checks).finish(seed, options.silent_seconds);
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
