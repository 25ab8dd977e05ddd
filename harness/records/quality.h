// What each arm does to a model's output.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace tb {

// As llama-perplexity's default: each such piece of a long text is a context of its own.
inline constexpr int64_t kTextChunk = 512;

// The reference for a model that only the arms' own engines run.
inline constexpr const char* kBaselineAsReference = "the baseline";

struct QualitySetting {
  int64_t tokens = 0;     // of text; 0 turns the check off
  std::string text;       // a file of token ids; empty: sampled from the model
  std::string reference;  // a float GGUF file; empty: the same weights with float activations
  std::optional<int64_t> chunk;  // tokens in each context, if the text is divided
};

// Limits on a candidate's quality. They apply to trained weights only.
struct QualityGates {
  double max_kl_ratio = 10;  // its mean KL divergence from the reference, over the baseline's
  std::optional<double> max_mean_kl;  // these three are against the reference
  std::optional<double> max_worst_kl;
  std::optional<double> min_top_agreement;
  std::optional<double> max_perplexity_rise;  // relative to the baseline's
};

struct Divergence {
  double mean_kl = 0;  // KL(reference || candidate), in nats
  double worst_kl = 0;
  double top_agreement = 0;  // the fraction of rows with the same top token
  double largest_difference = 0;
};

struct Perplexity {
  double value = 0;
  double error = 0;  // one standard error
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

}  // namespace tb
