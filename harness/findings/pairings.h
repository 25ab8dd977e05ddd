// Every paired verdict that the archive holds, whether or not a claim asked for it.
#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "findings/stored_runs.h"
#include "measure/statistics.h"

namespace tb {

// An arm with one source and one compiler. Runs are joined through these alone.
struct Entrant {
  std::string id;
  const ArmInfo* info = nullptr;
  bool shippable = true;  // not a ggml build, a by-token or slowed arm, or of an outdated source
  bool outdated = false;  // a later run has another source under this id
  bool was_baseline = false;
};

// `arm` against `rival` in one headline cell. A ratio above 1 means that `arm` is faster.
struct Pairing {
  size_t arm = 0;  // into the contest's entrants
  size_t rival = 0;
  Ratio ratio;
  Verdict verdict = Verdict::kInconclusive;
  const Workload* workload = nullptr;
  const StoredRun* stored = nullptr;
  bool disputed = false;  // another cell of the same level decided otherwise

  [[nodiscard]] Level level() const { return workload->level; }
  [[nodiscard]] Pairing reversed() const;
};

struct ContestKey {
  MachineName machine;
  std::string format;
  Phase phase = Phase::kDecode;
  auto operator<=>(const ContestKey&) const = default;
};

struct Contest {
  std::vector<Entrant> entrants;
  // For each entrant, by rival: the deepest pairing, and of those the latest that was decided.
  std::vector<std::map<size_t, Pairing>> pairings;
  std::vector<std::string> wrong;  // arms that are left out for it
};

// `runs` come oldest first, and must outlive the result.
std::map<ContestKey, Contest> contests_in(std::span<const StoredRun> runs);

}  // namespace tb
