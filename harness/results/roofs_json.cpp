// The stored form of the roofs.
#include "results/json_text.h"
#include "results/run_json.h"

namespace tb {

void to_json(Json& json, const ComputeRoof& value) {
  json = {{"tier", value.tier}, {"sequence", value.sequence}, {"gmac_s", value.gmac_s}};
  if (value.chain_gmac_s == 0) return;
  json["chain_gmac_s"] = significant(value.chain_gmac_s, 4);
  json["step_cycles"] = significant(value.step_cycles, 3);
  json["latency_cycles"] = significant(value.latency_cycles, 3);
  json["chains"] = value.chains();
}

void from_json(const Json& json, ComputeRoof& value) {
  TB_GET_FIELD(tier)
  TB_GET_FIELD(sequence)
  TB_GET_FIELD(gmac_s)
  TB_GET_FIELD(chain_gmac_s)
  TB_GET_FIELD(step_cycles)
  TB_GET_FIELD(latency_cycles)
}

void to_json(Json& json, const Roofs& value) {
  json = {{"bandwidth", value.bandwidth}, {"compute", value.compute}};
  if (!value.clocks.empty()) json["clocks"] = value.clocks;
}

void from_json(const Json& json, Roofs& value) {
  TB_GET_FIELD(bandwidth)
  TB_GET_FIELD(compute)
  TB_GET_FIELD(clocks)
}

}  // namespace tb
