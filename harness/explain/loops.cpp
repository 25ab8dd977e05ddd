#include "explain/loops.h"

#include <algorithm>
#include <set>

namespace tb {
namespace {

constexpr double kLeastTimeShare = 0.05;
constexpr size_t kMostLoops = 4;
constexpr size_t kLongestListing = 400;
// An instruction is shown as part of the chain from this share of the chain's cycles on.
constexpr double kLeastChainShare = 0.1;

using Range = std::pair<uintptr_t, uintptr_t>;  // from a jump's target to the jump

std::set<Range> backward_jumps(std::span<const ExecutedStep> steps, const ExecutedCode& code) {
  std::set<Range> jumps;
  for (size_t i = 1; i < steps.size(); ++i) {
    const auto from = code.find(steps[i - 1].address);
    const auto to = code.find(steps[i].address);
    if (from != code.end() && to != code.end() && to->first < from->first &&
        to->second.function == from->second.function)
      jumps.emplace(to->first, from->first);
  }
  return jumps;
}

// The smallest around the address; an empty one if there is none.
Range innermost(const std::set<Range>& jumps, uintptr_t address) {
  Range found{};
  for (const Range& range : jumps) {
    const bool is_smaller =
        found.first == 0 || range.second - range.first < found.second - found.first;
    if (range.first <= address && address <= range.second && is_smaller) found = range;
  }
  return found;
}

std::string note_on(const Executed& executed, double chain_cycles) {
  std::string note = name_of(executed.waste);
  const auto add = [&](const char* more) {
    note += (note.empty() ? "" : ", ") + std::string(more);
  };
  if (executed.split_loads * 10 > executed.count) add("splits lines");
  if (executed.stalled_loads * 10 > executed.count) add("store forwarding fails");
  if (chain_cycles > 0 && executed.chain_cycles >= kLeastChainShare * chain_cycles) add("chain");
  return note;
}

}  // namespace

std::vector<HotLoop> hot_loops(std::span<const ExecutedStep> steps, const ExecutedCode& code,
                               double scale) {
  const std::set<Range> jumps = backward_jumps(steps, code);
  double samples = 0;
  double chain_cycles = 0;
  for (const auto& [address, executed] : code) {
    samples += static_cast<double>(executed.samples);
    chain_cycles += executed.chain_cycles;
  }
  // A function without a loop, which a loop calls, counts as one.
  std::map<std::pair<std::string, Range>, HotLoop> by_range;
  for (const auto& [address, executed] : code) {
    HotLoop& loop = by_range[{executed.function, innermost(jumps, address)}];
    const LoopInstruction line{executed.address_in_file,
                               executed.text,
                               executed.source,
                               note_on(executed, chain_cycles),
                               static_cast<double>(executed.count) * scale,
                               static_cast<double>(executed.samples) / std::max(samples, 1.0)};
    loop.function = executed.function;
    loop.count += line.count;
    loop.time_share += line.time_share;
    if (loop.instructions.size() < kLongestListing) loop.instructions.push_back(line);
  }
  std::vector<HotLoop> loops;
  for (auto& [range, loop] : by_range) {
    if (loop.time_share >= kLeastTimeShare) loops.push_back(std::move(loop));
  }
  std::ranges::sort(loops, std::greater(), &HotLoop::time_share);
  loops.resize(std::min(loops.size(), kMostLoops));
  return loops;
}

}  // namespace tb
