#include "campaign/request.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "campaign/arm_pairs.h"
#include "campaign/plan_limits.h"
#include "campaign/rivals.h"
#include "campaign/wanted_cells.h"
#include "ggml/build.h"
#include "ggml/runtime.h"
#include "support/name_text.h"

namespace tb {
namespace {

template <class Value>
void keep_only(std::vector<Value>& values, const std::vector<Value>& allowed) {
  if (allowed.empty()) return;
  std::erase_if(values,
                [&](const Value& value) { return std::ranges::count(allowed, value) == 0; });
}

// A run knows files by name alone, so that it holds no path.
std::string enlist_file(const std::filesystem::path& path, FilePaths& files) {
  std::string name = name_as_text(path.filename().string());
  const std::filesystem::path absolute = std::filesystem::absolute(path).lexically_normal();
  if (files.emplace(name, absolute).first->second != absolute) {
    throw InputError(
        fmt::format("{}: another file of this run is also named {}", path.string(), name));
  }
  return name;
}

std::string enlist_model(const std::string& typed, bool any_architecture, FilePaths& files) {
  if (const auto shape = find_shape(typed)) return *shape;
  if (!std::filesystem::exists(typed) && typed.find('/') == std::string::npos &&
      !typed.ends_with(".gguf")) {
    throw InputError(fmt::format("'{}' is neither a file nor a shape; {}", typed,
                                 suggestion(typed, shape_names())));
  }
  any_architecture ? describe_any_file(typed)
                   : describe_file(typed);  // a damaged file is refused now
  return enlist_file(typed, files);
}

void apply(const Overrides& overrides, ClaimSpec& claim, FilePaths& files) {
  keep_only(claim.levels, overrides.levels);
  keep_only(claim.phases, overrides.phases);
  // A target was set for its own formats.
  if (!overrides.formats.empty() && (!claim.target || claim.formats.empty()))
    claim.formats = overrides.formats;
  if (!overrides.threads.empty()) claim.gemm.threads = claim.model.threads = overrides.threads;
  if (!overrides.model.empty()) {
    claim.model.names = {overrides.model};
    claim.model.expert_formats.clear();
    claim.model.rest_format.clear();
  }
  for (std::string& name : claim.model.names) name = enlist_model(name, only_builds(claim), files);
}

void enlist_arm(const ArmChoice& arm, Request& request) {
  request.arms.emplace(arm.id(), arm);
  for (const auto& [name, path] : arm.files) {
    if (request.files.emplace(name, path).first->second != path) {
      throw InputError(fmt::format(
          "{} means two things in this run; do two scenarios give one name to their compilers?",
          name));
    }
  }
}

// An id must tell a file from those of the other scenarios too.
void share_paths(std::vector<Scenario>& scenarios) {
  std::vector<std::filesystem::path> paths;
  for (Scenario& scenario : scenarios) {
    for (const ClaimSpec& claim : scenario.claims) {
      for (const std::string& baseline : claim.baselines())
        at_place(claim.baseline_place, [&] { note_path(baseline, scenario.arms); });
      for (const std::string& candidate : claim.candidates)
        at_place(claim.candidate_place, [&] { note_path(candidate, scenario.arms); });
    }
    paths.insert(paths.end(), scenario.arms.paths.begin(), scenario.arms.paths.end());
  }
  for (Scenario& scenario : scenarios) scenario.arms.paths = paths;
}

QualitySetting quality_setting(const Scenario& scenario, const ClaimSpec& claim, Request& request) {
  QualitySetting quality{
      scenario.quality_tokens.value_or(allowance_of(request.budget).quality_tokens)};
  // Both belong to a vocabulary, which synthetic weights do not have.
  if (claim.model.names.empty() || !request.files.contains(claim.model.names.front()))
    return quality;
  const int64_t vocabulary =
      describe_any_file(request.files.at(claim.model.names.front())).config.vocabulary;
  if (!scenario.quality_text.empty()) {
    read_token_ids(scenario.quality_text, vocabulary);
    quality.text = enlist_file(scenario.quality_text, request.files);
  }
  if (!scenario.quality_reference.empty()) {
    if (describe_file(scenario.quality_reference).config.vocabulary != vocabulary) {
      throw InputError(fmt::format("{}: its vocabulary is not that of {}",
                                   scenario.quality_reference, claim.model.names.front()));
    }
    quality.reference = enlist_file(scenario.quality_reference, request.files);
  }
  return quality;
}

void add_claims(const Scenario& scenario, ClaimSpec spec, const Overrides& overrides,
                Request& request) {
  apply(overrides, spec, request.files);
  const Allowance allowance = allowance_of(request.budget);
  const QualitySetting quality = quality_setting(scenario, spec, request);
  if (spec.target) spec.target->number = static_cast<int>(request.claims.size());
  for (const std::string& typed : spec.candidates) {
    for (const ArmChoices& pair : all_pairs(spec, typed, scenario.arms, request.files)) {
      const Format& format = *pair.candidate.variant.format;
      if (!overrides.formats.empty() && std::ranges::count(overrides.formats, format.name) == 0)
        continue;
      for (const Phase phase : all_values<Phase>()) {
        if (std::ranges::count(spec.phases, phase) == 0) continue;
        std::vector<WantedCell> cells = at_place(spec.candidate_place, [&] {
          return wanted_cells(spec, format, phase, allowance, request.files);
        });
        if (cells.empty()) continue;
        Claim claim{scenario.info.name,   pair.baseline.id(),
                    pair.candidate.id(),  phase,
                    spec.expected[phase], {},
                    spec.target};
        request.claims.push_back({std::move(claim), std::move(cells), quality,
                                  scenario.time_limit.value_or(allowance.time_limit)});
        enlist_arm(pair.baseline, request);
        enlist_arm(pair.candidate, request);
      }
    }
  }
}

// A worker loads every build once, and a baseline again for its control.
void refuse_too_many_builds(const Request& request) {
  std::set<std::pair<const GgmlBuild*, bool>> copies;
  for (const WantedClaim& wanted : request.claims) {
    const ArmChoice& baseline = request.arms.at(wanted.claim.baseline);
    const ArmChoice& candidate = request.arms.at(wanted.claim.candidate);
    if (!baseline.runnable() || !candidate.runnable()) continue;
    copies.insert(
        {{baseline.ggml.get(), false}, {baseline.ggml.get(), true}, {candidate.ggml.get(), false}});
  }
  std::erase_if(copies, [](const auto& copy) { return copy.first == nullptr; });
  if (copies.size() > kMostGgmlCopies) {
    throw InputError(fmt::format(
        "one run can hold {} ggml libraries, a baseline counting twice, and this needs {}",
        kMostGgmlCopies, copies.size()));
  }
}

// A model that was asked for by name and serves no claim is a mistake, not a result.
void refuse_useless_model(const Request& request) {
  std::string reason;
  for (const WantedClaim& claim : request.claims) {
    for (const WantedCell& cell : claim.cells) {
      if (cell.workload.level == Level::kKernel || !cell.axis.empty()) continue;
      if (cell.impossible.empty()) return;
      reason = cell.impossible;
    }
  }
  if (!reason.empty()) throw InputError("--model: " + reason);
}

}  // namespace

Request resolve_request(std::vector<Scenario> scenarios, const Overrides& overrides) {
  const auto available = std::ssize(placement_order(host_topology(), Placement::kSpread));
  for (const int threads : overrides.threads) {
    if (threads > available) {
      throw InputError(fmt::format("--threads {}: the affinity mask and CPU quota allow {}",
                                   threads, available));
    }
  }
  Request request{.budget = Budget::kQuick};
  for (const Scenario& scenario : scenarios) {
    request.budget = std::max(request.budget, scenario.budget.value_or(Budget::kStandard));
  }
  request.budget = overrides.budget.value_or(request.budget);

  refuse_oversized_scenarios(scenarios, overrides);
  share_paths(scenarios);
  give_peers(scenarios, overrides);
  for (Scenario& scenario : scenarios) {
    if (std::ranges::count(request.scenarios, scenario.info.name, &ScenarioInfo::name) > 0) {
      throw InputError(fmt::format("two scenarios are named '{}'", scenario.info.name));
    }
    request.scenarios.push_back(scenario.info);
    for (ClaimSpec& spec : scenario.claims)
      add_claims(scenario, std::move(spec), overrides, request);
  }
  if (request.claims.empty())
    throw InputError("no claim is left within the given levels, phases and formats");
  if (!overrides.model.empty()) refuse_useless_model(request);
  refuse_too_many_builds(request);
  return request;
}

}  // namespace tb
