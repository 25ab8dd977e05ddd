#include <algorithm>
#include <nlohmann/json.hpp>

#include "variants/proof.h"

namespace tb {
namespace {

constexpr auto kStatusNames = std::to_array<std::string_view>({"pass", "fail", "not_run"});

template <class Enum, class Names>
Enum enum_named(const Names& names, const Json& name) {
  const auto found = std::ranges::find(names, name.get<std::string>());
  if (found == names.end()) throw std::runtime_error("a proof holds the unknown " + name.dump());
  return static_cast<Enum>(found - names.begin());
}

Json path_json(const TracedPath& path) {
  return {{"k", path.k},
          {"instructions_per_32_weights", path.instructions_per_32_weights},
          {"highest_isa", path.highest_isa},
          {"vector_bits", path.vector_bits},
          {"fingerprint", path.fingerprint}};
}

TracedPath path_from_json(const Json& json) {
  return {json.at("k"), json.at("instructions_per_32_weights"), json.at("highest_isa"),
          json.at("vector_bits"), json.at("fingerprint")};
}

Json trace_json(const Trace& trace) {
  if (!trace.traced) return {{"traced", false}, {"reason", trace.reason}};
  return {
      {"traced", true}, {"one_token", path_json(trace.one_token)}, {"tile", path_json(trace.tile)}};
}

Trace trace_from_json(const Json& json) {
  if (!json.at("traced").get<bool>()) return {.reason = json.at("reason")};
  return {.traced = true,
          .one_token = path_from_json(json.at("one_token")),
          .tile = path_from_json(json.at("tile"))};
}

}  // namespace

std::string_view to_string(ProofStatus status) {
  return kStatusNames.at(static_cast<size_t>(status));
}

Json to_json(const Proof& proof) {
  return {{"id", proof.id},
          {"status", to_string(proof.status)},
          {"how", proof.emulated ? "emulated" : "native"},
          {"failure", to_string(proof.failure)},
          {"reason", proof.reason},
          {"parity",
           {{"cases", proof.parity.cases},
            {"results", proof.parity.results},
            {"differing", proof.parity.differing},
            {"worst_error", proof.parity.worst_error}}},
          {"trace", trace_json(proof.trace)}};
}

Proof proof_from_json(const Json& json) {
  const Json& parity = json.at("parity");
  return {.id = json.at("id"),
          .status = enum_named<ProofStatus>(kStatusNames, json.at("status")),
          .emulated = json.at("how") == "emulated",
          .reason = json.at("reason"),
          .failure = enum_named<Failure>(kFailureNames, json.at("failure")),
          .parity = {.cases = parity.at("cases"),
                     .results = parity.at("results"),
                     .differing = parity.at("differing"),
                     .worst_error = parity.at("worst_error")},
          .trace = trace_from_json(json.at("trace"))};
}

}  // namespace tb
