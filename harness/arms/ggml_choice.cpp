#include "arms/ggml_choice.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>

#include "ggml/build_proof.h"
#include "support/error.h"
#include "support/text.h"

namespace tb {
namespace {

bool is_home(const std::filesystem::path& folder) {
  const char* home = std::getenv("HOME");
  std::error_code missing;
  return home != nullptr && std::filesystem::equivalent(folder, home, missing);
}

// The folder's name, and as many of its parents' as tell it from the run's other builds.
std::string enlist_build(const std::filesystem::path& typed, FilePaths& files) {
  const std::filesystem::path folder = std::filesystem::canonical(typed);
  std::string label = folder.filename();
  bool telling = !label.starts_with("build") && label != "install" && label != "prefix";
  for (auto parent = folder.parent_path();; parent = parent.parent_path()) {
    // A home folder's name is a user's.
    const bool last = is_home(parent) || !parent.has_filename();
    std::ranges::replace_if(label, [](char c) { return c == '@' || c == ':'; }, '-');
    if ((telling || last) && files.emplace("ggml:" + label, folder).first->second == folder)
      return "ggml:" + label;
    label = last ? label + "'" : parent.filename().string() + "-" + label;
    telling = true;
  }
}

std::shared_ptr<const GgmlBuild> open_isa(const std::filesystem::path& folder,
                                          const std::string& isa) {
  const GgmlTree tree = find_ggml_tree(folder);
  if (isa.empty()) return best_ggml_build(tree);
  const std::vector<std::string> known = ggml_isas(folder);
  for (const std::string& name : known) {
    if (same_name(name, isa)) return open_ggml_build(tree, name);
  }
  throw InputError(fmt::format("{}: it has no CPU library for '{}'; {}", folder.string(), isa,
                               known.empty() ? "it has a single one" : suggestion(isa, known)));
}

ArmChoice build_as_arm(const std::string& name, std::shared_ptr<const GgmlBuild> build,
                       const Format& format) {
  ArmChoice choice;
  Variant& variant = choice.variant;
  variant.name = build->isa.empty() ? name : name + "@" + build->isa;
  variant.id = fmt::format("{}/{}", format.name, variant.name);
  variant.format = &format;
  variant.activations = format.has_kernels() ? find_format(format.usual_activations) : &format;
  variant.tier = build->tier;
  variant.exactness = TB_REORDERED;
  variant.layout = "plain";
  variant.compiler = build->compiler;
  variant.flags = build->options;
  variant.source_hash = build->hash;
  if (!build->unavailable.empty()) {
    variant.unavailable = variant.name + ": " + build->unavailable;
  } else if (!build->formats.contains(&format)) {
    variant.unavailable = fmt::format("{} has no {}", name, format.name);
  }
  choice.ggml = std::move(build);
  return choice;
}

}  // namespace

GgmlArmText parse_ggml_arm(std::string_view text, const std::filesystem::path& base) {
  if (text.empty()) throw InputError("'ggml:' needs a folder, as in ggml:../llama.cpp");
  const auto folder_of = [&](std::string_view path) {
    // A shell expands no tilde after a colon.
    const char* home = std::getenv("HOME");
    return path.starts_with("~/") && home != nullptr ? std::filesystem::path(home) / path.substr(2)
                                                     : base / path;
  };
  const size_t at = text.rfind('@');
  if (at == std::string_view::npos || std::filesystem::is_directory(folder_of(text)))
    return {folder_of(text)};
  return {folder_of(text.substr(0, at)), std::string(text.substr(at + 1))};
}

std::vector<std::string> ggml_isas(const std::filesystem::path& folder) {
  std::vector<std::string> names;
  for (const auto& [isa, library] : find_ggml_tree(folder).cpu_libraries) {
    if (!isa.empty()) names.push_back(isa);
  }
  return names;
}

ArmChoice choose_ggml_arm(const GgmlArmText& arm, const Format& format, FilePaths& files) {
  auto build = open_isa(arm.folder, arm.isa);
  return build_as_arm(enlist_build(arm.folder, files), std::move(build), format);
}

ArmChoice reopen_ggml_arm(std::string_view name, const Format& format, const FilePaths& files) {
  const size_t at = std::min(name.find('@'), name.size());
  const std::string key(name.substr(0, at));
  if (!files.contains(key)) throw InputError(key + ": the run no longer knows where this build is");
  return build_as_arm(
      key, open_isa(files.at(key), std::string(name.substr(std::min(at + 1, name.size())))),
      format);
}

std::string matrix_proof_id(const ArmChoice& arm) {
  return arm.variant.id + (arm.ggml_repacks ? "" : ":no-repack") + " MUL_MAT";
}

std::vector<Proof> prove_ggml_arm(const ArmChoice& arm, uint64_t seed) {
  const Format& format = *arm.variant.format;
  std::vector<Proof> proofs = {{.id = arm.variant.id}, {.id = matrix_proof_id(arm)}};
  if (arm.runnable() && format.has_kernels()) {
    return {prove_with(proofs[0], dot_checks(*arm.ggml, format, seed), seed),
            prove_with(proofs[1], graph_checks(*arm.ggml, format, arm.ggml_repacks, seed), seed)};
  }
  for (Proof& proof : proofs) {
    proof.reason = arm.runnable() ? fmt::format("there is no reference for {}", format.name)
                                  : arm.variant.unavailable;
  }
  return proofs;
}

}  // namespace tb
