#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <memory>
#include <random>
#include <set>

#include "arms/arms.h"
#include "arms/parse.h"
#include "arms/variant/variant_kind.h"
#include "cli/commands.h"
#include "machine/placement.h"
#include "proof/attention_proof.h"
#include "proof/mutants.h"
#include "proof/proof.h"
#include "proof/vectors/vectors.h"
#include "records/run_json.h"
#include "variants/registry.h"

namespace tb {

TB_JSON_WRITER(MutantResult, name, status, expected, reason)

}  // namespace tb

namespace tb::cli {
namespace {

struct VerifyOptions {
  std::vector<std::string> arms;
  std::string oracle;
  bool emulate = false;
  std::optional<std::string> vectors;
  uint64_t seed = std::random_device()();
  bool json = false;
};

struct Verification {
  std::optional<VectorReport> vectors;
  std::vector<Proof> variants;
  std::vector<Proof> quantizers;
  std::vector<Proof> attention;
  std::vector<MutantResult> mutants;
};

bool names_attention(const ArmId& id) {
  return id.kind.empty() && id.format.empty() && same_name(id.kernel, "attention");
}

// Of the tiers that are asked for, those that can run.
std::vector<AttentionVariant> attention_to_verify(const VerifyOptions& options) {
  std::set<const Tier*> tiers;
  for (const std::string& typed :
       options.arms.empty() ? std::vector<std::string>{"attention"} : options.arms) {
    const ArmId id = parse_arm(typed);
    if (!names_attention(id)) continue;
    const Tier* named = id.tier.empty() ? nullptr : &tier_named(id.tier, typed);
    if (named != nullptr && !attention_of(*named, options.emulate))
      throw InputError(typed + ": no module that can run here holds it");
    for (const Tier& tier : all_tiers()) {
      if (named == nullptr || named == &tier) tiers.insert(&tier);
    }
  }
  std::vector<AttentionVariant> variants;
  for (const Tier* tier : tiers) {
    if (const auto variant = attention_of(*tier, options.emulate)) variants.push_back(*variant);
  }
  return variants;
}

std::vector<ArmChoice> arms_to_verify(const VerifyOptions& options) {
  std::vector<ArmChoice> arms;
  if (options.arms.empty()) {
    for (const Variant& variant : all_variants()) arms.push_back(variant_kind().arm_of(variant));
  }
  std::vector<ArmId> ids(options.arms.size());
  std::ranges::transform(options.arms, ids.begin(), parse_arm);
  std::erase_if(ids, names_attention);
  ArmContext context;
  for (const ArmId& id : ids) note_path(id, context);
  open_oracle(options.oracle);
  for (const ArmId& id : ids) add_formats_of(id, context);
  for (const ArmId& id : ids) {
    for (ArmChoice& arm : kind_of(id).resolve_all(id, context)) {
      const auto proofs_of = [](const ArmChoice& each) {
        return std::tie(each.info.variant, each.info.matrix_variant);
      };
      if (std::ranges::count(arms, proofs_of(arm), proofs_of) == 0) arms.push_back(std::move(arm));
    }
  }
  for (ArmChoice& arm : arms) {
    std::optional<Variant>& variant = arm.variant;
    if (!options.emulate || !variant || arm.runnable() || variant->load_failure != Failure::kNone)
      continue;
    if (auto emulated = emulated_variant(*variant)) {
      variant = std::move(emulated);
    } else {
      variant->unavailable += "; no emulated module runs it (see the option TIERBENCH_EMULATION)";
    }
  }
  return arms;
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
                                proof.requantizes ? "; requantized" : ""));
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
  for (const MutantResult& mutant : result.mutants) {
    const bool caught = mutant.status == ProofStatus::kPass;
    print_verify_line(mutant.status, "mutant " + mutant.name,
                      caught ? fmt::format("caught: {}", name_of(mutant.expected)) : mutant.reason);
  }
  if (result.vectors) print_vector_notes(*result.vectors);
  fmt::print("\n");
  print_tally("variants", result.variants);
  print_tally("quantizers", result.quantizers);
  if (!result.attention.empty()) print_tally("attention", result.attention);
  print_tally("mutants", result.mutants);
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
               {"variants", result.variants},
               {"quantizers", result.quantizers},
               {"attention", result.attention},
               {"controls", result.mutants}};
  for (Json& entry : json["quantizers"]) {
    entry.erase("parity");
    entry.erase("trace");
  }
  if (result.vectors) json["vectors"] = vectors_json(*result.vectors);
  return json;
}

int run_verify(const VerifyOptions& options) {
  const std::vector<ArmChoice> arms = arms_to_verify(options);
  const std::vector<AttentionVariant> attention = attention_to_verify(options);
  if (arms.empty() && attention.empty()) throw std::runtime_error("no module has been built");
  std::vector<Variant> variants;
  for (const ArmChoice& arm : arms) {
    if (arm.variant) variants.push_back(*arm.variant);
  }
  // First, so that a bad folder is refused at once.
  Verification result;
  if (options.vectors) result.vectors = check_vectors(*options.vectors, variants);

  ProofOptions proving{.jobs = parallel_jobs()};
  if (!options.json) {
    fmt::print(
        "Results that differ from the reference's bits, the worst error, and instructions per "
        "32 weights for one token / a full tile.\n");
    proving.on_done = print_proof;
  }
  result.variants = prove_arms(arms, options.seed, proving);
  result.attention = prove_attention(attention, options.seed, proving);
  result.quantizers = verify_quantizers(variants, options.seed);
  result.mutants = run_mutants(options.seed, proving.jobs);
  if (options.json) {
    fmt::print("{}\n", verification_json(result, options.seed)
                           .dump(2, ' ', false, Json::error_handler_t::replace));
  } else {
    print_verification(result, options.seed);
  }
  const int64_t failures = count_status(result.variants, ProofStatus::kFail) +
                           count_status(result.quantizers, ProofStatus::kFail) +
                           count_status(result.attention, ProofStatus::kFail) +
                           count_status(result.mutants, ProofStatus::kFail);
  return failures == 0 && (!result.vectors || result.vectors->failed.empty()) ? 0 : 1;
}

Action define_verify(CLI::App& app) {
  auto options = std::make_shared<VerifyOptions>();
  app.add_option("arms", options->arms,
                 "Such as q8_0/r4@avx2, attention, file:kernel.cpp or ggml:DIR; without a format "
                 "or a tier, all of them "
                 "(default: all)");
  app.add_option("--oracle", options->oracle, kOracleHelp)->type_name("ggml:DIR");
  app.add_flag("--emulate", options->emulate, "Run the tiers that this CPU lacks under emulation");
  add_value(app, "--vectors", options->vectors, "DIR",
            "Also check the golden vectors in this folder");
  app.add_option("--seed", options->seed, "Replay the cases of an earlier run")
      ->check(CLI::NonNegativeNumber);
  app.add_flag("--json", options->json, "Print JSON");
  return [options] { return run_verify(*options); };
}

const Registration kVerifyCommand({"verify", "Prove variants by parity and the instruction trace",
                                   30, define_verify});

}  // namespace
}  // namespace tb::cli
