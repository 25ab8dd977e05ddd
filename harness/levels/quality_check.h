// What each arm does to a model's output. Nothing here is timed.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "arms/arm.h"
#include "levels/trial.h"
#include "model/quality.h"

namespace tb {

// The reference for a model that only the arms' own engines can run.
inline constexpr const char* kBaselineAsReference = "the baseline";

struct QualitySetting {
  int64_t tokens = 0;     // of text; 0 turns the check off
  std::string text;       // a file of token ids; empty: sampled from the model
  std::string reference;  // a float GGUF file; empty: the same weights with float activations
};

struct ArmQuality {
  bool finite = true;  // if not, the rest is meaningless
  Divergence from_reference;
  Perplexity perplexity;
};

struct PairQuality {
  int baseline = 0;
  int candidate = 0;
  Divergence from_baseline;
  std::optional<int64_t> first_divergence;  // of greedy output, counted from 0
};

struct Quality {
  int64_t tokens = 0;
  int64_t greedy_tokens = 0;
  Perplexity reference_perplexity;
  std::vector<std::optional<ArmQuality>> arms;
  std::vector<PairQuality> pairs;  // those whose arms are both finite
  // The mean KL divergence of `best` from the reference: what quantizing activations costs.
  double floor_kl = 0;
};

struct ArmPair {
  int baseline = 0;
  int candidate = 0;
};

// Whitespace- or comma-separated integers. Throws InputError naming the line of a bad one.
std::vector<int32_t> read_token_ids(const std::filesystem::path& path, int64_t vocabulary);

// Runs the arms that `pairs` name through the path of the workload's phase: one batch for prefill,
// token by token for decode. A file runs whole, since a slice of it predicts nothing.
// `on_arm` is told which arm is about to run, or -1.
Quality check_quality(const Workload& workload, const QualitySetting& quality,
                      const TrialSetting& setting, Bench& bench, std::span<Arm* const> arms,
                      std::span<const ArmPair> pairs, void (*on_arm)(int));

}  // namespace tb
