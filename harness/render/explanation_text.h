// What `explain` prints.
#pragma once

#include <string>

#include "records/explanation.h"

namespace tb {

struct ExplanationStyle {
  bool colour = false;
  bool whole_loops = false;  // otherwise a long loop keeps only its first instructions
};

std::string explanation_text(const ExplainedCall& call, const ExplanationStyle& style);

}  // namespace tb
