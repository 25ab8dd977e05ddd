// What is left to do in a run. The campaign and its workers both derive it from the records.
#pragma once

#include <cstdint>
#include <vector>

#include "records/run.h"

namespace tb {

struct Step {
  enum class Kind : uint8_t { kRoofs, kVisit, kQuality, kLikwid };
  Kind kind = Kind::kRoofs;
  int cell = -1;
  int arm = -1;  // of kLikwid
};

// A stage is one fresh process: each pass, and after the last of them the quality checks.
inline int stage_count(const Plan& plan) { return plan.most_passes() + 1; }

// In the order of their doing, which for cells changes from pass to pass.
std::vector<Step> pending_steps(const Run& run, int stage);

// With a likwid group: each arm of each headline cell, after the stages and in a process of its
// own.
std::vector<Step> pending_likwid_steps(const Run& run);

double estimated_seconds(const Plan& plan, const Step& step);

// For all that is pending. Further passes are known only up to the next look at the data.
double estimated_seconds(const Run& run);

}  // namespace tb
