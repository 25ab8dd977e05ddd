#include "proof/trace.h"

#include <fmt/format.h>

#include <set>

#include "proof/kernel_code.h"
#include "proof/parity_data.h"
#include "support/hash.h"
#include "variants/foreign_code.h"

namespace tb {
namespace {

// Long enough that a row's set-up and final sum take the share that they take in a model.
constexpr int64_t kTracedLength = 4096;
// A step costs microseconds, so a wide tile gets shorter rows: about 100 000 steps.
constexpr int64_t kMostTracedMacs = 1 << 20;
constexpr int64_t kLeastTracedLength = 1024;
// The same data every time, so that fingerprints can be compared.
constexpr uint64_t kTraceSeed = 1;

TracedCall summarize(Code code, const StepCounts& counts, const ParityCase& shape) {
  const Decoder decode = host_cpu().architecture == "x86_64" ? decode_x86 : decode_aarch64;
  TracedCall traced{.path = {.k = shape.k, .highest_isa = "base"}};
  TracedPath& path = traced.path;
  std::map<std::string, int64_t> count_by_identity;
  double total = 0;
  uint64_t start = address_in_file(code.data());
  if (start == 0) start = reinterpret_cast<uintptr_t>(code.data());  // a JIT's code is in no file
  for (size_t at = 0; at < counts.size(); ++at) {
    if (counts[at] == 0) continue;
    KnownRegisters unknown{};
    const Instruction& next =
        traced.instructions.emplace_back(decode(code.subspan(at), start + at, unknown));
    if (next.identity.empty()) continue;
    total += counts[at];
    count_by_identity[next.identity] += counts[at];
    path.vector_bits = std::max(path.vector_bits, next.vector_bits);
    if (feature_rank(next.feature) > feature_rank(path.highest_isa))
      path.highest_isa = next.feature;
  }
  if (traced.instructions.empty()) return {.refusal = "this system ignores single-stepping"};
  const double per_32 = 32 * total / static_cast<double>(shape.macs());
  path.instructions_per_32_weights = std::round(100 * per_32) / 100;
  for (const auto& [identity, count] : count_by_identity)
    path.fingerprint = hash_of(fmt::format("{} {} {}", path.fingerprint, count, identity));
  return traced;
}

// Which operand an FMA overwrites is the compiler's choice.
std::string in_any_form(const std::string& mnemonic) {
  return replaced(replaced(mnemonic, "132", "231"), "213", "231");
}

// `list` has mnemonics between spaces, each perhaps with a width: "vpdpbusd:512".
void require_declared(const TracedCall& traced, const char* list, const std::string& where) {
  for (const std::string& declared : split(list != nullptr ? list : "", " ")) {
    const std::string wanted = in_any_form(declared);
    const auto fits = [&](const Instruction& executed) {
      const std::string mnemonic = in_any_form(executed.mnemonic);
      return wanted == mnemonic || wanted == fmt::format("{}:{}", mnemonic, executed.vector_bits);
    };
    if (std::ranges::none_of(traced.instructions, fits)) {
      throw ProofFailure(Failure::kMissingInstruction,
                         fmt::format("declares {}, but never executes it {}", declared, where));
    }
  }
}

// A JIT compiles a method at its first call, so this comes after one.
Code code_of(const tb_kernel& kernel) {
  const ForeignCode* foreign = foreign_code_of(kernel);
  if (foreign == nullptr) return code_around(reinterpret_cast<const void*>(kernel.multiply));
  const std::vector<JitMethod> methods = jit_methods(*foreign);
  if (methods.empty()) return code_around(foreign->library_code);
  const auto [first, last] = std::ranges::minmax(methods, {}, &JitMethod::address);
  // NOLINTNEXTLINE(performance-no-int-to-ptr): the JIT chose the address
  return {reinterpret_cast<const uint8_t*>(first.address),
          last.address + last.size - first.address};
}

void require_allowed(const TracedCall& traced, const tb_kernel& kernel, const std::string& subject,
                     Tier tier) {
  if (const ForeignCode* foreign = foreign_code_of(kernel)) {
    for (const JitMethod& method : jit_methods(*foreign)) {
      const auto is_in_it = [&](const Instruction& each) { return method.holds(each.address); };
      if (method.optimized || std::ranges::none_of(traced.instructions, is_in_it)) continue;
      throw ProofFailure(Failure::kUnoptimized,
                         fmt::format("{} {}, which the JIT did not optimize; remove its "
                                     "NoOptimization, or split it if it is huge",
                                     subject, method.name));
    }
    if (foreign->further_features == std::string_view("*")) return;
    std::ranges::copy(split(foreign->further_features, " "), std::back_inserter(tier.features));
  }
  require_tier(traced.instructions, subject, tier);
}

}  // namespace

Trace trace_kernel(const tb_kernel& kernel, const Tier& tier, const Announce& announce) {
  OperandSource source(kernel, kTraceSeed);
  GuardedCall call(kernel, kTraceSeed);
  const auto trace_routine = [&](const ParityCase& shape, void (GuardedCall::*routine)() const) {
    TracedCall traced;
    run_step(announce, shape.describe(), [&] {
      call.load(source.make(shape));
      if (foreign_code_of(kernel) != nullptr) (call.*routine)();
      traced = trace_call(code_of(kernel), shape, announce, [&] { (call.*routine)(); });
    });
    return traced;
  };

  std::vector<TracedPath> paths;
  for (const int tokens : std::set{1, kernel.tile_tokens}) {
    ParityCase shape{DataKind::kQuantized, kernel.row_granule, kTracedLength, tokens};
    while (shape.macs() > kMostTracedMacs && shape.k > kLeastTracedLength) shape.k /= 2;
    const TracedCall traced = trace_routine(shape, &GuardedCall::multiply_unchecked);
    if (!traced.refusal.empty()) return {.reason = traced.refusal};
    const std::string where =
        tokens == 1 ? "with one token" : fmt::format("with {} tokens", tokens);
    require_declared(traced, kernel.instructions, where);
    if (tokens == kernel.tile_tokens) require_declared(traced, kernel.tile_instructions, where);
    require_allowed(traced, kernel, where + ", multiply executes", tier);
    paths.push_back(traced.path);
  }
  if (kernel.prepare != nullptr) {
    const TracedCall traced = trace_routine(
        {DataKind::kQuantized, 1, KernelFormats(kernel).shortest_row(), kernel.token_granule},
        &GuardedCall::prepare_unchecked);
    if (!traced.refusal.empty()) return {.reason = traced.refusal};
    require_allowed(traced, kernel, "prepare executes", tier);
  }
  return {.traced = true, .one_token = paths.front(), .tile = paths.back()};
}

TracedCall trace_call(Code code, const ParityCase& shape, const Announce& announce,
                      const std::function<void()>& call) {
  // The first call may set things up, and shows whether the call itself crashes or hangs.
  call();
  announce(kStepping);
  try {
    return summarize(code, step_through(code, call), shape);
  } catch (const std::runtime_error& error) {
    return {.refusal = error.what()};
  }
}

}  // namespace tb
