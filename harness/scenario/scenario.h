// A scenario as its author wrote it, before this machine is considered.
#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "arms/arm_context.h"
#include "formats/catalogue.h"
#include "records/run.h"
#include "scenario/budget.h"

namespace tb {

inline constexpr int kAllThreads = 0;
inline constexpr int kWholeModel = 0;

// Every list is an axis. Its first value is the headline cell's, and each further value adds a cell
// that differs from the headline in that alone. Token counts apply to prefill.
struct KernelAxes {
  std::vector<int64_t> k = {4096};
  std::vector<int64_t> tokens = {32};
  std::vector<Regime> regimes = {Regime::kL2};
};

struct ThreadAxes {
  std::vector<int> threads = {kAllThreads};
  std::vector<Placement> placements = {Placement::kSpread};
  std::vector<MemoryPolicy> memory = {MemoryPolicy::kLocal};
};

struct GemmAxes : ThreadAxes {
  std::vector<int64_t> tokens = {256};
  std::vector<Regime> regimes = {Regime::kDram};
  std::vector<RoutingKind> routing = {RoutingKind::kUniform};
};

struct ModelAxes : ThreadAxes {
  std::vector<std::string> names;  // shapes or files, for `gemm` too; empty: the format's default
  std::vector<int64_t> pp;         // empty: the budget's
  std::optional<int64_t> shortest_pp;  // to which the planner may cut a prompt that takes too long
  std::vector<int64_t> tg;
  std::vector<int64_t> batches;  // all are further cells
  std::vector<int64_t> depths = {0};
  std::vector<int64_t> layers;  // empty: the planner's choice
  std::map<std::string, double> expert_formats;
  std::string rest_format;
  std::string engine;  // as in ModelShape
  BuildOptions engine_options;
};

struct ClaimSpec {
  std::string baseline_place;  // "file:line:column", for messages; empty on the command line
  std::string candidate_place;
  std::vector<ArmId> baselines;
  std::vector<ArmId> candidates;
  std::vector<std::string> formats;  // for arms that name none
  std::vector<Level> levels = all_values<Level>();
  std::vector<Phase> phases = all_values<Phase>();
  std::map<Phase, std::map<std::string, Verdict>> expected;
  KernelAxes kernel;
  GemmAxes gemm;
  ModelAxes model;
  // If there are any, the claim is about these ops of whole builds. A phase's first is its
  // headline.
  std::vector<Workload> ops;
  std::map<Level, double> seconds;  // per arm and pass, instead of the budget's
};

// Its baselines are the rivals.
struct TargetSpec {
  ClaimSpec claim;
  Goal goal;
};

struct Scenario {
  ScenarioInfo info;
  std::optional<Budget> budget;
  std::optional<double> time_limit;
  std::optional<int64_t> quality_tokens;
  std::string quality_text;  // paths
  std::string quality_reference;
  std::vector<ClaimSpec> claims;
  std::vector<TargetSpec> targets;
  ArmContext arms;
  std::optional<Review> review;  // that chose its claims, which may then be none
};

// Those that come with tierbench, by name.
std::vector<std::filesystem::path> shipped_scenarios();

// By name or path. Throws InputError naming the file, the line and the cause.
Scenario load_scenario(const std::string& name_or_path);

// Paths in the text are relative to the folder of `path`.
Scenario parse_scenario(std::string_view text, const std::filesystem::path& path);

// The shape on which a format is judged unless another is asked for.
std::string default_shape(const Format& format);

// A count, or "all". Throws InputError.
int parse_threads(std::string_view text);

}  // namespace tb
