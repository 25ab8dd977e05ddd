// Kernels that are wrong on purpose. They show that the proof can fail, on this machine and today.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "proof/proof.h"

namespace tb {

struct ControlResult {
  std::string name;
  Failure expected = Failure::kNone;
  // kPass: the proof failed, and for the expected reason. kNotRun: that needs a trace, and this
  // system allows none.
  ProofStatus status = ProofStatus::kFail;
  std::string reason;
};

ControlResult judge_control(const std::string& name, Failure expected, const Proof& proof);

std::vector<ControlResult> run_controls(uint64_t seed, int jobs);

}  // namespace tb
