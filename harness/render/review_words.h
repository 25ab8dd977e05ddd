// Plain sentences on a review, for the terminal and for a pull request. The run has a review.
#pragma once

#include <string>
#include <vector>

#include "judge/verdicts.h"

namespace tb {

// What the patch does, in a few sentences: first what is wrong, then what is slower.
std::vector<std::string> review_result(const Run& run, const Verdicts& verdicts);

// "MUL_MAT of q4_k, q5_k", for each op that executes different code.
std::vector<std::string> changed_ops(const Review& review);

// What has changed and was not timed, or never reached, or could not be compared.
std::vector<std::string> review_gaps(const Review& review);

// "MUL_MAT q4_k, not repacked".
std::string review_title(const Run& run, const ClaimVerdict& claim);

// "pp64", "tg16 @ d4096": as llama-bench names a model cell.
std::string test_name(const Workload& workload);

// All of that for a terminal, after the two builds.
std::string review_opening(const Run& run, const Verdicts& verdicts);

// As in " (no-repack)"; empty for an arm that has no mode.
std::string modes_text(const Run& run, const std::string& arm);

}  // namespace tb
