// The passes that undecided headline cells get after the planned ones.
#pragma once

#include <set>

#include "judge/evidence.h"

namespace tb {

// Marks the cells that may get them: the headline cells of claims that are no part of a target.
void allow_further_passes(Plan& plan);

// The cells of a pass beyond the planned ones. They depend only on the passes up to the last look,
// so the campaign, its workers and a resumed run all find the same.
std::set<int> cells_in_further_pass(const Evidence& evidence, int pass);

}  // namespace tb
