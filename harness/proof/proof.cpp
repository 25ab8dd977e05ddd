#include "proof/proof.h"

#include <fmt/format.h>

#include <deque>
#include <map>

#include "machine/process.h"
#include "machine/resource_limits.h"
#include "proof/concurrency.h"
#include "proof/proof_cache.h"
#include "records/run_json.h"
#include "support/files.h"
#include "support/hash.h"
#include "variants/registry.h"

namespace tb {
namespace {

// Each line from a proof's child begins with one of these.
constexpr char kStepMark = '-';      // then the step that comes next
constexpr char kSteppingMark = '~';  // then the proof so far, which stands if the trace fails
constexpr char kFinishedMark = '=';  // then the proof

void run_checks(Proof proof, const Checks& checks, const Child::Send& send) {
  // JSON holds only UTF-8, which a file's name in the id or a kernel's text need not be.
  const auto so_far = [&] {
    return Json(proof).dump(-1, ' ', false, Json::error_handler_t::replace);
  };
  try {
    checks(proof, [&](const std::string& step) {
      send(step == kStepping ? kSteppingMark + so_far() : kStepMark + step);
    });
  } catch (const ProofFailure& failure) {
    if (failure.out_of_memory && address_space_left()) throw std::bad_alloc();
    proof.failure = failure.kind;
    proof.reason = failure.what();
  }
  send(kFinishedMark + so_far());
}

class RunningProof {
 public:
  // Without checks, `blank` is the result.
  RunningProof(Proof blank, const Checks& checks) : blank_(std::move(blank)) {
    if (!checks) return;
    child_.emplace(Child::watch(
        "prove " + blank_.id, [&](const Child::Send& send) { run_checks(blank_, checks, send); }));
  }

  Proof finish(uint64_t seed, double silent_seconds) {
    if (!child_) return blank_;
    std::string last_line = kStepMark + std::string("its start");
    while (auto line = child_->read_line(silent_seconds)) last_line = std::move(*line);
    const Exit exit = child_->wait();
    Proof proof = blank_;
    if (last_line.starts_with(kStepMark)) {
      proof.failure = failure_of(exit);
      proof.reason = exit.describe() + " on " + last_line.substr(1);
    } else {
      ParsedJson::parse(last_line.substr(1)).get_to(proof);
      proof.id = blank_.id;
    }
    if (last_line.starts_with(kSteppingMark))
      proof.trace = {.reason = "the trace " + exit.describe()};
    const bool passed = proof.failure == Failure::kNone;
    proof.status = passed ? ProofStatus::kPass : ProofStatus::kFail;
    if (!passed) proof.reason += fmt::format(" (replay with verify --seed {})", seed);
    return proof;
  }

 private:
  Proof blank_;
  std::optional<Child> child_;
};

RunningProof start_proof(const Variant& variant, uint64_t seed) {
  Proof blank{.id = variant.id,
              .emulated = variant.emulated,
              .reason = variant.unavailable,
              .failure = variant.load_failure,
              .trace = {.reason = variant.emulated ? "emulated" : "the proof ended early"}};
  if (blank.failure != Failure::kNone) blank.status = ProofStatus::kFail;
  if (variant.kernel == nullptr) return {blank, nullptr};

  const tb_kernel& kernel = *variant.kernel;
  const tb_quantizer& quantizer = best_quantizer(*variant.activations);
  const Checks checks = [&](Proof& proof, const Announce& announce) {
    // First, so that a foreign instruction fails in the same way on a CPU that lacks it.
    const bool may_have_state = !variant.emulated && examine_code(variant, proof);
    check_parity(kernel, seed, proof.parity, {.announce = announce});
    check_on_threads(kernel, seed, may_have_state, announce);
    if (variant.emulated) return;
    check_quantizer(quantizer, seed, announce);
    // Last, because single-stepping may end the child.
    proof.trace = trace_kernel(kernel, *variant.tier, announce);
  };
  return {blank, checks};
}

CachedProof cached_proof_of(const Variant& variant) {
  const QuantizerPlace quantizer = place_of_best_quantizer(*variant.activations);
  return CachedProof(fmt::format(
      "{} {} {} {}", variant.id, variant.format->has_kernels() ? "" : variant.format->lender,
      hash_of(read_file(variant.module_path)),
      quantizer.tier != nullptr ? hash_of(read_file(quantizer.module)) : ""));
}

template <class Task, class Start>
std::vector<Proof> prove_side_by_side(const std::vector<Task>& tasks, const Start& start,
                                      uint64_t seed, const ProofOptions& options) {
  std::vector<Proof> proofs;
  std::deque<RunningProof> running;
  for (auto next = tasks.begin(); proofs.size() < tasks.size();) {
    while (next != tasks.end() && std::ssize(running) < std::max(options.jobs, 1))
      running.push_back(start(*next++));
    proofs.push_back(running.front().finish(seed, options.silent_seconds));
    running.pop_front();
    if (options.on_done) options.on_done(proofs.back());
  }
  return proofs;
}

}  // namespace

std::vector<Proof> prove_all(const std::vector<Variant>& variants, uint64_t seed,
                             const ProofOptions& options) {
  std::map<std::string, CachedProof> fresh;  // by the proof's id
  const auto start = [&](const Variant& variant) -> RunningProof {
    if (variant.kernel != nullptr && !variant.module_path.empty()) {
      const CachedProof cached = cached_proof_of(variant);
      if (const auto known = options.reuse ? cached.load() : std::nullopt) return {*known, nullptr};
      fresh.emplace(variant.id, cached);
    }
    if (options.on_start) options.on_start(variant.id);
    return start_proof(variant, seed);
  };
  std::vector<Proof> proofs = prove_side_by_side(variants, start, seed, options);
  for (const Proof& proof : proofs) {
    if (fresh.contains(proof.id) && (options.reuse || proof.status == ProofStatus::kFail))
      fresh.at(proof.id).store(proof);
  }
  return proofs;
}

std::vector<Proof> prove_each(const std::vector<std::pair<Proof, Checks>>& tasks, uint64_t seed,
                              const ProofOptions& options) {
  const auto start = [](const auto& task) { return RunningProof(task.first, task.second); };
  return prove_side_by_side(tasks, start, seed, options);
}

Proof prove_with(Proof blank, const Checks& checks, uint64_t seed, const ProofOptions& options) {
  return RunningProof(std::move(blank), checks).finish(seed, options.silent_seconds);
}

std::vector<Proof> prove_quantizers(const tb_module& module, uint64_t seed) {
  std::vector<Proof> proofs;
  for (const tb_quantizer* quantizer : std::span(module.quantizers, module.quantizer_count)) {
    const Checks checks = [&](Proof&, const Announce& announce) {
      check_quantizer(*quantizer, seed, announce);
    };
    proofs.push_back(
        prove_with({.id = fmt::format("{}@{}", quantizer->format, module.tier)}, checks, seed));
  }
  return proofs;
}

}  // namespace tb
