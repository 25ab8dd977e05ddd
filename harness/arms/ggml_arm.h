// A ggml build behind the arm interface.
#pragma once

#include <memory>

#include "arms/arm.h"
#include "arms/arm_choice.h"

namespace tb {

// Arms of one build and `copy` share its loaded libraries and their threads.
std::unique_ptr<Arm> make_ggml_arm(const ArmChoice& choice, Bench& bench, int copy = 0);

}  // namespace tb
