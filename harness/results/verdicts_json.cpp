// verdicts.json.
#include "results/json_text.h"
#include "results/run_json.h"
#include "results/verdicts.h"

namespace tb {

TB_JSON_WRITER(ArmResult, ns, gmac_s, gb_s, intensity, roof, roof_fraction, load_ms,
               tokens_per_second, counters, profile)
TB_JSON_WRITER(QualityResult, synthetic, reference, tokens, greedy_tokens, reference_perplexity,
               baseline, candidate, from_baseline, first_divergence)
TB_JSON_WRITER(CellVerdict, claim, workload, axis, reason, passes, expected, flags, baseline_result,
               candidate_result, tokens_per_expert, replaced_share, plain_share, other_share,
               predicted_ratio, quality, error)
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

Json cell_json(CellVerdict cell) {
  for (std::optional<ArmResult>* result : {&cell.baseline_result, &cell.candidate_result}) {
    if (!*result) continue;
    for (auto& [key, share] : (*result)->profile) share = significant(share, 3);
  }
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
  return json;
}

Json claim_json(const ClaimVerdict& claim) {
  Json json = without_nulls(Json(claim));
  json["survives_to"] = claim.survives_to ? name_of(*claim.survives_to) : "none";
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
