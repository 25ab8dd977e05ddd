#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <memory>
#include <nlohmann/json.hpp>
#include <random>
#include <ranges>
#include <set>

#include "arms/arm_choice.h"
#include "arms/ggml_choice.h"
#include "cli/commands.h"
#include "machine/topology.h"
#include "variants/controls.h"
#include "variants/proof.h"
#include "variants/registry.h"
#include "vectors/vectors.h"

namespace tb::cli {
namespace {

struct VerifyOptions {
  std::vector<std::string> arms;
  bool emulate = false;
  std::optional<std::string> vectors;
  uint64_t seed = std::random_device()();
  bool json = false;
};

struct Verification {
  std::optional<VectorReport> vectors;
  std::vector<Proof> variants;
  std::vector<Proof> quantizers;
  std::vector<ControlResult> controls;
};

Variant emulated_or_excused(Variant variant) {
  if (auto emulated = emulated_variant(variant)) return *emulated;
  variant.unavailable += "; no emulated module runs it (see the option TIERBENCH_EMULATION)";
  return variant;
}

std::vector<Variant> variants_to_verify(const VerifyOptions& options) {
  std::vector<Variant> chosen = options.arms.empty() ? all_variants() : std::vector<Variant>{};
  ArmContext context;
  for (const std::string& arm : options.arms) note_path(arm, context);
  for (const std::string& arm : options.arms) {
    if (is_ggml_arm(arm)) continue;
    for (const Variant& variant : variants_of_arm(arm, context)) {
      if (std::ranges::count(chosen, variant.id, &Variant::id) == 0) chosen.push_back(variant);
    }
  }
  for (Variant& variant : chosen) {
    if (options.emulate && variant.kernel == nullptr && variant.load_failure == Failure::kNone)
      variant = emulated_or_excused(variant);
  }
  return chosen;
}

// In the format that an arm names, or else in each that the build has.
std::vector<ArmChoice> builds_to_verify(const VerifyOptions& options) {
  std::vector<ArmChoice> builds;
  ArmContext context;
  for (const std::string& arm : options.arms) note_path(arm, context);
  for (const std::string& arm : options.arms | std::views::filter(is_ggml_arm)) {
    const Format* named = named_format(arm, context);
    for (const Format& format : all_formats()) {
      if (named != nullptr ? named == &format : format.has_kernels())
        std::ranges::copy(choose_arms(arm, format, context), std::back_inserter(builds));
    }
  }
  return builds;
}

// Those of every module that holds one of the variants.
std::vector<Proof> verify_quantizers(const std::vector<Variant>& variants, uint64_t seed) {
  std::vector<Proof> proofs;
  for (const Variant& member : one_per_module(variants)) {
    for (Proof& proof : prove_quantizers(*member.module, seed)) {
      proof.emulated = member.emulated;
      proofs.push_back(std::move(proof));
    }
  }
  return proofs;
}

std::string trace_in_words(const Trace& trace) {
  if (!trace.traced) return "untraced: " + trace.reason;
  return fmt::format("{:.1f} / {:.1f} instructions, {}",
                     trace.one_token.instructions_per_32_weights,
                     trace.tile.instructions_per_32_weights, trace.tile.highest_isa);
}

void print_verify_line(ProofStatus status, std::string_view subject, std::string_view detail) {
  const std::string word = status == ProofStatus::kFail ? "FAIL" : name_of(status);
  fmt::print("{:<8}{:<33} {}\n", word, subject, detail);
  std::fflush(stdout);
}

void print_proof(const Proof& proof) {
  if (proof.status != ProofStatus::kPass) {
    print_verify_line(proof.status, proof.id, proof.reason);
    return;
  }
  const Parity& parity = proof.parity;
  print_verify_line(proof.status, proof.id,
                    fmt::format("{:>4} of {} differ, worst {:.0e}; {}{}", parity.differing,
                                parity.results, parity.worst_error, trace_in_words(proof.trace),
                                proof.requantized() ? "; requantized" : ""));
}

template <class Results>
int64_t count_status(const Results& results, ProofStatus status) {
  return std::ranges::count(results, status, &Results::value_type::status);
}

template <class Results>
void print_tally(std::string_view what, const Results& results) {
  fmt::print("{}: {} passed, {} failed, {} not run\n", what,
             count_status(results, ProofStatus::kPass), count_status(results, ProofStatus::kFail),
             count_status(results, ProofStatus::kNotRun));
}

// One line for all the checks of a file that were skipped for one reason.
void print_vector_notes(const VectorReport& report) {
  for (const VectorNote& note : report.failed) {
    print_verify_line(ProofStatus::kFail, note.file,
                      fmt::format("{}: {}: {}", note.name, note.subject, note.reason));
  }
  std::map<std::pair<std::string, std::string>, std::vector<std::string>> skipped_cases;
  for (const VectorNote& note : report.skipped) {
    skipped_cases[{note.file, note.reason}].push_back(note.name);
  }
  for (const auto& [key, cases] : skipped_cases) {
    print_verify_line(ProofStatus::kNotRun, key.first,
                      fmt::format("{} skipped: {} ({})", cases.size(), key.second,
                                  fmt::join(std::set(cases.begin(), cases.end()), ", ")));
  }
}

void print_verification(const Verification& result, uint64_t seed) {
  for (const Proof& proof : result.quantizers) {
    if (proof.status != ProofStatus::kPass) print_proof(proof);
  }
  for (const ControlResult& control : result.controls) {
    const bool caught = control.status == ProofStatus::kPass;
    print_verify_line(
        control.status, "control " + control.name,
        caught ? fmt::format("caught: {}", name_of(control.expected)) : control.reason);
  }
  if (result.vectors) print_vector_notes(*result.vectors);
  fmt::print("\n");
  print_tally("variants", result.variants);
  print_tally("quantizers", result.quantizers);
  print_tally("controls", result.controls);
  if (result.vectors) {
    fmt::print("vectors: {} passed, {} failed, {} skipped\n", result.vectors->passed,
               result.vectors->failed.size(), result.vectors->skipped.size());
  }
  fmt::print("seed: {}\n", seed);
}

Json vectors_json(const VectorReport& report) {
  const auto notes_json = [](const std::vector<VectorNote>& notes) {
    Json list = Json::array();
    for (const auto& [file, name, subject, reason] : notes) {
      list.push_back({{"file", file}, {"case", name}, {"subject", subject}, {"reason", reason}});
    }
    return list;
  };
  return {{"passed", report.passed},
          {"failed", report.failed.size()},
          {"skipped", report.skipped.size()},
          {"failures", notes_json(report.failed)},
          {"skips", notes_json(report.skipped)}};
}

Json verification_json(const Verification& result, uint64_t seed) {
  Json json = {{"seed", seed},
               {"variants", Json::array()},
               {"quantizers", Json::array()},
               {"controls", Json::array()}};
  for (const Proof& proof : result.variants) json["variants"].push_back(to_json(proof));
  for (const Proof& proof : result.quantizers) {
    Json& entry = json["quantizers"].emplace_back(to_json(proof));
    entry.erase("parity");
    entry.erase("trace");
  }
  for (const ControlResult& control : result.controls) {
    json["controls"].push_back({{"name", control.name},
                                {"status", name_of(control.status)},
                                {"expected", name_of(control.expected)},
                                {"reason", control.reason}});
  }
  if (result.vectors) json["vectors"] = vectors_json(*result.vectors);
  return json;
}

int run_verify(const VerifyOptions& options) {
  const std::vector<Variant> variants = variants_to_verify(options);
  const std::vector<ArmChoice> builds = builds_to_verify(options);
  if (variants.empty() && builds.empty()) throw std::runtime_error("no module has been built");
  // First, so that a bad folder is refused at once.
  std::optional<VectorReport> vectors;
  if (options.vectors) vectors = check_vectors(*options.vectors, variants);

  ProofOptions proving{.jobs = all_threads(host_topology(), Placement::kSpread)};
  if (!options.json) {
    fmt::print(
        "Results that differ from the reference's bits, the worst error, and instructions per "
        "32 weights for one token / a full tile.\n");
    proving.on_done = print_proof;
  }
  std::vector<Proof> proofs = prove_all(variants, options.seed, proving);
  for (const ArmChoice& build : builds) {
    for (const Proof& proof : prove_ggml_arm(build, options.seed)) {
      proofs.push_back(proof);
      if (proving.on_done) proving.on_done(proof);
    }
  }
  const Verification result{
      .vectors = vectors,
      .variants = std::move(proofs),
      .quantizers = verify_quantizers(variants, options.seed),
      .controls = run_controls(options.seed, proving.jobs),
  };
  if (options.json) {
    fmt::print("{}\n", verification_json(result, options.seed)
                           .dump(2, ' ', false, Json::error_handler_t::replace));
  } else {
    print_verification(result, options.seed);
  }
  const int64_t failures = count_status(result.variants, ProofStatus::kFail) +
                           count_status(result.quantizers, ProofStatus::kFail) +
                           count_status(result.controls, ProofStatus::kFail);
  return failures == 0 && (!vectors || vectors->failed.empty()) ? 0 : 1;
}

Action define_verify(CLI::App& app) {
  auto options = std::make_shared<VerifyOptions>();
  app.add_option(
      "arms", options->arms,
      "Such as q8_0/r4@avx2, file:kernel.cpp or ggml:DIR; without a format or a tier, all of them "
      "(default: all)");
  app.add_flag("--emulate", options->emulate, "Run the tiers that this CPU lacks under emulation");
  app.add_option("--vectors", options->vectors, "Also check the golden vectors in this folder")
      ->type_name("DIR");
  app.add_option("--seed", options->seed, "Replay the cases of an earlier run")
      ->check(CLI::NonNegativeNumber);
  app.add_flag("--json", options->json, "Print JSON");
  return [options] { return run_verify(*options); };
}

const Registration kVerifyCommand({"verify", "Prove variants by parity and the instruction trace",
                                   30, define_verify});

}  // namespace
}  // namespace tb::cli
