// From a choice to an arm that can be timed.
#pragma once

#include <memory>

#include "arms/arm.h"
#include "arms/arm_choice.h"

namespace tb {

// A control runs a second copy of the code on separately packed weights. Throws if the arm cannot
// run here.
std::unique_ptr<Arm> make_arm(ArmChoice choice, Bench& bench, bool control = false);

}  // namespace tb
