// Every paired verdict that the archive holds, whether or not a claim asked for it.
#pragma once

#include <map>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "judge/findings/stored_runs.h"
#include "measure/statistics.h"

namespace tb {

// An arm with one source and one compiler. Runs are joined through these alone.
struct Contender {
  std::string id;
  const ArmInfo* info = nullptr;
  bool shippable = true;  // not a whole engine, or a by-token or slowed arm
  bool outdated = false;  // a later run has another source under this id
};

// `arm` against `rival` in one headline cell. A ratio above 1 means that `arm` is faster.
struct Pairing {
  size_t arm = 0;  // into the contest's contenders
  size_t rival = 0;
  Ratio ratio;
  Verdict verdict = Verdict::kInconclusive;
  const Workload* workload = nullptr;
  const StoredRun* stored = nullptr;
  bool ever_won = false;  // in this cell, or in an earlier one of the same level
  bool ever_lost = false;

  [[nodiscard]] Level level() const { return workload->level(); }
  [[nodiscard]] Pairing reversed() const;
};

// Of two contenders, at each level: the latest pairing that was decided, or else the latest.
using Meetings = std::map<Level, Pairing>;

inline const Pairing& deepest(const Meetings& meetings) { return meetings.rbegin()->second; }

using ArmSource = std::pair<std::string, std::string>;  // the id, and the source's hash

struct ContestKey {
  MachineName machine;
  std::string format;
  Phase phase = Phase::kDecode;
  auto operator<=>(const ContestKey&) const = default;
};

struct Contest {
  std::vector<Contender> contenders;
  std::vector<std::map<size_t, Meetings>> meetings;  // for each contender, by rival
  std::set<ArmSource> wrong;                         // arms that are left out for it
};

// Its id, with what sets it apart from a namesake.
std::string contender_name(const Contest& contest, size_t arm);

// `runs` come oldest first, and must outlive the result.
std::map<ContestKey, Contest> contests_in(std::span<const StoredRun> runs);

}  // namespace tb
