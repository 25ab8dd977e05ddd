#include "levels/quality_check.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <sstream>

#include "model/synthetic.h"
#include "support/files.h"
#include "variants/registry.h"

namespace tb {
namespace {

constexpr int64_t kPromptTokens = 4;

// Extends `text` to `length` tokens, each picked from the logits after those before it.
template <class Evaluator, class Pick>
std::vector<int32_t> generate(Evaluator& model, std::vector<int32_t> text, int64_t length,
                              Pick pick) {
  model.set_position(0);
  std::span<const int32_t> fresh = text;
  while (std::ssize(text) < length) {
    const std::span<const float> row = model.evaluate(fresh, Logits::kLast);
    text.push_back(all_finite(row) ? pick(row) : 0);
    fresh = std::span(text).last(1);
  }
  return text;
}

std::vector<float> logits_of(ModelJob& job, std::span<const int32_t> text, Phase phase) {
  job.set_position(0);
  const size_t step = phase == Phase::kDecode ? 1 : text.size();
  std::vector<float> logits;
  for (size_t first = 0; first < text.size(); first += step) {
    const std::span<const float> rows = job.evaluate(text.subspan(first, step), Logits::kAll);
    logits.insert(logits.end(), rows.begin(), rows.end());
  }
  return logits;
}

// A given text, or else one that the model writes.
template <class Evaluator>
std::vector<int32_t> choose_text(Evaluator& model, int64_t vocabulary,
                                 std::span<const int32_t> given, const QualitySetting& quality,
                                 const TrialSetting& setting) {
  if (!given.empty()) return {given.begin(), given.end()};
  Random random(derive_seed(setting.seed, "text"));
  return generate(model, random_tokens(1, vocabulary, setting.seed), quality.tokens,
                  [&](std::span<const float> row) { return sample_token(row, random); });
}

struct ReferenceOutput {
  std::vector<int32_t> text;
  std::vector<float> logits;
  double floor_kl = 0;
};

ReferenceOutput reference_in_floats(const Model& model, std::span<const int32_t> given,
                                    const QualitySetting& quality, const TrialSetting& setting,
                                    CellResources& resources) {
  Engine writer(model, resources.pool, resources.store,
                {.choose = best_variant_if_any, .context = quality.tokens});
  std::vector<int32_t> text = choose_text(writer, model.config.vocabulary, given, quality, setting);
  Model reference = model;
  if (!quality.reference.empty()) {
    reference = describe_file(setting.files.at(quality.reference));
    load_weights(reference, resources.arena, setting.seed);
  }
  Engine engine(reference, resources.pool, resources.store, {.context = std::ssize(text)});
  const std::span<const float> logits = engine.evaluate(text, Logits::kAll);
  writer.set_position(0);
  const Divergence floor =
      divergence(logits, writer.evaluate(text, Logits::kAll), model.config.vocabulary);
  return {std::move(text), {logits.begin(), logits.end()}, floor.mean_kl};
}

ReferenceOutput reference_by_arm(Arm& arm, const Model& model, Phase phase,
                                 std::span<const int32_t> given, const QualitySetting& quality,
                                 const TrialSetting& setting) {
  const auto job = arm.load_model(model, quality.tokens);
  ReferenceOutput output;
  output.text = choose_text(*job, model.config.vocabulary, given, quality, setting);
  output.logits = logits_of(*job, output.text, phase);
  return output;
}

struct ArmOutput {
  std::vector<float> logits;
  std::vector<int32_t> greedy;
};

// One context: the `given` tokens, or else quality.tokens of a text that the model writes.
Quality check_context(const Model& model, Phase phase, std::span<const int32_t> given,
                      int64_t greedy_tokens, const QualitySetting& quality,
                      const TrialSetting& setting, CellResources& resources,
                      std::span<Arm* const> arms, std::span<const ArmPair> pairs,
                      void (*on_arm)(int)) {
  const int64_t vocabulary = model.config.vocabulary;
  if (pairs.empty()) throw std::runtime_error("no pair of arms is left");
  const int first_baseline = model.foreign.empty() && quality.reference != kBaselineAsReference
                                 ? -1
                                 : pairs.front().baseline;
  on_arm(first_baseline);
  const ReferenceOutput expected =
      first_baseline < 0
          ? reference_in_floats(model, given, quality, setting, resources)
          : reference_by_arm(*arms[first_baseline], model, phase, given, quality, setting);
  const std::vector<int32_t>& text = expected.text;
  const std::vector<float>& reference = expected.logits;
  if (!all_finite(reference)) throw std::runtime_error("the reference's logits are not finite");

  Quality result{.tokens = std::ssize(text),
                 .greedy_tokens = greedy_tokens,
                 .reference_perplexity = perplexity(reference, text, vocabulary)};
  result.arms.resize(arms.size());
  result.floor_kl = std::isfinite(expected.floor_kl) ? expected.floor_kl : 0;
  const int64_t greedy_length = kPromptTokens + result.greedy_tokens;

  std::map<int, ArmOutput> outputs;
  const auto run_arm = [&](int arm) {
    if (outputs.contains(arm)) return;
    on_arm(arm);
    const auto job = arms[arm]->load_model(model, std::max(quality.tokens, greedy_length));
    ArmOutput& output = outputs[arm];
    output.logits = logits_of(*job, text, phase);
    output.greedy =
        generate(*job, {text.begin(), text.begin() + kPromptTokens}, greedy_length, top_token);
    on_arm(-1);
    result.arms[arm] = !all_finite(output.logits)
                           ? ArmQuality{.finite = false}
                           : ArmQuality{true, divergence(reference, output.logits, vocabulary),
                                        perplexity(output.logits, text, vocabulary)};
  };
  for (const auto [baseline, candidate] : pairs) {
    run_arm(baseline);
    run_arm(candidate);
    if (!result.arms[baseline]->finite || !result.arms[candidate]->finite) continue;
    const ArmOutput& first = outputs[baseline];
    const ArmOutput& second = outputs[candidate];
    PairQuality pair{baseline, candidate, divergence(first.logits, second.logits, vocabulary)};
    const auto differing = std::ranges::mismatch(first.greedy, second.greedy).in1;
    if (differing != first.greedy.end()) {
      pair.first_divergence = differing - first.greedy.begin() - kPromptTokens;
    }
    result.pairs.push_back(pair);
  }
  return result;
}

}  // namespace

std::vector<int32_t> read_token_ids(const std::filesystem::path& path, int64_t vocabulary) {
  std::string content = read_file(path);
  if (content.starts_with("\xEF\xBB\xBF")) content.erase(0, 3);
  std::istringstream lines(content);
  std::vector<int32_t> ids;
  int number = 0;
  for (std::string line; std::getline(lines, line);) {
    ++number;
    for (const std::string& word : split(line, " \t,;[]")) {
      const int32_t id = whole_number<int32_t>(word).value_or(-1);
      if (id < 0 || id >= vocabulary) {
        throw InputError(fmt::format("{}:{}: '{}' is not a token id from 0 to {}", path.string(),
                                     number, word.substr(0, 40), vocabulary - 1));
      }
      ids.push_back(id);
    }
  }
  if (std::ssize(ids) <= kPromptTokens) {
    throw InputError(fmt::format("{}: holds {} token ids; at least {} are needed", path.string(),
                                 ids.size(), kPromptTokens + 1));
  }
  return ids;
}

Quality check_quality(const Workload& workload, const QualitySetting& quality,
                      const TrialSetting& setting, CellResources& resources,
                      std::span<Arm* const> arms, std::span<const ArmPair> pairs,
                      void (*on_arm)(int)) {
  const auto model = loaded_model(
      workload, workload.model().synthetic ? workload.model().layers : 0, setting, resources);
  std::vector<int32_t> text;
  if (!quality.text.empty())
    text = read_token_ids(setting.files.at(quality.text), model->config.vocabulary);
  text.resize(std::min(std::ssize(text), quality.tokens));
  QualitySetting context = quality;
  context.tokens = std::min(quality.tokens, quality.chunk.value_or(quality.tokens));
  if (quality.chunk) resources.serves_several_cells = true;  // so that an engine serves every chunk

  std::optional<Quality> all;
  std::span<const int32_t> left = text;
  do {
    const auto given = left.first(std::min(std::ssize(left), context.tokens));
    left = left.subspan(given.size());
    const Quality one = check_context(*model, workload.phase, given, all ? 0 : context.tokens / 2,
                                      context, setting, resources, arms, pairs, on_arm);
    all = all ? pooled(*all, one) : one;
  } while (std::ssize(left) > kPromptTokens);
  return *all;
}

}  // namespace tb
