// A few milliseconds of an arm in a child process, which tell the planner how fast it is.
#pragma once

#include <string>

#include "arms/kind.h"
#include "plan/costs.h"
#include "records/proof.h"

namespace tb {

struct Rehearsal {
  ArmSpeed speed;  // complete unless it failed
  Failure failure = Failure::kNone;
  std::string reason;  // with the input that shows it
};

Rehearsal rehearse(const ArmChoice& arm);

}  // namespace tb
