#include "judge/counter_results.h"

#include <algorithm>
#include <set>

#include "judge/evidence.h"
#include "measure/statistics.h"

namespace tb {
namespace {

std::optional<double> count_of(const ArmResult& result, const char* event) {
  const auto found = result.counters.find(event);
  if (found == result.counters.end() || found->second <= 0) return {};
  return found->second;
}

// Cycles over the time that the threads were on a CPU, in the passes that counted all of it.
std::optional<double> counted_ghz(std::span<const ArmSamples* const> samples) {
  std::vector<double> rates;
  for (const ArmSamples* pass : samples) {
    if (!pass->counters.contains("cycles") || !pass->counter_times.contains("cycles")) continue;
    const auto [enabled, running] = pass->counter_times.at("cycles");
    if (running > 0 && running == enabled) rates.push_back(pass->counters.at("cycles") / running);
  }
  return rates.empty() ? std::nullopt : std::optional(median(std::move(rates)));
}

// A trace is one small call of the matrix routine, so it speaks only for the `kernel` level.
void add_traced_instructions(ArmResult& result, const Run& run, const std::string& arm,
                             const Workload& workload) {
  Derived& derived = result.derived;
  const bool other_code =
      result.path || workload.op() != nullptr || run.arms.at(arm).id.slower_percent > 0;
  if (derived.instructions_from || workload.level() != Level::kKernel || other_code) return;
  const int tile_tokens = run.arms.at(arm).tile_tokens;
  if (workload.tokens > 1 && workload.tokens < tile_tokens) return;  // neither path was traced
  const Trace& trace = proof_of(run, arm).trace;
  const TracedPath& path = workload.tokens == 1 ? trace.one_token : trace.tile;
  const double instructions = path.instructions_per_32_weights;
  // In shorter rows the set-up and the final sum weigh more than the trace saw.
  if (instructions <= 0 || workload.kernel().k < path.k) return;
  derived.instructions_per_32_weights = instructions;
  derived.instructions_from = CountSource::kTrace;
  // A longer call spreads its overhead further. That would inflate the IPC.
  const bool like_the_trace =
      workload.kernel().k == path.k &&
      (workload.tokens == 1 || tile_tokens == 1 || workload.tokens == tile_tokens);
  if (like_the_trace && derived.cycles_per_32_weights)
    derived.ipc = instructions / *derived.cycles_per_32_weights;
}

// Nothing if some pass has a count.
const char* why_missing(const std::string& event, std::span<const ArmSamples* const> samples) {
  bool opened = false;
  double enabled = 0;
  double running = 0;
  for (const ArmSamples* pass : samples) {
    if (pass->counters.contains(event)) return nullptr;
    const auto times = pass->counter_times.find(event);
    if (times == pass->counter_times.end()) continue;
    opened = true;
    enabled += times->second[0];
    running += times->second[1];
  }
  if (event == kEnergyEvent) return "RAPL did not advance in an arm's samples; run on bare metal";
  if (!opened) return "it did not open on an arm's own threads; pin them to one core class";
  if (enabled == 0)
    return "some cell had too few samples to reach it; take a larger budget, or name fewer events";
  return running < enabled ? kSharedCounter : kDeadCounter;
}

// The events that the machine offers and the cell's scenario names.
std::vector<std::string> events_expected(const Run& run, const Cell& cell) {
  std::vector<std::string> events = run.scenario(cell.scenario).events;
  for (const auto& [event, state] : run.machine.counters) {
    if (event != kEnergyEvent || cell.workload.level() == Level::kModel) events.push_back(event);
  }
  return events;
}

std::vector<Uncounted> uncounted_events(const Run& run) {
  std::vector<Uncounted> by_reason;
  std::set<std::string> explained;  // an event keeps its first reason
  const auto add = [&](const std::string& event, const std::string& reason) {
    if (!explained.insert(event).second) return;
    auto same = std::ranges::find(by_reason, reason, &Uncounted::reason);
    if (same == by_reason.end()) same = by_reason.insert(same, Uncounted{.reason = reason});
    same->events.push_back(event);
  };
  for (const auto& [event, state] : run.machine.counters) {
    if (!state.available) add(event, state.reason);
  }
  for (const RoofSamples& pass : run.records.roofs) {
    for (const auto& [event, reason] : pass.uncounted) add(event, reason);
  }
  const Evidence evidence(run);
  for (int index = 0; index < std::ssize(run.plan.cells); ++index) {
    const Cell& cell = run.plan.cells[index];
    for (int arm = 0; arm < std::ssize(cell.arms); ++arm) {
      const std::vector<const ArmSamples*> samples = evidence.samples(index, arm);
      if (samples.empty()) continue;
      for (const std::string& event : events_expected(run, cell)) {
        if (const char* reason = why_missing(event, samples)) add(event, reason);
      }
    }
  }
  return by_reason;
}

std::vector<LikwidResult> likwid_results(const Run& run) {
  std::vector<LikwidResult> results;
  for (const LikwidRecord& record : run.records.likwid) {
    LikwidResult& result = results.emplace_back();
    result.record = record;
    if (record.cell < 0) continue;
    result.id = run.plan.cells[record.cell].arms[record.arm].id;
    result.workload = run.plan.cells[record.cell].workload;
  }
  return results;
}

}  // namespace

Derived derive_figures(const ArmResult& result, std::span<const ArmSamples* const> samples,
                       const Workload& workload, double calibrated_ghz) {
  Derived derived;
  if (workload.op() != nullptr) return derived;  // it has no weights to count by
  const double blocks = result.gmac_s * result.ns / 32;
  std::optional<double> cycles = count_of(result, "cycles");
  if (cycles) {
    derived.cycles_from = CountSource::kPmu;
    derived.clock_ghz = counted_ghz(samples);
  } else if (calibrated_ghz > 0) {
    derived.cycles_from = CountSource::kClock;
    derived.clock_ghz = calibrated_ghz;
    cycles = result.ns * calibrated_ghz * workload.threads;
  }
  if (cycles) {
    derived.cycles_per_32_weights = *cycles / blocks;
    derived.bytes_per_cycle = result.gb_s * result.ns / *cycles;
  }
  if (const std::optional<double> instructions = count_of(result, "instructions")) {
    derived.instructions_from = CountSource::kPmu;
    derived.instructions_per_32_weights = *instructions / blocks;
    if (cycles) derived.ipc = *instructions / *cycles;
  }
  const std::optional<double> joules = count_of(result, kEnergyEvent);
  if (joules && workload.level() == Level::kModel)
    derived.joules_per_token = *joules / static_cast<double>(workload.tokens_per_call());
  return derived;
}

std::map<std::string, double> disturbed_shares(std::span<const ArmSamples* const> samples) {
  std::map<std::string, double> shares;
  double rounds = 0;
  for (const ArmSamples* pass : samples) {
    rounds += static_cast<double>(pass->ns.size());
    for (const auto& [cause, hit] : pass->disturbed) {
      if (!hit.empty()) shares[cause] += static_cast<double>(hit.size());
    }
  }
  for (auto& [cause, share] : shares) share /= rounds;
  return shares;
}

void add_counter_results(Verdicts& verdicts, const Run& run) {
  for (std::vector<CellVerdict>* cells : {&verdicts.cells, &verdicts.controls}) {
    for (CellVerdict& cell : *cells) {
      if (!cell.baseline_result || !cell.candidate_result) continue;
      add_traced_instructions(*cell.baseline_result, run, cell.baseline, cell.workload);
      add_traced_instructions(*cell.candidate_result, run, cell.candidate, cell.workload);
    }
  }
  verdicts.uncounted = uncounted_events(run);
  verdicts.likwid = likwid_results(run);
}

}  // namespace tb
