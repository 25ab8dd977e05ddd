// verdicts.json.
#include "results/json_text.h"
#include "results/run_json.h"
#include "results/verdicts.h"

namespace tb {

TB_JSON_WRITER(ArmResult, ns, gmac_s, gb_s, intensity, roof, roof_fraction, load_ms,
               tokens_per_second, counters, profile, path)
TB_JSON_WRITER(QualityResult, synthetic, reference, tokens, greedy_tokens, reference_perplexity,
               baseline, candidate, from_baseline, first_divergence)
TB_JSON_WRITER(CellVerdict, claim, axis, reason, passes, expected, flags, tokens_per_expert,
               replaced_share, plain_share, other_share, predicted_ratio, quality, error)
TB_JSON_WRITER(ClaimVerdict, scenario, baseline, candidate, format, phase, outcome, surprise, cause,
               wins_from_tokens, dominated_by)

namespace {

Json without_nulls(const Json& object) {
  Json kept = Json::object();
  for (const auto& item : object.items()) {
    if (!item.value().is_null()) kept[item.key()] = item.value();
  }
  return kept;
}

// Results and workloads are most of the file, so they leave out what says nothing.
Json result_json(ArmResult result, bool with_profile) {
  if (!with_profile) result.profile.clear();
  Json json = without_nulls(Json(result));
  for (Json& value : json) {
    if (value.is_number_float()) value = significant(value.get<double>(), 4);
  }
  for (Json& share : json["profile"]) share = significant(share.get<double>(), 3);
  for (const char* table : {"counters", "profile"}) {
    if (json[table].empty()) json.erase(table);
  }
  return json;
}

Json workload_json(const Workload& workload) {
  static const Json defaults = Workload{};
  Json json = workload;
  for (const char* field : {"placement", "k", "rows", "whole_rows", "experts", "experts_used",
                            "routing", "model", "synthetic", "layers", "whole_layers", "depth",
                            "all_logits", "expert_formats", "rest_format"}) {
    if (json[field] == defaults[field]) json.erase(field);
  }
  return json;
}

Json cell_json(const CellVerdict& cell) {
  const Workload& workload = cell.workload;
  Json json = {
      {"scenario", cell.scenario},
      {"level", workload.level},
      {"phase", workload.phase},
      {"format", workload.format},
      {"regime", workload.regime},
      {"threads", workload.threads},
      {"tokens", workload.tokens},
      {"baseline", cell.baseline},
      {"candidate", cell.candidate},
      {"ratio", cell.ratio},
      {"interval", cell.interval},
      {"verdict", cell.verdict},
      {"roof_fraction",
       cell.candidate_result ? cell.candidate_result->roof_fraction : std::nullopt},
      {"label", label(workload)},
  };
  if (const std::optional<bool> confirmed = cell.confirmed()) json["confirmed"] = *confirmed;
  json.update(without_nulls(Json(cell)));
  json["workload"] = workload_json(workload);
  const bool profiled = cell.headline() && cell.claim >= 0;  // the samples have every profile
  if (cell.baseline_result) json["baseline_result"] = result_json(*cell.baseline_result, profiled);
  if (cell.candidate_result)
    json["candidate_result"] = result_json(*cell.candidate_result, profiled);
  return json;
}

Json claim_json(const ClaimVerdict& claim) {
  Json json = without_nulls(Json(claim));
  json["survives_to"] = claim.survives_to ? name_of(*claim.survives_to) : "none";
  if (!claim.notes.empty()) json["notes"] = claim.notes;
  json["negative"] = claim.outcome == Outcome::kNegative;
  json["why"] = claim.why.empty() ? Json() : Json(claim.why);
  return json;
}

}  // namespace

Json to_json(const Verdicts& verdicts) {
  Json json = {{"schema", kSchemaVersion}, {"complete", verdicts.complete},
               {"roofs", verdicts.roofs},  {"claims", Json::array()},
               {"cells", Json::array()},   {"controls", Json::array()}};
  for (const ClaimVerdict& claim : verdicts.claims) json["claims"].push_back(claim_json(claim));
  for (const CellVerdict& cell : verdicts.cells) json["cells"].push_back(cell_json(cell));
  for (const CellVerdict& cell : verdicts.controls) json["controls"].push_back(cell_json(cell));
  return json;
}

}  // namespace tb
