#include "records/migration.h"

#include <algorithm>
#include <set>
#include "records/limits.h"
#include "records/run_json.h"
#include "support/toml_table.h"

namespace tb {
namespace {

void add_missing(ParsedJson& object, const ParsedJson& fields) {
  for (const auto& field : fields.items()) object.emplace(field.key(), field.value());
}

// Takes the last `mark` and what follows it off `text`, unless that holds one of `foreign`.
std::string take_last(std::string& text, char mark, const char* foreign) {
  const size_t at = text.rfind(mark);
  if (at == std::string::npos || text.find_first_of(foreign, at) != std::string::npos) return {};
  const std::string part = text.substr(at + 1);
  text.erase(at);
  return part;
}

// Schema 1 has only an arm's text. This reads it by the grammar of that time, from the right.
ArmId id_from_text(std::string text) {
  ArmId id;
  if (const size_t at = text.rfind(":slower-"); at != std::string::npos) {
    id.slower_percent = whole_number<int>(text.substr(at + 8)).value_or(0);
    if (id.slower_percent > 0) text.erase(at);
  }
  for (const std::string mode : {"repacked", "no-repack", "by-token"}) {
    if (text.ends_with(":" + mode)) id.modes.insert(id.modes.begin(), take_last(text, ':', ""));
  }
  const bool file = text.starts_with("file:");
  if (const size_t slash = text.find_first_of("/:");
      slash != std::string::npos && text[slash] == '/') {
    id.format = text.substr(0, slash);
    text.erase(0, slash + 1);
  }
  if (file || text.starts_with("ggml:")) id.kind = text.substr(0, 4);
  // A path may hold a '+' too, but a file's resolved id has a tier after its path.
  const size_t plus = text.find('+', id.kind.empty() ? 0 : file ? text.rfind('@') : text.size());
  if (plus != std::string::npos) id.compiler = text.substr(plus + 1);
  text = text.substr(0, plus);
  id.tier = take_last(text, '@', "/");
  if (file) id.kernel = take_last(text, '#', ".");
  if (const size_t slash = id.kernel.find('/'); slash != std::string::npos) {
    id.format = id.kernel.substr(0, slash);
    id.kernel.erase(0, slash + 1);
  }
  if (id.kind.empty()) id.kernel = text;
  if (!id.kind.empty()) id.path = text.substr(std::min<size_t>(5, text.size()));
  return id;
}

// One candidate of a scenario's claim, as it was typed.
struct TypedClaim {
  std::vector<ArmId> baselines;
  ArmId candidate;
  std::vector<std::string> formats;  // empty: any
  std::vector<std::string> phases;
  std::set<std::vector<std::string>> given;  // it gave no two claims that are alike in all of this
};

// From the scenario's text, or else from the command line of `ab`. In the order of their claims.
std::vector<TypedClaim> typed_claims(const std::string& scenario, const std::string& command) {
  std::vector<TypedClaim> typed;
  const std::vector<std::string> words =
      split(replaced(command.substr(0, command.find(" --")), "'", ""), " ");
  for (size_t i = 3; scenario.empty() && i < words.size(); ++i)
    typed.push_back({{id_from_text(words[2])}, id_from_text(words[i])});
  try {
    size_t pairs = 0;
    const toml::table root = parse_toml(scenario, "");
    for (size_t i = 0; root["claim"][i]; ++i) {
      const auto list = [&](const char* key) {
        const auto node = root["claim"][i][key] ? root["claim"][i][key] : root[key];
        std::vector<std::string> texts;
        if (node.is_string()) texts.push_back(toml_text(*node.node()));
        for (size_t at = 0; node[at]; ++at) texts.push_back(toml_text(*node[at].node()));
        return texts;
      };
      TypedClaim claim{.formats = list("formats"), .phases = list("phases")};
      for (const std::string& text : list("baseline"))
        claim.baselines.push_back(id_from_text(text));
      pairs += claim.baselines.size() * list("candidate").size();
      if (pairs > kMostCells) return {};
      for (const std::string& text : list("candidate"))
        typed.emplace_back(claim).candidate = id_from_text(text);
    }
  } catch (const InputError&) {
    return {};  // its arms then count as typed in full
  }
  return typed;
}

bool may_mean(const ArmId& typed, const ArmId& resolved) {
  const auto fits = [](const std::string& a, const std::string& b) {
    return a.empty() || same_name(a, b);
  };
  const bool best = same_name(typed.kernel, "best");
  return typed.kind == resolved.kind && typed.modes == resolved.modes &&
         typed.slower_percent == resolved.slower_percent && fits(typed.format, resolved.format) &&
         (best || fits(typed.tier, resolved.tier)) &&
         (best || !typed.kind.empty() || same_name(typed.kernel, resolved.kernel));
}

// Sets the claim's typed ids, if it may have come from `typed`.
bool match(TypedClaim& typed, Claim& claim, const std::string& format, bool any_format) {
  const auto lists = [](const std::vector<std::string>& names, const std::string& name) {
    return names.empty() ||
           std::ranges::any_of(names, [&](const auto& each) { return same_name(each, name); });
  };
  if (!may_mean(typed.candidate, claim.typed_candidate) ||
      !lists(typed.phases, name_of(claim.phase)))
    return false;
  const bool in_play =
      any_format || !typed.candidate.format.empty() || lists(typed.formats, format);
  const ArmId* baseline = nullptr;
  for (const ArmId& each : typed.baselines) {
    if (!may_mean(each, claim.typed_baseline) || (!in_play && each.format.empty())) continue;
    if (baseline == nullptr || same_name(baseline->kernel, "best")) baseline = &each;
  }
  const std::vector<std::string> slot = {
      format, name_of(claim.phase), claim.typed_baseline.compiler, claim.typed_candidate.compiler,
      typed.baselines.size() > 1 ? claim.baseline : ""};
  if (baseline == nullptr || !typed.given.insert(slot).second) return false;
  claim.typed_baseline = as_typed(*baseline, claim.typed_baseline);
  claim.typed_candidate = as_typed(typed.candidate, claim.typed_candidate);
  return true;
}

void add_typed_ids(ParsedJson& run, const std::string& list) {
  const auto command = run.at("command").get<std::string>();
  std::map<std::string, std::vector<TypedClaim>> typed;  // by scenario: those not yet passed
  for (const ParsedJson& scenario : run.at("scenarios")) {
    if (list == "claims") typed[scenario.at("name")] = typed_claims(scenario.at("text"), command);
  }
  for (ParsedJson& stored : run.at("plan").at(list)) {
    Claim claim{.baseline = stored.at("baseline"), .phase = stored.at("phase").get<Phase>()};
    claim.typed_baseline = id_from_text(claim.baseline);
    claim.typed_candidate = id_from_text(stored.at("candidate"));
    const size_t cell = stored.at("comparisons").at(0).at("cell");
    const std::string format = run.at("plan").at("cells").at(cell).at("workload").at("format");
    std::vector<TypedClaim>& left = typed[stored.at("scenario")];
    const auto source = std::ranges::find_if(left, [&](TypedClaim& each) {
      return match(each, claim, format, command.find("--formats") != std::string::npos);
    });
    left.erase(left.begin(), source);
    stored["typed_baseline"] = Json(claim.typed_baseline);
    stored["typed_candidate"] = Json(claim.typed_candidate);
  }
}

// A `model` workload did not always say how many experts it has.
void add_experts(ParsedJson& cells) {
  std::map<std::string, int64_t> experts = {{"qwen3-30b-a3b", 128}, {"qwen3.6-35b-a3b", 256}};
  for (const ParsedJson& cell : cells) {
    const ParsedJson& workload = cell.at("workload");
    if (workload.at("experts").get<int64_t>() > 1)
      experts[workload.at("model")] = workload["experts"];
  }
  for (ParsedJson& cell : cells) {
    ParsedJson& workload = cell["workload"];
    const auto known = experts.find(workload.at("model").get<std::string>());
    if (workload.at("level") == "model" && known != experts.end())
      workload["experts"] = known->second;
  }
}

}  // namespace

void migrate_run(ParsedJson& run) {
  const ParsedJson none = ParsedJson::array();
  add_missing(run, {{"warnings", none}, {"likwid_group", ""}});
  run["self_check"] = run.at("command").get<std::string>().starts_with("tierbench self-check");
  for (ParsedJson& scenario : run.at("scenarios")) add_missing(scenario, {{"events", none}});

  std::set<std::string> disabled;
  for (const auto& entry : run.at("arms").items()) {
    ParsedJson& arm = entry.value();
    add_missing(arm, {{"build", ""}, {"matrix_variant", ""}});
    arm["id"] = Json(id_from_text(entry.key()));
    arm["own_engine"] = arm["id"]["kind"] == "ggml";
    if (arm.at("unavailable").get<std::string>().find("TIERBENCH_DISABLE") != std::string::npos)
      disabled.insert(arm.at("tier").get<std::string>());
  }
  add_missing(run.at("machine"), {{"disabled_tiers", disabled}});
  for (ParsedJson& proof : run.at("proofs"))
    proof["requantizes"] =
        proof.at("status") == "pass" && !proof.at("reason").get<std::string>().empty();

  ParsedJson& cells = run.at("plan").at("cells");
  for (ParsedJson& cell : cells) add_missing(cell, {{"group", -1}, {"passes", 0}});
  add_experts(cells);
  add_typed_ids(run, "claims");
  add_typed_ids(run, "controls");
}

void migrate_record(ParsedJson& record) {
  if (record.at("kind") == "quality" && record.value("quality", ParsedJson()).is_object())
    add_missing(record["quality"], {{"floor_kl", 0}});
  if (record.at("kind") != "visit") return;
  add_missing(record, {{"dram_gb_s", 0}});
  for (ParsedJson& arm : record.at("arms")) {
    add_missing(arm, {{"check_ms", 0}});
    add_missing(arm.at("work"), {{"plain_bytes", 0}});
  }
}

}  // namespace tb
