#include "plan/rehearsal.h"

#include <fmt/format.h>

#include <algorithm>

#include "arms/arms.h"
#include "levels/trial.h"
#include "machine/process.h"

namespace tb {
namespace {

constexpr double kRehearsalTimeLimit = 30;
constexpr char kFaultMark = '!';
constexpr double kGuessedMacsPerSecond = 12e9;

double rehearsed_speed(const ArmChoice& choice, const Workload& workload) {
  Arena arena;
  CellResources resources(binding_of({}), arena);
  const auto arm = make_arm(choice, resources);
  const auto trial = make_trial(workload, {}, resources);
  const auto arm_trial = trial->enter(*arm);
  Meter meter({}, arm->thread_ids());
  double seconds = 1;
  for (int i = 0; i < 5; ++i) seconds = std::min(seconds, arm_trial->time(i, 1, meter));
  return arm_trial->work().macs / seconds;
}

}  // namespace

Rehearsal rehearse(const ArmChoice& arm) {
  Rehearsal result;
  for (const Phase phase : all_values<Phase>()) {
    if (!arm.format->can_be_judged()) {  // a whole build
      result.speed[phase] = kGuessedMacsPerSecond;
      continue;
    }
    const Workload workload = arm.kind->rehearsal(*arm.format, phase);
    Child child = Child::watch("time " + arm.id(), [&](const Child::Send& send) {
      try {
        send(fmt::format("{}", rehearsed_speed(arm, workload)));
      } catch (const ArmFault& fault) {
        send(kFaultMark + std::string(fault.what()));
      }
    });
    const std::optional<std::string> line = child.read_line(kRehearsalTimeLimit);
    if (line && !line->starts_with(kFaultMark)) {
      result.speed[phase] = std::stod(*line);
      continue;
    }
    const Exit exit = child.wait();
    result.failure = line ? Failure::kStrayWrite : failure_of(exit);
    result.reason = fmt::format("{} on synthetic weights, {}",
                                line ? line->substr(1) : exit.describe(), label(workload));
    break;
  }
  return result;
}

}  // namespace tb
