#include "scenario/request.h"

#include <algorithm>
#include <set>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include "arms/parse.h"
#include "model/gguf.h"
#include "model/kv_types.h"
#include "records/limits.h"
#include "scenario/arm_pairs.h"
#include "scenario/quality_setting.h"
#include "scenario/wanted_cells.h"
#include "variants/module.h"
#include "variants/registry.h"

namespace tb {
namespace {

template <class Value>
void keep_only(std::vector<Value>& values, const std::vector<Value>& allowed) {
  if (allowed.empty()) return;
  std::erase_if(values,
                [&](const Value& value) { return std::ranges::count(allowed, value) == 0; });
}

std::string enlist_model(const std::string& typed, bool any_architecture, FilePaths& files) {
  if (const auto shape = find_shape(typed)) return *shape;
  if (!std::filesystem::exists(typed) && typed.find('/') == std::string::npos &&
      !typed.ends_with(".gguf")) {
    throw InputError(fmt::format("'{}' is neither a file nor a shape; {}", typed,
                                 suggestion(typed, shape_names())));
  }
  // So that a damaged file is refused now.
  const std::string foreign = describe_any_file(typed).foreign;
  if (foreign.empty() || any_architecture) return enlist_file(typed, files);
  if (foreign.ends_with(kHowToNameABuild)) throw InputError(foreign);
  throw InputError(foreign + "; with --engine ggml:DIR, your llama.cpp runs the model instead");
}

void apply(const Overrides& overrides, ClaimSpec& claim, Request& request) {
  FilePaths& files = request.files;
  keep_only(claim.levels, overrides.levels);
  keep_only(claim.phases, overrides.phases);
  if (claim.formats.empty()) claim.formats = overrides.formats;
  if (!overrides.threads.empty()) claim.gemm.threads = claim.model.threads = overrides.threads;
  if (!overrides.model.empty()) {
    claim.model.names = {overrides.model};
    claim.model.expert_formats.clear();
    claim.model.rest_format.clear();
  }
  if (overrides.depth) claim.model.depths = {*overrides.depth};
  if (request.engine) claim.model.engine = request.engine->id();
  claim.model.engine_options = overrides.engine_options;
  for (std::string& name : claim.model.names) {
    name = enlist_model(name, request.engine || !has_kernel_arm(claim), files);
    if (overrides.depth && files.contains(name))
      check_depth(*overrides.depth, describe_any_file(files.at(name)));
  }
  for (const auto& [name, share] : claim.model.expert_formats) parse_format(name);
  if (!claim.model.rest_format.empty()) parse_format(claim.model.rest_format);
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

void check_peers(const std::set<std::string>& named, const Overrides& overrides) {
  for (const auto& [name, folder] : overrides.peers) {
    if (named.contains(name)) continue;
    throw InputError(
        fmt::format("--peer {0}: no arm is ggml:{{{0}}}{1}", name,
                    named.empty() ? "" : "; " + suggestion(name, {named.begin(), named.end()})));
  }
  if (named.empty() || !overrides.peers.empty()) return;
  throw InputError(fmt::format("the arms name builds of ggml; give at least one of --peer {}=DIR",
                               fmt::join(named, "=DIR --peer ")));
}

// Tells each scenario where the peers are, and all the paths that an id must tell apart.
void share_paths(std::vector<Scenario>& scenarios, const Overrides& overrides) {
  std::vector<std::filesystem::path> paths;
  std::set<std::string> peers;
  for (Scenario& scenario : scenarios) {
    const auto note_arms = [&](const ClaimSpec& claim) {
      for (const std::vector<ArmId>* ids : {&claim.baselines, &claim.candidates}) {
        for (const ArmId& id : *ids) {
          note_path(id, scenario.arms);
          peers.insert(peer_name(id));
        }
      }
    };
    for (const ClaimSpec& claim : scenario.claims) note_arms(claim);
    for (const TargetSpec& target : scenario.targets) note_arms(target.claim);
    if (overrides.engine) note_arms({.baselines = {*overrides.engine}});
    paths.insert(paths.end(), scenario.arms.paths.begin(), scenario.arms.paths.end());
  }
  peers.erase("");
  check_peers(peers, overrides);
  for (Scenario& scenario : scenarios) {
    scenario.arms.paths = paths;
    scenario.arms.peers = overrides.peers;
  }
}

void add_formats_of_arms(const Scenario& scenario) {
  const auto add = [&](const ClaimSpec& claim) {
    for (const ArmId& id : claim.baselines)
      at_place(claim.baseline_place, [&] { add_formats_of(id, scenario.arms); });
    for (const ArmId& id : claim.candidates)
      at_place(claim.candidate_place, [&] { add_formats_of(id, scenario.arms); });
  };
  std::ranges::for_each(scenario.claims, add);
  std::ranges::for_each(scenario.targets, add, &TargetSpec::claim);
}

void refuse_oversized(const Request& request, const std::string& place) {
  const bool cells = request.cells > kMostCells;
  if (!cells && request.arms.size() <= kMostArms) return;
  throw InputError(fmt::format(
      "{}{}the campaign has more than the limit of {} {}; split it into several runs", place,
      place.empty() ? "" : ": ", cells ? kMostCells : kMostArms, cells ? "cells" : "arms"));
}

// Returns the indices of the claims that it adds.
std::vector<int> add_claims(const Scenario& scenario, ClaimSpec spec,
                            decltype(claim_pairs) pairs_of, const Overrides& overrides,
                            Request& request) {
  apply(overrides, spec, request);
  const Allowance allowance = allowance_of(request.budget);
  // Reaching a depth takes long, and whoever asks for one knows that.
  const double time_limit = scenario.time_limit.value_or(
      overrides.depth ? allowance_of(Budget::kThorough).time_limit : allowance.time_limit);
  QualitySetting quality = quality_setting(scenario, spec, request);
  std::vector<int> added;
  for (const ArmId& typed : spec.candidates) {
    for (const ResolvedPair& pair : pairs_of(spec, typed, scenario.arms, request.files)) {
      const Format& format = *pair.candidate.format;
      const bool wanted =
          overrides.formats.empty() || std::ranges::count(overrides.formats, format.name) > 0;
      const size_t before = request.cells;
      for (const Phase phase : all_values<Phase>()) {
        if (!wanted || std::ranges::count(spec.phases, phase) == 0) continue;
        std::vector<WantedCell> cells = at_place(spec.candidate_place, [&] {
          return wanted_cells(spec, format, phase, allowance, request.files);
        });
        if (cells.empty()) continue;
        if (!overrides.text.empty() && cells.back().workload.level() == Level::kModel)
          quality = with_text(quality, overrides.text, spec, pair, request);
        Claim claim{scenario.info.name,
                    pair.baseline.id(),
                    pair.candidate.id(),
                    phase,
                    spec.expected[phase],
                    {},
                    as_typed(pair.typed_baseline, pair.baseline.info.id),
                    as_typed(typed, pair.candidate.info.id)};
        request.cells += cells.size();
        added.push_back(static_cast<int>(request.claims.size()));
        request.claims.push_back({std::move(claim), std::move(cells), quality, time_limit});
        enlist_arm(pair.baseline, request);
        enlist_arm(pair.candidate, request);
      }
      request.cells = std::max(request.cells, before + 1);
      refuse_oversized(request, spec.candidate_place);
    }
  }
  return added;
}

// A worker loads every arm once, and a baseline again for its control.
void refuse_too_many_arms(const Request& request) {
  std::map<const ArmKind*, std::array<std::vector<const ArmChoice*>, 2>> loaded;
  for (const WantedClaim& wanted : request.claims) {
    const ArmChoice& baseline = request.arms.at(wanted.claim.baseline);
    const ArmChoice& candidate = request.arms.at(wanted.claim.candidate);
    if (!baseline.runnable() || !candidate.runnable()) continue;
    loaded[baseline.kind][0].push_back(&baseline);
    loaded[candidate.kind][1].push_back(&candidate);
  }
  for (const auto& [kind, arms] : loaded) kind->check_capacity(arms[0], arms[1]);
}

// A model that was asked for by name and serves no claim is a mistake, not a result.
void refuse_useless_model(const Request& request) {
  std::string reason;
  for (const WantedClaim& claim : request.claims) {
    for (const WantedCell& cell : claim.cells) {
      if (cell.workload.level() == Level::kKernel || !cell.axis.empty()) continue;
      if (cell.impossible.empty()) return;
      reason = cell.impossible;
    }
  }
  if (!reason.empty()) throw InputError("--model: " + reason);
}

}  // namespace

void check_depth(int64_t depth, const Model& model) {
  const int64_t context =
      model.file->metadata().integer(model.config.architecture.name + ".context_length", depth);
  if (depth > context)
    throw InputError(
        fmt::format("--depth {}: the context of {} is {} tokens", depth, model.name, context));
}

Request resolve_request(std::vector<Scenario> scenarios, Overrides overrides) {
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

  share_paths(scenarios, overrides);
  std::ranges::for_each(scenarios, add_formats_of_arms);
  if (overrides.engine) {
    request.engine = at_place("--engine", [&] {
      return kind_of(*overrides.engine).open_engine(*overrides.engine, scenarios.front().arms);
    });
    request.files = request.engine->files;
  }
  for (std::string& name : overrides.formats) name = parse_format(name).name;
  for (Scenario& scenario : scenarios) {
    if (std::ranges::count(request.scenarios, scenario.info.name, &ScenarioInfo::name) > 0) {
      throw InputError(fmt::format("two scenarios are named '{}'", scenario.info.name));
    }
    request.scenarios.push_back(scenario.info);
    request.review = scenario.review;
    for (ClaimSpec& spec : scenario.claims) {
      if (!overrides.formats.empty()) spec.formats = overrides.formats;
      add_claims(scenario, std::move(spec), claim_pairs, overrides, request);
    }
    // A target keeps the formats that it was set for, and --formats only chooses among them.
    for (auto& [spec, goal] : scenario.targets) {
      const Target target{goal,
                          add_claims(scenario, std::move(spec), target_pairs, overrides, request)};
      if (!target.claims.empty()) request.targets.push_back(target);
    }
  }
  if (request.claims.empty() && !request.review)
    throw InputError("no claim is left within the given levels, phases and formats");
  if (!overrides.model.empty()) refuse_useless_model(request);
  const auto has_engine = [](const auto& arm) { return arm.second.info.own_engine; };
  if (!own_engine_takes(overrides.engine_options) && !request.review && !request.engine &&
      std::ranges::none_of(request.arms, has_engine))
    throw InputError(fmt::format("{}; no arm is one, and there is no --engine", kOwnEngineOptions));
  if (request.engine && std::ranges::all_of(request.arms, has_engine))
    throw InputError("--engine is for kernels, and every arm is a build, which runs its own");
  refuse_too_many_arms(request);
  return request;
}

}  // namespace tb
