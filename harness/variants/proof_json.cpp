#include "support/json_fields.h"
#include "variants/proof.h"

namespace tb {

TB_JSON_FIELDS(TracedPath, k, instructions_per_32_weights, highest_isa, vector_bits, fingerprint)
TB_JSON_FIELDS(CodeFingerprints, multiply, prepare, pack)

namespace {

Json trace_json(const Trace& trace) {
  if (!trace.traced) return {{"traced", false}, {"reason", trace.reason}};
  return {{"traced", true}, {"one_token", trace.one_token}, {"tile", trace.tile}};
}

Trace trace_from_json(const Json& json) {
  if (!json.at("traced").get<bool>()) return {.reason = json.at("reason")};
  return {.traced = true,
          .one_token = json.at("one_token").get<TracedPath>(),
          .tile = json.at("tile").get<TracedPath>()};
}

}  // namespace

Json to_json(const Proof& proof) {
  Json json = {{"id", proof.id},
               {"status", proof.status},
               {"how", proof.emulated ? "emulated" : "native"},
               {"failure", proof.failure},
               {"reason", proof.reason},
               {"parity",
                {{"cases", proof.parity.cases},
                 {"results", proof.parity.results},
                 {"differing", proof.parity.differing},
                 {"worst_error", proof.parity.worst_error}}},
               {"trace", trace_json(proof.trace)}};
  if (proof.code) json["code"] = *proof.code;
  return json;
}

Proof proof_from_json(const Json& json) {
  const Json& parity = json.at("parity");
  return {.id = json.at("id"),
          .status = json.at("status").get<ProofStatus>(),
          .emulated = json.at("how") == "emulated",
          .reason = json.at("reason"),
          .failure = json.at("failure").get<Failure>(),
          .parity = {.cases = parity.at("cases"),
                     .results = parity.at("results"),
                     .differing = parity.at("differing"),
                     .worst_error = parity.at("worst_error")},
          .trace = trace_from_json(json.at("trace")),
          .code = json.value("code", Json()).get<std::optional<CodeFingerprints>>()};
}

}  // namespace tb
