#include "render/findings.h"
#include "support/json_fields.h"
#include "support/json_text.h"

namespace tb {
namespace {

Json or_null(const std::string& text) { return text.empty() ? Json() : Json(text); }

Json machine_json(const MachineName& machine) {
  return {{"cpu", machine.label()},
          {"cpu_folder", machine.folder},
          {"disabled_tiers", machine.disabled_tiers}};
}

std::string archive_document(const char* key, Json entries, const Archive& archive) {
  Json json = {{"schema", kSchemaVersion}, {"runs", archive.runs.size()}};
  json["skipped"] = archive.skipped;
  json[key] = std::move(entries);
  return json_document(std::move(json));
}

Json found_cell_json(const CellVerdict& cell) {
  return {{"level", cell.workload.level()}, {"verdict", cell.verdict},       {"ratio", cell.ratio},
          {"interval", cell.interval},      {"label", label(cell.workload)}, {"axis", cell.axis},
          {"reason", cell.reason},          {"checked", cell.checked}};
}

}  // namespace

inline void to_json(Json& json, const Finding& finding) {
  const ClaimVerdict& claim = *finding.claim;
  json = {{"format", claim.format},
          {"baseline", claim.baseline},
          {"candidate", claim.candidate},
          {"phase", claim.phase},
          {"outcome", finding.outcome()},
          {"survives_to", claim.survives_to ? name_of(*claim.survives_to) : "none"},
          {"negative", claim.negative},
          {"why", or_null(finding.why())},
          {"dominated_by", or_null(claim.dominated_by)},
          {"scenario", claim.scenario},
          {"run", finding.stored->folder.string()},
          {"started", finding.stored->run.started}};
  json.update(machine_json(finding.stored->machine));
  json["cells"] = Json::array();
  for (const CellVerdict* cell : finding.cells) json["cells"].push_back(found_cell_json(*cell));
}

inline void to_json(Json& json, const Support& support) {
  const Pairing& pairing = support.pairing;
  json = {{"rival", support.rival},
          {"level", pairing.level()},
          {"verdict", pairing.verdict},
          {"ratio", pairing.ratio.value},
          {"interval", std::array{pairing.ratio.low, pairing.ratio.high}},
          {"label", label(*pairing.workload)},
          {"checked", pairing.stored->checked()},
          {"run", pairing.stored->folder.string()}};
}

inline void to_json(Json& json, const Recommendation& result) {
  const auto if_chosen = [&](const Json& value) { return result.variant.empty() ? Json() : value; };
  json = {{"format", result.key.format},
          {"phase", result.key.phase},
          {"variant", or_null(result.variant)},
          {"dispatched", or_null(result.dispatched)},
          {"tier", if_chosen(result.info.tier)},
          {"exactness", if_chosen(result.info.exactness)},
          {"source_hash", if_chosen(result.info.source_hash)},
          {"compiler", if_chosen(result.info.compiler)},
          {"level", if_chosen(result.level)},
          {"best_not_requantized", or_null(result.best_not_requantized)},
          {"unsettled", result.unsettled},
          {"notes", result.notes}};
  json.update(machine_json(result.key.machine));
  json["evidence"] = result.evidence;
}

std::string findings_json(const Findings& findings, const Archive& archive) {
  return archive_document("findings", findings.found, archive);
}

std::string recommendations_json(std::span<const Recommendation> results, const Archive& archive) {
  return archive_document("recommendations", results, archive);
}

}  // namespace tb
