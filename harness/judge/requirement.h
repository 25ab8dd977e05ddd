// The rule behind `--require`, which makes a run a gate. Whatever is in doubt fails.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "judge/verdicts.h"

namespace tb {

enum class Requirement : uint8_t {
  // No cell is wrong, or timed without an output check. Every headline cell ran and none is a
  // loss. In each phase, the deepest level at which the arms differ rules a loss out.
  kNoLoss,
  // The same, and each pair of arms that differ wins at that deepest level in at least one phase.
  kWin,
};
constexpr auto enum_names(Requirement /*unused*/) { return names("no-loss", "win"); }

// A sentence for each claim that fails; none if the run meets the requirement.
std::vector<std::string> shortfalls(Requirement requirement, const Run& run,
                                    const Verdicts& verdicts);

}  // namespace tb
