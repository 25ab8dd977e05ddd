#include "results/untyped_parts.h"

#include <fmt/core.h>

#include <algorithm>
#include <functional>

#include "results/json_text.h"

namespace tb {
namespace {

// An object whose fields may be absent.
class UntypedObject {
 public:
  UntypedObject(const Json& json, std::string place) : json_(json), place_(std::move(place)) {
    if (!json.is_object()) throw InputError(fmt::format("damaged: {} is not an object", place_));
  }

  template <class Fits>
  void expect(std::initializer_list<const char*> keys, Fits fits, const char* kind) const {
    for (const char* key : keys) {
      if (!json_.contains(key) || std::invoke(fits, json_.at(key))) continue;
      throw InputError(fmt::format("damaged: {}.{} is not {}", place_, key, kind));
    }
  }

  [[nodiscard]] UntypedObject child(const std::string& key) const {
    return {part_of(json_, key), place_ + "." + key};
  }

 private:
  const Json& json_;
  std::string place_;
};

bool is_list_of_names(const Json& json) {
  return json.is_array() && std::ranges::all_of(json, &Json::is_string);
}

void validate_machine_fields(const Json& json) {
  const UntypedObject machine(json, "machine");
  machine.expect({"cpu", "architecture", "microarchitecture", "folder"}, &Json::is_string, "text");
  machine.expect({"cores"}, &Json::is_number_integer, "a whole number");
  machine.expect({"features", "disabled_tiers"}, is_list_of_names, "a list of names");
  if (!json.contains("counters")) return;
  const UntypedObject counters = machine.child("counters");
  for (const auto& item : json.at("counters").items()) {
    counters.child(item.key()).expect({"reason"}, &Json::is_string, "text");
  }
}

void validate_proof_fields(const Json& json, const std::string& variant) {
  const UntypedObject proof(json, "proofs." + variant);
  proof.expect({"status", "how", "reason"}, &Json::is_string, "text");
  if (!json.contains("trace")) return;
  const UntypedObject trace = proof.child("trace");
  trace.expect({"traced"}, &Json::is_boolean, "true or false");
  const bool traced = json.at("trace").value("traced", false);
  for (const std::string name : {"one_token", "tile"}) {
    if (!json.at("trace").contains(name) && !(traced && name == "tile")) continue;
    const UntypedObject path = trace.child(name);
    path.expect({"k"}, &Json::is_number_integer, "a whole number");
    path.expect({"instructions_per_32_weights"}, &Json::is_number, "a number");
    path.expect({"highest_isa"}, &Json::is_string, "text");
  }
}

}  // namespace

void validate_untyped_parts(const Run& run) {
  validate_machine_fields(run.machine);
  for (const auto& [variant, proof] : run.proofs) validate_proof_fields(proof, variant);
}

}  // namespace tb
