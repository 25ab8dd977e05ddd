// The variant to ship for each CPU, format and phase. A pure function of the archive.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "findings/pairings.h"
#include "findings/query.h"

namespace tb {

// The recommended variant against one rival.
struct Support {
  std::string rival;
  Pairing pairing;
};

struct Recommendation {
  ContestKey key;
  std::string variant;  // empty if no arm qualifies; the notes say why
  ArmInfo info;
  Level level = Level::kKernel;
  // Rivals that could ship come first; then the deepest level, and the closest rival.
  std::vector<Support> evidence;
  std::string best_not_requantized;    // only beside a variant that is
  std::vector<std::string> unsettled;  // arms that may yet be better
  std::vector<std::string> notes;
};

// `runs` come oldest first, and must outlive the result.
std::vector<Recommendation> recommend(std::span<const StoredRun> runs, const Query& query,
                                      bool only_exact);

}  // namespace tb
