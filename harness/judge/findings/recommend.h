// The variant to ship for each CPU, format and phase. A pure function of the archive and
// the dispatcher.
#pragma once

#include <span>
#include <string>
#include <vector>

#include <functional>
#include "judge/findings/choice.h"
#include "judge/findings/query.h"

namespace tb {

// The recommended variant against one rival.
struct Support {
  std::string rival;
  Pairing pairing;
};

struct Recommendation {
  ContestKey key;
  std::string variant;     // empty if the evidence does not settle it; the notes say why
  std::string dispatched;  // `best` on that machine; empty if this build cannot tell
  ArmInfo info;
  Level level = Level::kKernel;
  // Rivals that could ship come first; then the deepest level, and the closest rival.
  std::vector<Support> evidence;
  std::string best_not_requantized;    // only beside a variant that is
  std::vector<std::string> unsettled;  // only without a variant: the arms in question
  std::vector<std::string> notes;
};

// The variants that dispatch may pick for a machine and a format, in its order of preference.
using Dispatcher = std::function<std::vector<Dispatched>(const MachineName&, const std::string&)>;

// `runs` come oldest first, and must outlive the result.
std::vector<Recommendation> recommend(std::span<const StoredRun> runs, const Query& query,
                                      bool only_exact, const Dispatcher& dispatcher);

// One packing of the weights serves both phases. These are the variants that are named in place of
// `best` in one phase, and no slower than it in the other: at most one for a machine and format.
// Only `gemm` and `model` count.
std::vector<const ArmInfo*> faster_in_both_phases(std::span<const StoredRun> runs,
                                                  const Dispatcher& dispatcher);

}  // namespace tb
