#include "scenario/quality_setting.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "levels/quality_check.h"
#include "support/hash.h"
#include "support/name_text.h"
#include "variants/library_cache.h"

namespace tb {

std::string enlist_file(const std::filesystem::path& path, FilePaths& files) {
  std::string name = name_as_text(path.filename().string());
  const std::filesystem::path absolute = std::filesystem::absolute(path).lexically_normal();
  if (files.emplace(name, absolute).first->second != absolute) {
    throw InputError(
        fmt::format("{}: another file of this run is also named {}", path.string(), name));
  }
  return name;
}

QualitySetting quality_setting(const Scenario& scenario, const ClaimSpec& claim, Request& request) {
  QualitySetting quality{
      scenario.quality_tokens.value_or(allowance_of(request.budget).quality_tokens)};
  // Both belong to a vocabulary, which synthetic weights do not have.
  if (claim.model.names.empty() || !request.files.contains(claim.model.names.front()))
    return quality;
  const int64_t vocabulary =
      describe_any_file(request.files.at(claim.model.names.front())).config.vocabulary;
  if (!scenario.quality_text.empty()) {
    read_token_ids(scenario.quality_text, vocabulary);
    quality.text = enlist_file(scenario.quality_text, request.files);
  }
  if (!scenario.quality_reference.empty()) {
    if (describe_file(scenario.quality_reference).config.vocabulary != vocabulary) {
      throw InputError(fmt::format("{}: its vocabulary is not that of {}",
                                   scenario.quality_reference, claim.model.names.front()));
    }
    quality.reference = enlist_file(scenario.quality_reference, request.files);
  }
  return quality;
}

QualitySetting with_text(QualitySetting quality, const std::filesystem::path& text,
                         const ClaimSpec& claim, const ResolvedPair& pair, Request& request) {
  if (claim.model.names.empty() || !request.files.contains(claim.model.names.front()))
    throw InputError("--text needs the vocabulary of a GGUF file; name one with --model");
  const std::filesystem::path model = request.files.at(claim.model.names.front());
  quality.text = name_as_text(text.filename().string());
  if (!request.files.contains(quality.text)) {
    const ArmChoice& arm = request.engine                  ? *request.engine
                           : pair.baseline.info.own_engine ? pair.baseline
                                                           : pair.candidate;
    const std::vector<int32_t> ids =
        at_place("--text", [&] { return arm.kind->tokenize(arm, model, text); });
    if (ids.size() < 8) throw InputError(text.string() + ": has fewer than 8 tokens");
    const std::string lines = fmt::format("{}\n", fmt::join(ids, "\n"));
    request.files[quality.text] = created_cache_dir() / ("tokens-" + hash_of(lines));
    replace_file(request.files[quality.text], lines);
  }
  quality.tokens = std::ssize(read_token_ids(request.files.at(quality.text), INT32_MAX));
  quality.chunk = kTextChunk;
  return quality;
}

}  // namespace tb
