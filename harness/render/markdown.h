// A run's verdicts as a block to paste into a pull request.
#pragma once

#include <string>

#include "judge/verdicts.h"

namespace tb {

std::string markdown_text(const Run& run, const Verdicts& verdicts);

// What that gives for a run of `review`.
std::string review_markdown(const Run& run, const Verdicts& verdicts);

// "Zen 3, 2 cores under KVM, Linux 6.1", escaped.
std::string machine_words(const Machine& machine);

// The command that repeats the run.
std::string reproduction(const Run& run);

}  // namespace tb
