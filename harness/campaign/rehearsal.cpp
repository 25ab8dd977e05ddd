#include "campaign/rehearsal.h"

#include <fmt/core.h>

#include <algorithm>

#include "arms/make_arm.h"
#include "levels/trial.h"
#include "variants/watched_child.h"

namespace tb {
namespace {

constexpr double kRehearsalTimeLimit = 30;
constexpr char kFaultMark = '!';
constexpr double kGuessedMacsPerSecond = 12e9;

// A build's graphs are far faster than its vec_dot, by routes that need a larger batch.
Workload rehearsed_workload(const ArmChoice& arm, Phase phase) {
  const bool is_build = arm.ggml != nullptr;
  const int64_t batch = is_build ? 128 : 16;
  return {.level = is_build ? Level::kGemm : Level::kKernel,
          .phase = phase,
          .format = std::string(arm.variant.format->name),
          .regime = Regime::kL2,
          .tokens = phase == Phase::kDecode ? 1 : batch,
          .k = 2048,
          .rows = is_build ? 256 : 64};
}

double rehearsed_speed(const ArmChoice& choice, const Workload& workload) {
  Arena arena;
  Bench bench(cpus_for(1, Placement::kSpread), arena);
  const auto arm = make_arm(choice, bench);
  const auto trial = make_trial(workload, {}, bench);
  const auto contender = trial->enter(*arm);
  Meter meter({}, arm->thread_ids());
  double seconds = 1;
  for (int i = 0; i < 5; ++i) seconds = std::min(seconds, contender->time(i, 1, meter));
  return contender->work().macs / seconds;
}

// The arm's speed, or kFaultMark and what it did.
std::string rehearsal_line(const ArmChoice& choice, const Workload& workload) {
  try {
    return fmt::format("{}", rehearsed_speed(choice, workload));
  } catch (const ArmFault& fault) {
    return kFaultMark + std::string(fault.what());
  }
}

}  // namespace

Rehearsal rehearse(const ArmChoice& arm) {
  Rehearsal result;
  for (const Phase phase : all_values<Phase>()) {
    if (!arm.variant.format->has_kernels()) {  // a build's, of which we cannot make weights
      result.speed[phase] = kGuessedMacsPerSecond;
      continue;
    }
    const Workload workload = rehearsed_workload(arm, phase);
    WatchedChild child("time " + arm.id(), [&](const WatchedChild::Send& send) {
      send(rehearsal_line(arm, workload));
    });
    const std::optional<std::string> line = child.read_line(kRehearsalTimeLimit);
    if (line && !line->starts_with(kFaultMark)) {
      result.speed[phase] = std::stod(*line);
      continue;
    }
    const Exit exit = child.wait();
    result.failure = line ? Failure::kStrayWrite : failure_of(exit);
    result.reason = fmt::format("{} on synthetic weights, rows = {}, K = {}, tokens = {}",
                                line ? line->substr(1) : exit.describe(), workload.rows, workload.k,
                                workload.tokens);
    break;
  }
  return result;
}

}  // namespace tb
