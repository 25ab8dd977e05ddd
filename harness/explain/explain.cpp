#include "explain/explain.h"

#include <fmt/format.h>

#include "arms/arms.h"
#include "explain/differences.h"
#include "explain/listing.h"
#include "explain/loops.h"
#include "explain/sampling.h"
#include "judge/roofline.h"
#include "levels/kernel_level.h"
#include "levels/regimes.h"
#include "machine/cpu.h"
#include "machine/process.h"
#include "measure/statistics.h"
#include "model/arm_fault.h"
#include "records/run_json.h"

namespace tb {
namespace {

constexpr int kTimedRounds = 20;
constexpr double kRoundSeconds = 0.002;
constexpr double kSampledSeconds = 0.15;
// A step takes microseconds. A call with more than the first gets fewer rows, and then shorter
// ones.
constexpr int64_t kWantedSteps = 100'000;
constexpr size_t kMostSteps = 1'000'000;
constexpr int64_t kShortestTracedRow = 256;
constexpr double kHungAfterSeconds = 60;

// The marks of the child's lines.
constexpr char kArmMark = 'a';
constexpr char kFaultMark = '!';

bool has_timings() { return host_cpu().architecture == "x86_64"; }

int64_t macs_of(const Workload& workload) {
  return workload.kernel().k * workload.kernel().rows * workload.tokens;
}

double seconds_for(KernelCalls& calls, int round, int64_t count) {
  calls.set_up(round, count);
  const Stopwatch stopwatch;
  for (int64_t call = 0; call < count; ++call) calls.call();
  return stopwatch.seconds() / static_cast<double>(count);
}

// One arm on its way through `explain_call`.
class TracedArm {
 public:
  TracedArm(const ArmChoice& choice, MatrixRing& ring, CellResources& resources)
      : choice_(choice),
        ring_(ring),
        resources_(resources),
        arm_(make_arm(choice, resources)),
        calls_(*arm_, ring),
        call_seconds_(seconds_for(calls_, 0, 3)) {
    calls_.check();
  }

  void time(int round) {
    seconds_.push_back(seconds_for(calls_, round, calls_in(kRoundSeconds)));
    if (round == kTimedRounds) calls_.check();
  }

  // Also asks for each timing that `examine` needs, so that it can be measured again meanwhile.
  void trace(InstructionTimings& timings) {
    record_traced_call();
    code_ = code_of(steps_);
    if (has_timings()) mark_waste(steps_, code_);
    tally_with(timings);
  }

  Tally examine(InstructionTimings& timings, const Roofs& roofs) {
    add_samples(code_);
    Tally tally = tally_with(timings);
    tally.arm.id = choice_.id();
    tally.arm.loops = hot_loops(steps_, code_, scale_);
    tally.arm.gmac_s = calls_.work().macs / median(seconds_) / 1e9;
    tally.arm.cycles_per_32_weights = 32 * timings.ghz() / tally.arm.gmac_s;
    add_roofs(tally.arm, roofs);
    return tally;
  }

 private:
  Tally tally_with(InstructionTimings& timings) {
    if (!has_timings()) return tally_of(code_, {}, scale_, nullptr);
    return tally_of(code_, find_longest_chain(steps_, code_, timings), scale_, &timings);
  }

  [[nodiscard]] int64_t calls_in(double seconds) const {
    return std::max<int64_t>(std::lround(seconds / call_seconds_), 1);
  }

  std::vector<ExecutedStep> steps_of(const Workload& workload) {
    MatrixRing ring(workload, {}, resources_.arena);
    KernelCalls calls(*arm_, ring);
    calls.set_up(0, 1);
    return record_steps([&] { calls.call(); }, kMostSteps);
  }

  // Its shape depends on counts alone, so that two copies of a kernel get the same.
  void record_traced_call() {
    const auto [k, rows] = ring_.workload.kernel();
    const int64_t granule =
        std::min<int64_t>(choice_.variant ? choice_.variant->kernel->row_granule : 8, rows);
    Workload smallest = ring_.workload;
    smallest.shape = KernelShape{k % kShortestTracedRow == 0 ? kShortestTracedRow : k, granule};
    steps_ = steps_of(smallest);
    const int64_t macs = macs_of(smallest) * kWantedSteps / std::ssize(steps_);
    const int64_t fitting = macs / (k * smallest.tokens) / granule * granule;
    const int64_t piece = smallest.kernel().k;
    const int64_t pieces = std::max<int64_t>(macs / macs_of(smallest), 1);
    Workload traced = smallest;
    traced.shape = KernelShape{std::min(pieces * piece, k), std::clamp(fitting, granule, rows)};
    if (macs_of(traced) > macs_of(smallest)) steps_ = steps_of(traced);
    scale_ = 32.0 / static_cast<double>(macs_of(traced));
  }

  // Without the harness's own instructions around the call.
  static ExecutedCode code_of(std::span<const ExecutedStep> steps) {
    const Code harness = code_around(reinterpret_cast<const void*>(&has_timings));
    const auto is_ours = [&](const ExecutedStep& step) {
      return step.address - reinterpret_cast<uintptr_t>(harness.data()) < harness.size();
    };
    ExecutedCode code;
    // The first steps return from the C library's `raise`.
    for (const ExecutedStep& step : std::span(std::ranges::find_if(steps, is_ours), steps.end())) {
      if (is_ours(step)) continue;
      const auto [executed, is_new] = code.try_emplace(step.address);
      if (is_new && has_timings()) executed->second.operation = Operation86(step.address);
      ++executed->second.count;
    }
    if (code.empty()) throw std::runtime_error("this system ignores single-stepping");
    add_listing(code);
    return code;
  }

  // An interrupt is taken after the instruction that was waited for.
  void add_samples(ExecutedCode& code) {
    const int64_t count = calls_in(kSampledSeconds);
    calls_.set_up(0, count);
    const auto work = [&] {
      for (int64_t call = 0; call < count; ++call) calls_.call();
    };
    for (const uintptr_t address : sample_addresses(work)) {
      auto found = code.find(address);
      if (found == code.end()) continue;
      if (found != code.begin() && std::prev(found)->second.count == found->second.count) --found;
      ++found->second.samples;
    }
  }

  void add_roofs(ExplainedArm& arm, const Roofs& roofs) const {
    if (const ComputeRoof* roof = compute_roof(roofs, choice_.info))
      arm.roofs.push_back({roof->tier + "/" + roof->sequence, arm.gmac_s / roof->gmac_s});
    const double gb_s = arm.gmac_s * calls_.work().bytes / calls_.work().macs;
    for (const BandwidthRoof& roof : roofs.bandwidth) {
      if (roof.team.threads == 1) arm.roofs.push_back({name_of(roof.regime), gb_s / roof.gb_s});
    }
  }

  const ArmChoice& choice_;
  MatrixRing& ring_;
  CellResources& resources_;
  std::unique_ptr<Arm> arm_;
  KernelCalls calls_;
  double call_seconds_;
  std::vector<double> seconds_;
  std::vector<ExecutedStep> steps_;
  ExecutedCode code_;
  double scale_ = 0;  // from a count in the steps to one per 32 weights
};

// announce(i) comes before anything is asked of the i-th arm.
ExplainedCall explain_here(std::span<const ArmChoice> arms, const Workload& workload,
                           const Roofs& roofs, const std::function<void(size_t)>& announce) {
  Arena arena;
  CellResources resources(binding_of({}), arena);
  MatrixRing ring(workload, {}, arena);
  InstructionTimings timings;
  std::vector<std::unique_ptr<TracedArm>> traced(arms.size());
  for (size_t i = 0; i < arms.size(); ++i) {
    announce(i);
    traced[i] = std::make_unique<TracedArm>(arms[i], ring, resources);
    traced[i]->trace(timings);
  }
  // In turn, so that the arms and their bounds meet the same machine.
  for (int round = 0; round <= kTimedRounds; ++round) {
    timings.measure_again();
    for (size_t i = 0; i < arms.size(); ++i) {
      announce(i);
      traced[i]->time(round);
    }
  }
  ExplainedCall call{workload.tokens, workload.kernel().k, workload.kernel().rows};
  std::vector<Tally> tallies;
  for (size_t i = 0; i < arms.size(); ++i) {
    announce(i);
    call.arms.push_back(tallies.emplace_back(traced[i]->examine(timings, roofs)).arm);
  }
  if (arms.size() == 2) call.differences = differences_between(tallies[0], tallies[1]);
  return call;
}

}  // namespace

Workload workload_to_explain(std::span<const ArmChoice> arms, int64_t k, int64_t tokens) {
  const Format& format = *arms.front().format;
  int64_t granule = 1;
  for (const ArmChoice& arm : arms)
    granule = std::max<int64_t>(granule, arm.variant ? arm.variant->kernel->row_granule : 1);
  const int64_t rows = kernel_rows(format, k, Regime::kL2, host_topology().caches);
  return {.phase = tokens == 1 ? Phase::kDecode : Phase::kPrefill,
          .format = std::string(format.name),
          .regime = Regime::kL2,
          .tokens = tokens,
          .shape = KernelShape{k, std::max(rows / granule, int64_t{1}) * granule}};
}

ExplainedCall explain_call(std::span<const ArmChoice> arms, const Workload& workload,
                           const Roofs& roofs) {
  Child child = Child::watch("explain " + arms.back().id(), [&](const Child::Send& send) {
    try {
      const auto announce = [&](size_t arm) { send(kArmMark + std::to_string(arm)); };
      send(Json(explain_here(arms, workload, roofs, announce)).dump());
    } catch (const ArmFault& fault) {
      send(kFaultMark + std::string(fault.what()));
    }
  });
  const ArmChoice* running = &arms.front();
  while (const std::optional<std::string> line = child.read_line(kHungAfterSeconds)) {
    if (line->front() == kFaultMark)
      throw std::runtime_error(running->id() + " " + line->substr(1));
    if (line->front() != kArmMark) return ParsedJson::parse(*line).get<ExplainedCall>();
    running = &arms[std::stoul(line->substr(1))];
  }
  throw std::runtime_error(running->id() + " " + child.wait().describe());
}

}  // namespace tb
