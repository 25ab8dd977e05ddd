// From the probes that differ to the few subjects that are worth timing.
#pragma once

#include <map>
#include <span>
#include <vector>

#include "review/differences.h"

namespace tb {

// One op on one format, by one route.
struct Subject {
  std::string op;
  std::string format;
  bool of_weights = false;
  bool repack = true;
  // What differs in each phase. A phase that another subject stands in for is left out.
  std::map<Phase, std::vector<const Difference*>> phases;
  bool repeatable = true;
  bool crashes = false;        // in one of the builds
  bool experts_crash = false;  // of a dense product: the same weights do, as experts
  // It gives the same bits by the same multiplications, and shares changed code with a subject that
  // has changed more. That is what becomes of the code near a patch, when the compiler inlines it
  // otherwise.
  bool incidental = false;
  // It is incidental, and differs only in functions that differ for such another subject too.
  bool only_shared_code = false;
};

struct SubjectChoice {
  bool every_product = false;  // products of weights keep their phases, unless incidental
  bool incidental = true;      // incidental subjects may keep theirs
};

// In the order of how much of each has changed. A subject that gives the same results as before,
// and whose changed code others execute too, has no phases: a change to a dispatcher or to an
// activation quantizer is timed once.
std::vector<Subject> choose_subjects(std::span<const Difference> differences, SubjectChoice choice);

}  // namespace tb
