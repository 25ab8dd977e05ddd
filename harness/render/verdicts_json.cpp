#include "render/verdicts_json.h"

#include "records/run_json.h"
#include "support/json_text.h"

namespace tb {

TB_JSON_WRITER(OpShare, op, format, weights, share)
TB_JSON_WRITER(ArmResult, ns, gmac_s, gb_s, intensity, roof, roof_fraction, load_ms,
               tokens_per_second, counters, profile, path, disturbed, packed_size, ops, huge_pages,
               node_shares)
TB_JSON_WRITER(CoverageNote, kind, text)
TB_JSON_WRITER(Derived, ipc, cycles_per_32_weights, instructions_per_32_weights, bytes_per_cycle,
               clock_ghz, joules_per_token, cycles_from, instructions_from)
TB_JSON_WRITER(Uncounted, events, reason)
TB_JSON_WRITER(QualityResult, synthetic, reference, tokens, greedy_tokens, reference_perplexity,
               baseline, candidate, from_baseline, first_divergence)
TB_JSON_WRITER(CellVerdict, claim, axis, reason, passes, checked, expected, flags,
               tokens_per_expert, replaced_share, plain_share, other_share, predicted_ratio,
               quality, error)
TB_JSON_WRITER(ClaimVerdict, scenario, baseline, candidate, format, phase, op, outcome, negative,
               surprise, cause, wins_from_tokens, dominated_by)
TB_JSON_WRITER(Rival, id, cell, requantized, retired)
TB_JSON_WRITER(TargetVerdict, status, reason, roof, roof_fraction, roof_interval, packed_size,
               rivals)

namespace {

Json without_nulls(const Json& object) {
  Json kept = Json::object();
  for (const auto& item : object.items()) {
    if (!item.value().is_null()) kept[item.key()] = item.value();
  }
  return kept;
}

void round_figures(Json& table, int digits) {
  for (Json& value : table) {
    if (value.is_number_float()) value = significant(value.get<double>(), digits);
  }
}

// A figure that could not be had is null, and one that does not apply is left out.
Json derived_json(const Derived& derived, Level level) {
  Json json = derived;
  round_figures(json, 3);
  if (level != Level::kModel) json.erase("joules_per_token");
  if (!derived.cycles_from) json.erase("cycles_from");
  if (!derived.instructions_from) json.erase("instructions_from");
  return json;
}

// Results and workloads are most of the file, so they leave out what says nothing.
Json result_json(ArmResult result, const CellVerdict& cell) {
  if (!cell.headline() || cell.claim < 0) result.profile.clear();  // the samples have every one
  Json json = without_nulls(Json(result));
  round_figures(json, 4);
  round_figures(json["counters"], 4);
  round_figures(json["profile"], 3);
  round_figures(json["disturbed"], 2);
  for (Json& op : json["ops"]) round_figures(op, 3);
  for (const char* table : {"counters", "profile", "disturbed", "ops", "node_shares"}) {
    if (json[table].empty()) json.erase(table);
  }
  if (result.derived.cycles_from || result.derived.instructions_from ||
      result.derived.joules_per_token) {
    json["derived"] = derived_json(result.derived, cell.workload.level());
  }
  return json;
}

Json workload_json(const Workload& workload) {
  Json defaults = {{"placement", Placement::kSpread}};
  std::visit([&]<class Shape>(const Shape& /*shape*/) { to_json(defaults, Shape{}); },
             workload.shape);
  Json json = workload;
  for (const auto& field : defaults.items()) {
    if (json[field.key()] == field.value()) json.erase(field.key());
  }
  return json;
}

Json cell_json(const CellVerdict& cell) {
  const Workload& workload = cell.workload;
  Json json = {
      {"scenario", cell.scenario},
      {"level", workload.level()},
      {"phase", workload.phase},
      {"op", cell.op},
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
  if (cell.baseline_result) json["baseline_result"] = result_json(*cell.baseline_result, cell);
  if (cell.candidate_result) json["candidate_result"] = result_json(*cell.candidate_result, cell);
  return json;
}

Json claim_json(const ClaimVerdict& claim) {
  Json json = without_nulls(Json(claim));
  json["survives_to"] = claim.survives_to ? name_of(*claim.survives_to) : "none";
  if (!claim.notes.empty()) json["notes"] = claim.notes;
  json["why"] = claim.why.empty() ? Json() : Json(claim.why);
  return json;
}

// It repeats enough of the fastest rival's cell to be read alone.
Json target_json(const TargetVerdict& target, const CellVerdict& cell) {
  Json json = {{"scenario", cell.scenario},     {"level", cell.workload.level()},
               {"phase", cell.workload.phase},  {"format", cell.workload.format},
               {"label", label(cell.workload)}, {"candidate", cell.candidate},
               {"ratio", cell.ratio},           {"interval", cell.interval}};
  json["target"] = goal_json(target.number, target.goal);
  json.update(without_nulls(Json(target)));
  return json;
}

Json likwid_json(const LikwidResult& result) {
  if (result.record.cell < 0) return {{"reason", result.record.reason}};
  Json json = {
      {"id", result.id}, {"level", result.workload.level()}, {"label", label(result.workload)}};
  to_json(json, result.record);
  json.erase("cell");
  json.erase("arm");
  return json;
}

}  // namespace

std::string verdicts_document(const Verdicts& verdicts) {
  Json json = {{"schema", kSchemaVersion}, {"complete", verdicts.complete},
               {"roofs", verdicts.roofs},  {"claims", Json::array()},
               {"cells", Json::array()},   {"controls", Json::array()}};
  json["coverage"] = verdicts.coverage;
  if (verdicts.changed) json["changed"] = *verdicts.changed;
  for (const ClaimVerdict& claim : verdicts.claims) json["claims"].push_back(claim_json(claim));
  for (const CellVerdict& cell : verdicts.cells) json["cells"].push_back(cell_json(cell));
  for (const CellVerdict& cell : verdicts.controls) json["controls"].push_back(cell_json(cell));
  for (const TargetVerdict& target : verdicts.targets)
    json["targets"].push_back(target_json(target, verdicts.cell_of(target)));
  if (!verdicts.uncounted.empty()) json["uncounted"] = verdicts.uncounted;
  for (const LikwidResult& result : verdicts.likwid) json["likwid"].push_back(likwid_json(result));
  return json_document(std::move(json));
}

}  // namespace tb
