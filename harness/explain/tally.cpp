#include "explain/tally.h"

#include <algorithm>

namespace tb {
namespace {

void add(Amount& amount, const Executed& executed, double count, double cycles) {
  amount.count += count;
  amount.cycles += count * cycles;
  amount.mnemonics[executed.mnemonic] += count;
}

// Instructions of one class are taken to share their ports, and all vector arithmetic the ports of
// the simplest.
void add_bounds(Tally& tally, const Executed& executed, double scale, InstructionTimings& timings) {
  using enum InstructionClass;
  std::map<std::string, double>& bounds = tally.arm.bounds;
  const Operation86& operation = executed.operation;
  const double count = static_cast<double>(executed.count) * scale;
  bounds["issue"] += count * timings.issue();
  if (operation.stores) bounds["store"] += count * timings.store(operation.bytes);
  if (operation.loads) {
    // Even a small load into a vector register takes a vector's port.
    const int bytes = operation.has_vector ? std::max(operation.bytes, 16) : operation.bytes;
    const double extra =
        static_cast<double>(executed.split_loads) * scale *
        std::max(timings.split_load(bytes) - timings.load(bytes), timings.load(bytes));
    tally.split_cycles += extra;
    bounds["load"] += count * timings.load(bytes) + extra;
  }
  if (executed.kind == kLoad || executed.kind == kStore) return;
  if (executed.kind != kVector)
    bounds[name_of(executed.kind)] += count * timings.throughput(executed);
  if (executed.kind != kScalar)
    bounds["vector"] +=
        count * timings.vector(std::max(operation.decoded.avx.vector_length / 8, 16));
}

void add_chain(Tally& tally, const ExecutedCode& code, ChainCycles chain, double scale) {
  std::map<std::string, double>& bounds = tally.arm.bounds;
  for (const auto& [name, cycles] : bounds) tally.port_cycles = std::max(tally.port_cycles, cycles);
  tally.chain = {chain.all * scale, chain.in_registers * scale};
  bounds["chain"] = tally.chain.all;
  tally.arm.limit =
      std::ranges::max_element(bounds, {}, [](const auto& each) { return each.second; })->first;

  const Executed& longest = std::ranges::max_element(code, {}, [](const auto& each) {
                              return each.second.chain_cycles;
                            })->second;
  tally.chain_mnemonic = longest.mnemonic;
  tally.chain_is_scalar =
      longest.kind == InstructionClass::kScalar || longest.mnemonic.ends_with("ss");
}

}  // namespace

Tally tally_of(const ExecutedCode& code, ChainCycles chain, double scale,
               InstructionTimings* timings) {
  Tally tally;
  ExplainedArm& arm = tally.arm;
  for (const InstructionClass kind : all_values<InstructionClass>()) arm.classes[name_of(kind)] = 0;
  for (const auto& [address, executed] : code) {
    if (executed.mnemonic.starts_with("nop") || executed.text == "xchg ax,ax") continue;
    const double count = static_cast<double>(executed.count) * scale;
    const double cycles =
        timings != nullptr ? std::max(timings->throughput(executed), timings->issue()) : 1;
    add(tally.all, executed, count, cycles);
    add(executed.waste != Waste::kNone ? tally.waste[executed.waste] : tally.rest[executed.kind],
        executed, count, cycles);
    arm.classes[name_of(executed.kind)] += count;
    arm.split_loads_per_32_weights += static_cast<double>(executed.split_loads) * scale;
    tally.stalled_loads += static_cast<double>(executed.stalled_loads) * scale;
    if (timings != nullptr) add_bounds(tally, executed, scale, *timings);
  }
  arm.instructions_per_32_weights = tally.all.count;
  arm.spills_per_32_weights = tally.waste[Waste::kSpill].count;
  arm.reloads_per_32_weights = tally.waste[Waste::kReload].count;
  if (timings != nullptr) add_chain(tally, code, chain, scale);
  return tally;
}

}  // namespace tb
