// Our own variants behind the arm interface.
#pragma once

#include <memory>

#include "arms/arm.h"
#include "arms/arm_choice.h"

namespace tb {

// Arms with the same `copy` share weights where their layouts agree, unless they are `repacked`.
std::unique_ptr<Arm> make_variant_arm(ArmChoice choice, Bench& bench, int copy = 0);

}  // namespace tb
