#include "proof/trace.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <cstring>

#include "proof/instruction.h"
#include "proof/parity_data.h"
#include "support/text.h"

namespace tb {
namespace {

// Long enough for a row's set-up and final sum to weigh what they do in a model.
constexpr int64_t kTracedLength = 4096;
// A step costs microseconds, so a wide tile gets shorter rows: about 100 000 steps.
constexpr int64_t kMostTracedMacs = 1 << 20;
constexpr int64_t kLeastTracedLength = 1024;
// The same data every time, so that fingerprints can be compared.
constexpr uint64_t kTraceSeed = 1;

struct Executed {
  Instruction instruction;
  int64_t count;
};

Instruction decode_host(Code code) {
  if (host_cpu().architecture == "x86_64") return decode_x86(code);
  uint32_t word = 0;
  std::memcpy(&word, code.data(), sizeof word);
  return decode_aarch64(word);
}

TracedPath summarize(const std::vector<Executed>& executed, const ParityCase& shape) {
  TracedPath path{.k = shape.k, .highest_isa = "base"};
  int64_t total = 0;
  uint64_t fingerprint = 0;
  for (const auto& [instruction, count] : executed) {
    if (instruction.identity.empty()) continue;
    total += count;
    fingerprint += count * derive_seed(0, instruction.identity);
    path.vector_bits = std::max(path.vector_bits, instruction.vector_bits);
    if (feature_rank(instruction.feature) > feature_rank(path.highest_isa)) {
      path.highest_isa = instruction.feature;
    }
  }
  const double per_32 = 32 * static_cast<double>(total) / static_cast<double>(shape.macs());
  path.instructions_per_32_weights = std::round(100 * per_32) / 100;
  path.fingerprint = fmt::format("{:016x}", fingerprint);
  return path;
}

std::vector<Executed> decode_steps(Code code, const Steps& steps) {
  std::vector<Executed> executed;
  for (size_t at = 0; at < steps.counts.size(); ++at) {
    if (steps.counts[at] > 0) executed.push_back({decode_host(code.subspan(at)), steps.counts[at]});
  }
  return executed;
}

// The first call may set things up, and shows whether the call itself crashes or hangs.
Steps step_second_call(Code code, const Announce& announce, const std::function<void()>& call) {
  call();
  announce(kStepping);
  try {
    return step_through(code, call);
  } catch (const std::runtime_error& error) {
    return {.refusal = error.what()};
  }
}

std::string why_none_executed(const Steps& steps) {
  return steps.refusal.empty() ? "this system ignores single-stepping" : steps.refusal;
}

// `declared` is a mnemonic, perhaps with a width: "vpdpbusd:512".
bool is_declared_as(const Instruction& instruction, std::string_view declared) {
  return declared == instruction.mnemonic ||
         declared == fmt::format("{}:{}", instruction.mnemonic, instruction.vector_bits);
}

class Tracer {
 public:
  Tracer(const tb_kernel& kernel, const Tier& tier, const Announce& announce, Trace& trace)
      : kernel_(kernel),
        tier_(tier),
        announce_(announce),
        trace_(trace),
        code_(code_around(reinterpret_cast<const void*>(kernel.multiply))),
        source_(kernel, kTraceSeed),
        call_(kernel, kTraceSeed) {}

  void run() {
    const bool has_tile = kernel_.tile_tokens > 1;
    trace_.one_token = trace_multiply(1, !has_tile);
    if (!trace_.traced) return;
    trace_.tile = has_tile ? trace_multiply(kernel_.tile_tokens, true) : trace_.one_token;
    if (kernel_.prepare != nullptr) trace_prepare();
  }

 private:
  TracedPath trace_multiply(int64_t tokens, bool is_tile) {
    ParityCase shape{DataKind::kQuantized, kernel_.row_granule, kTracedLength, tokens};
    while (shape.macs() > kMostTracedMacs && shape.k > kLeastTracedLength) shape.k /= 2;
    load(shape);
    const std::vector<Executed> executed =
        step("multiply", [&] { kernel_.multiply(&call_.product()); });
    if (!trace_.traced) return {};

    const std::string where =
        tokens == 1 ? "with one token" : fmt::format("with {} tokens", tokens);
    require_declared(executed, kernel_.instructions, where);
    if (is_tile) require_declared(executed, kernel_.tile_instructions, where);
    require_within_tier(executed, where);
    return summarize(executed, shape);
  }

  void trace_prepare() {
    const Bytes prepared =
        load({DataKind::kQuantized, 1, shortest_row(kernel_), kernel_.token_granule});
    GuardedBuffer writable;
    void* aligned = writable.place(prepared.size(), 1, Position::kAtStart).data();
    const tb_product& product = call_.product();
    require_within_tier(
        step("prepare",
             [&] { kernel_.prepare(product.tokens, product.k, 0, product.tokens.count, aligned); }),
        "in prepare");
  }

  Bytes load(const ParityCase& shape) {
    announce_(shape.describe());
    call_.load(source_.make(shape));
    return call_.prepare();
  }

  std::vector<Executed> step(const char* routine, const std::function<void()>& call) {
    const Steps steps = step_second_call(code_, announce_, [&] { call_kernel(routine, call); });
    std::vector<Executed> executed = decode_steps(code_, steps);
    trace_.traced = !executed.empty();
    if (!trace_.traced && trace_.failure == Failure::kNone)
      trace_.reason = why_none_executed(steps);
    return executed;
  }

  void require_declared(const std::vector<Executed>& executed, const char* list,
                        const std::string& where) {
    for (const std::string& declared : split(list != nullptr ? list : "", " ")) {
      const auto fits = [&](const Executed& entry) {
        return is_declared_as(entry.instruction, declared);
      };
      if (std::ranges::none_of(executed, fits)) {
        fail(Failure::kMissingInstruction,
             fmt::format("declares {}, but never executes it {}", declared, where));
      }
    }
  }

  void require_within_tier(const std::vector<Executed>& executed, const std::string& where) {
    for (const auto& [instruction, count] : executed) {
      if (implies_feature(tier_.features, instruction.feature)) continue;
      fail(Failure::kForeignInstruction,
           fmt::format("executes {} {}, which needs {}, a feature outside the tier {}",
                       instruction.mnemonic.empty() ? "an instruction" : instruction.mnemonic,
                       where, instruction.feature, tier_.name));
    }
  }

  void fail(Failure failure, const std::string& reason) {
    if (trace_.failure != Failure::kNone) return;
    trace_.failure = failure;
    trace_.reason = reason;
  }

  const tb_kernel& kernel_;
  const Tier& tier_;
  const Announce& announce_;
  Trace& trace_;
  Code code_;
  OperandSource source_;
  GuardedCall call_;
};

}  // namespace

void trace_kernel(const tb_kernel& kernel, const Tier& tier, const Announce& announce,
                  Trace& trace) {
  Tracer(kernel, tier, announce, trace).run();
}

TracedCall trace_call(Code code, const ParityCase& shape, const Announce& announce,
                      const std::function<void()>& call) {
  const Steps steps = step_second_call(code, announce, call);
  const std::vector<Executed> executed = decode_steps(code, steps);
  if (executed.empty()) return {.refusal = why_none_executed(steps)};
  return {summarize(executed, shape)};
}

}  // namespace tb
