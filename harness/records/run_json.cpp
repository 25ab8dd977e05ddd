#include "records/run_json.h"

#include "support/json_text.h"

namespace tb {

void to_json(Json& json, const CellArm& value) {
  json = {{"id", value.id}, {"seat", value.instance}};
}

void from_json(const ParsedJson& json, CellArm& value) {
  TB_GET(id)
  get_field(json, "seat", value.instance);
}

void to_json(Json& json, const ComputeRoof& value) {
  TB_EACH(TB_PUT, tier, sequence, gmac_s)
  if (value.chain_gmac_s == 0) return;
  json["chain_gmac_s"] = significant(value.chain_gmac_s, 4);
  json["step_cycles"] = significant(value.step_cycles, 3);
  json["latency_cycles"] = significant(value.latency_cycles, 3);
  json["chains"] = value.chains();
}

void from_json(const ParsedJson& json, ComputeRoof& value) {
  TB_EACH(TB_GET, tier, sequence, gmac_s)
  TB_EACH(TB_GET_IF_PRESENT, chain_gmac_s, step_cycles, latency_cycles)
}

void to_json(Json& json, const BandwidthRoof& value) {
  TB_PUT(regime)
  to_json(json, value.team);
  TB_PUT(gb_s)
}

void from_json(const ParsedJson& json, BandwidthRoof& value) {
  TB_EACH(TB_GET, regime, gb_s)
  json.get_to(value.team);
}

void to_json(Json& json, const Machine& value) {
  json = static_cast<const CpuDescription&>(value);
  TB_EACH(TB_PUT, cores, logical_cpus, cpu_quota, caches, memory_bytes, available_memory_bytes, os,
          counters, disabled_tiers)
  TB_EACH(TB_PUT_UNLESS_EMPTY, memory_nodes, emulated)
}

void from_json(const ParsedJson& json, Machine& value) {
  json.get_to(static_cast<CpuDescription&>(value));
  TB_EACH(TB_GET, cores, logical_cpus, cpu_quota, caches, memory_bytes, available_memory_bytes, os,
          counters, disabled_tiers)
  TB_EACH(TB_GET_IF_PRESENT, memory_nodes, emulated)
}

Json goal_json(int number, const Goal& goal) {
  Json json = {{"number", number}};
  to_json(json, goal);
  return json;
}

// A target is stored in each of its claims.
void to_json(Json& json, const Plan& value) {
  TB_EACH(TB_PUT, passes, dram_bytes, cells, claims, controls)
  for (Json& claim : json["claims"]) claim["target"] = nullptr;
  for (const Target& target : value.targets) {
    for (const int claim : target.claims)
      json["claims"][claim]["target"] = goal_json(target.claims.front(), target.goal);
  }
}

void from_json(const ParsedJson& json, Plan& value) {
  TB_EACH(TB_GET, passes, dram_bytes, cells, claims, controls)
  std::map<int, Target> targets;
  for (int claim = 0; claim < std::ssize(value.claims); ++claim) {
    const ParsedJson goal = json["claims"][claim].value("target", ParsedJson());
    if (goal.is_null()) continue;
    Target& target = targets[goal.at("number").get<int>()];
    goal.get_to(target.goal);
    target.claims.push_back(claim);
  }
  for (auto& [number, target] : targets) value.targets.push_back(std::move(target));
}

void to_json(Json& json, const Proof& value) {
  TB_EACH(TB_PUT, id, status)
  json["how"] = value.emulated ? "emulated" : "native";
  TB_EACH(TB_PUT, failure, reason, requantizes, parity, trace)
  if (value.code) TB_PUT(code)
}

void from_json(const ParsedJson& json, Proof& value) {
  TB_EACH(TB_GET, id, status, failure, reason, requantizes, parity, trace, code)
  value.emulated = json.at("how") == "emulated";
}

void to_json(Json& json, const StepTimes& value) {
  json = Json::object();
  for (const auto& [key, time] : value)
    json[key.format.empty() ? key.step : key.step + "/" + key.format + "/" + key.role] = time;
}

void from_json(const ParsedJson& json, StepTimes& value) {
  for (const auto& [key, time] : json.get<std::map<std::string, double>>()) {
    std::vector<std::string> parts = split(key, "/");
    parts.resize(3);
    value[{parts[0], parts[1], parts[2]}] = time;
  }
}

void to_json(Json& json, const Trace& value) {
  TB_PUT(traced)
  if (value.traced) {
    TB_EACH(TB_PUT, one_token, tile)
  } else {
    TB_PUT(reason)
  }
}

void from_json(const ParsedJson& json, Trace& value) {
  TB_GET(traced)
  if (value.traced) {
    TB_EACH(TB_GET, one_token, tile)
  } else {
    TB_GET(reason)
  }
}

void to_json(Json& json, const Workload& value) {
  json["level"] = value.level();
  TB_EACH(TB_PUT, phase, format, regime, threads, placement, tokens)
  TB_PUT_UNLESS_EMPTY(memory)
  std::visit([&](const auto& shape) { to_json(json, shape); }, value.shape);
}

void from_json(const ParsedJson& json, Workload& value) {
  TB_EACH(TB_GET, phase, format, regime, threads, placement, tokens)
  TB_GET_IF_PRESENT(memory)
  const auto level = json.at("level").get<Level>();
  if (level == Level::kGemm) value.shape = GemmShape{};
  if (level == Level::kModel) value.shape = ModelShape{};
  if (json.contains("op")) value.shape = OpShape{.threaded = level != Level::kKernel};
  std::visit([&](auto& shape) { json.get_to(shape); }, value.shape);
}

}  // namespace tb
