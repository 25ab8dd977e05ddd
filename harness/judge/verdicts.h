// The content of verdicts.json: a pure function of a run's stored records.
#pragma once

#include <algorithm>
#include <array>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "records/run.h"

namespace tb {

// Where a count comes from: the hardware, the time and a calibrated clock, or the arm's trace.
enum class CountSource : uint8_t { kPmu, kClock, kTrace };
constexpr auto enum_names(CountSource /*unused*/) { return names("pmu", "clock", "trace"); }

// Cycles and instructions are summed over the threads, and weights count once for each token.
struct Derived {
  std::optional<double> ipc;
  std::optional<double> cycles_per_32_weights;
  std::optional<double> instructions_per_32_weights;
  std::optional<double> bytes_per_cycle;
  std::optional<double> clock_ghz;
  std::optional<double> joules_per_token;  // at `model`
  std::optional<CountSource> cycles_from;
  std::optional<CountSource> instructions_from;
};

// As OpTime, but over the time of the arm's timed call.
struct OpShare {
  std::string op;
  std::string format;
  bool weights = false;
  double share = 0;
};

// One arm's speed in one cell: medians over the passes, per call.
struct ArmResult {
  double ns = 0;
  double gmac_s = 0;
  double gb_s = 0;
  double intensity = 0;  // multiply-accumulates per byte streamed
  std::string roof;      // the one that binds: a regime ("dram") or "tier/sequence"
  std::optional<double> roof_fraction;
  double load_ms = 0;
  std::optional<double> tokens_per_second;  // at `model`
  std::map<std::string, double> counters;
  StepTimes profile;                // as shares of the time
  std::optional<std::string> path;  // as in ArmSamples
  Derived derived;
  std::map<std::string, double> disturbed;  // the share of its samples that each cause hit
  std::optional<double>
      packed_size;           // the bytes that it streams over their plain size, if they differ
  std::vector<OpShare> ops;  // of a whole build, the largest first
  std::optional<double> huge_pages;  // as in ArmSamples
  std::vector<double> node_shares;   // likewise
  bool roof_exceeded = false;  // `roof` is too low: this or another arm of the run is above it
};

struct QualityResult {
  bool synthetic = false;  // random weights: the figures inform, and no gate applies
  std::string reference;   // "float activations", or a file's name
  int64_t tokens = 0;
  int64_t greedy_tokens = 0;
  Perplexity reference_perplexity;
  ArmQuality baseline;
  ArmQuality candidate;
  Divergence from_baseline;
  std::optional<int64_t> first_divergence;
};

struct CellVerdict {
  std::string scenario;
  int claim = -1;  // into Verdicts::claims; -1 for a control
  Workload workload;
  std::string baseline;
  std::string candidate;
  std::string axis;  // empty for a headline cell
  Verdict verdict = Verdict::kNotRun;
  std::string reason;  // of `wrong`, `not_run`, or an `inconclusive` that a rule imposed
  std::optional<double> ratio;
  std::optional<std::array<double, 2>> interval;
  int passes = 0;
  std::optional<Verdict> expected;
  // "same_code", "false_effect", "noisy", "above_roof", "untraced", "quality_unchecked",
  // "unexplained"
  std::vector<std::string> flags;
  std::optional<ArmResult> baseline_result;
  std::optional<ArmResult> candidate_result;
  std::optional<double> tokens_per_expert;  // the mean over the experts that got any

  // At `model`: shares of the baseline's time, and the ratio that they and `gemm` predict.
  std::optional<double> replaced_share;
  std::optional<double> plain_share;
  std::optional<double> other_share;  // outside the matrix products
  std::optional<double> predicted_ratio;
  std::optional<QualityResult> quality;

  std::optional<double> error;  // of a control: its interval's farthest bound from 1

  std::string op;
  bool checked = false;  // both arms had an output check in some pass
  bool only_baseline_wrong = false;

  [[nodiscard]] bool headline() const { return axis.empty(); }
  [[nodiscard]] bool has_flag(std::string_view flag) const;

  // Whether it went as the scenario expected. Nothing without an expectation or a decision.
  [[nodiscard]] std::optional<bool> confirmed() const;
};

enum class Outcome : uint8_t { kSurvives, kNegative, kOpen, kNotRun, kSameCode, kWrong };
constexpr auto enum_names(Outcome /*unused*/) {
  return names("survives", "negative", "open", "not_run", "same_code", "wrong");
}

enum class Cause : uint8_t {
  kBandwidth,
  kAmdahl,
  kPreparation,
  kTokensPerExpert,
  kThreading,
  kUnexplained,
  kNoGain,  // there was no win to fade
  kUndecided,
  kPlainCode,
};
constexpr auto enum_names(Cause /*unused*/) {
  return names("bandwidth", "amdahl", "preparation", "tokens_per_expert", "threading",
               "unexplained", "no_gain", "undecided", "plain_code");
}

struct ClaimVerdict {
  std::string scenario;
  std::string baseline;
  std::string candidate;
  std::string format;
  Phase phase = Phase::kDecode;
  std::string op;  // of its deepest headline cell
  Outcome outcome = Outcome::kNotRun;
  bool negative = false;             // the candidate is wrong, or measurably short of a win
  std::optional<Level> survives_to;  // stored as "none" if there is none
  bool surprise = false;             // it wins at its deepest level, but not at its shallowest
  std::optional<Cause> cause;
  std::string why;                          // empty if nothing faded
  std::optional<int64_t> wins_from_tokens;  // in a `gemm` sweep over tokens
  std::string
      dominated_by;  // an arm that is faster, as exact, and runs wherever the candidate does
  std::vector<std::string> notes;  // what the traces show about its arms
};

enum class Attainment : uint8_t { kMet, kOpen, kMissed, kNotCounted, kNotRun };
constexpr auto enum_names(Attainment /*unused*/) {
  return names("met", "open", "missed", "not_counted", "not_run");
}

struct Rival {
  std::string id;
  int cell = 0;  // into Verdicts::cells: the candidate against this rival
  bool requantized = false;
  bool retired = false;  // from later passes, as clearly slower than another
};

// One candidate against all its rivals in one cell.
struct TargetVerdict {
  int number = 0;  // the index of its target's first claim
  Goal goal;
  Attainment status = Attainment::kNotRun;
  std::string reason;         // of a status that the figures do not explain
  std::vector<Rival> rivals;  // the fastest first; last those with no ratio
  std::string roof;
  std::optional<double> roof_fraction;                 // the candidate's
  std::optional<std::array<double, 2>> roof_interval;  // where the target is such a fraction
  std::optional<double> packed_size;  // of the candidate's weights, over their plain size
};

// Events that some arm or all lack.
struct Uncounted {
  std::vector<std::string> events;
  std::string reason;  // with the remedy
};

struct LikwidResult {
  std::string id;  // the arm's
  Workload workload;
  LikwidRecord record;
};

// Something that the ratios leave out, or that a win costs.
struct CoverageNote {
  enum class Kind : uint8_t {
    kChangedShare,
    kPlainCode,
    kRequantized,
    kPackedSize,
    kCut,
    kMemory,
    kUnchecked
  };
  Kind kind = Kind::kUnchecked;
  std::string text;
};
constexpr auto enum_names(CoverageNote::Kind /*unused*/) {
  return names("changed_share", "plain_code", "requantized", "packed_size", "cut", "memory",
               "unchecked");
}

struct Verdicts {
  bool complete = false;
  Roofs roofs;
  std::vector<CellVerdict> cells;  // in the order of their claims
  std::vector<CellVerdict> controls;
  std::vector<ClaimVerdict> claims;
  std::vector<Uncounted> uncounted;
  std::vector<LikwidResult> likwid;
  std::vector<TargetVerdict> targets;
  std::vector<CoverageNote> coverage;
  std::optional<std::vector<ChangedOp>> changed;  // in a review
  std::vector<int> single_claims;  // into `claims`: those that are no part of a target

  // The candidate against its fastest rival.
  [[nodiscard]] const CellVerdict& cell_of(const TargetVerdict& target) const {
    return cells[target.rivals.front().cell];
  }
  [[nodiscard]] std::span<const CellVerdict> cells_of(int claim) const {
    return std::ranges::equal_range(cells, claim, {}, &CellVerdict::claim);
  }
};

Verdicts judge(const Run& run);

}  // namespace tb
