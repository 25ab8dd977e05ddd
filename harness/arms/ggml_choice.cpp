#include "arms/ggml_choice.h"

#include <fmt/core.h>

#include <map>
#include <tuple>

#include "ggml/build_proof.h"
#include "support/error.h"
#include "support/name_text.h"
#include "support/text.h"

namespace tb {
namespace {

std::vector<std::shared_ptr<const GgmlBuild>> open_isas(const std::filesystem::path& folder,
                                                        const std::string& typed) {
  const GgmlTree tree = find_ggml_tree(folder);
  if (typed.empty()) return {best_ggml_build(tree)};
  std::vector<std::shared_ptr<const GgmlBuild>> builds;
  std::vector<std::string> known;
  for (const auto& [isa, library] : tree.cpu_libraries) {
    if (same_name(typed, "all") || same_name(typed, isa))
      builds.push_back(open_ggml_build(tree, isa));
    if (!isa.empty()) known.push_back(isa);
  }
  if (!builds.empty()) return builds;
  throw InputError(fmt::format("{}: it has no CPU library for '{}'; {}", folder.string(), typed,
                               known.empty() ? "it has a single one" : suggestion(typed, known)));
}

// "ggml:base", under which the run knows the folder.
std::string folder_key(const std::string& name) {
  return ArmText{.kind = ArmText::Kind::kGgml, .path = name}.variant_text();
}

ArmChoice build_as_arm(const std::string& name, const std::filesystem::path& folder,
                       const std::shared_ptr<const GgmlBuild>& build, const Format& format) {
  ArmChoice choice;
  choice.ggml = build;
  choice.files[folder_key(name)] = folder;
  Variant& variant = choice.variant;
  variant.name = folder_key(name) + (build->isa.empty() ? "" : "@" + build->isa);
  variant.id = fmt::format("{}/{}", format.name, variant.name);
  variant.format = &format;
  variant.activations = format.has_kernels() ? find_format(format.usual_activations) : &format;
  variant.tier = build->tier;
  variant.exactness = TB_REORDERED;
  variant.layout = "plain";
  variant.compiler = utf8_text(build->compiler);
  variant.flags = utf8_text(build->options);
  variant.source_hash = build->hash;
  if (!build->unavailable.empty()) {
    variant.unavailable = variant.name + ": " + utf8_text(build->unavailable);
  } else if (!build->formats.contains(&format)) {
    variant.unavailable = fmt::format("{} has no {}", variant.name, format.name);
  }
  return choice;
}

ArmChoice absent_peer(const std::string& name, const Format& format) {
  const auto build = std::make_shared<GgmlBuild>();
  build->tier = find_tier("scalar");
  build->unavailable = fmt::format("it was not given; add --peer {}=DIR", name);
  ArmChoice choice = build_as_arm(name, {}, build, format);
  choice.files.clear();
  return choice;
}

}  // namespace

std::string peer_name(const ArmText& arm) {
  const bool braced =
      arm.kind == ArmText::Kind::kGgml && arm.path.starts_with('{') && arm.path.ends_with('}');
  return braced ? arm.path.substr(1, arm.path.size() - 2) : "";
}

std::vector<ArmChoice> ggml_choices(const ArmText& arm, const Format& format,
                                    const ArmContext& context) {
  const std::string peer = peer_name(arm);
  if (!peer.empty() && !context.peers.contains(peer)) return {absent_peer(peer, format)};
  const std::filesystem::path folder =
      peer.empty() ? context.locate_folder(arm.path) : context.peers.at(peer);
  std::string name = peer.empty() ? short_name(folder, context.paths) : name_as_text(peer);
  if (name.find_first_of("@:") != std::string::npos) name += "/";  // where an id's path ends
  std::vector<ArmChoice> choices;
  for (const auto& build : open_isas(folder, arm.tier))
    choices.push_back(build_as_arm(name, folder, build, format));
  return choices;
}

ArmChoice reopen_ggml_arm(const ArmText& id, const Format& format, const FilePaths& files) {
  const auto folder = files.find(folder_key(id.path));
  if (folder == files.end())
    throw InputError(id.variant_text() + ": the run no longer says where its build is");
  // A rival may be of another format than its cell.
  const Format* own = find_format(id.kernel.substr(0, id.kernel.find('/')));
  return build_as_arm(id.path, folder->second, open_isas(folder->second, id.tier).front(),
                      own != nullptr ? *own : format);
}

std::string matrix_proof_id(const ArmChoice& arm) {
  return arm.variant.id + (arm.ggml_repacks ? "" : ":no-repack") + " MUL_MAT";
}

std::vector<Proof> prove_ggml_arm(const ArmChoice& arm, uint64_t seed) {
  const Format& format = *arm.variant.format;
  std::vector<Proof> proofs = {{.id = arm.variant.id}, {.id = matrix_proof_id(arm)}};
  if (arm.runnable() && format.has_kernels()) {
    // Both of a build's modes have the same vec_dot.
    static std::map<std::tuple<const GgmlBuild*, std::string, uint64_t>, Proof> dots;
    const auto [dot, is_new] = dots.try_emplace({arm.ggml.get(), arm.variant.id, seed});
    if (is_new) dot->second = prove_with(proofs[0], dot_checks(*arm.ggml, format, seed), seed);
    return {dot->second,
            prove_with(proofs[1], graph_checks(*arm.ggml, format, arm.ggml_repacks, seed), seed)};
  }
  for (Proof& proof : proofs) {
    proof.reason = arm.runnable() ? fmt::format("there is no reference for {}", format.name)
                                  : arm.variant.unavailable;
  }
  return proofs;
}

}  // namespace tb
