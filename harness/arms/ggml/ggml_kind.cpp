#include "arms/ggml/ggml_kind.h"

#include <fmt/format.h>
#include <algorithm>
#include <set>
#include "arms/ggml/ggml_arm.h"
#include "arms/parse.h"
#include "ggml/build_proof.h"
#include "ggml/runtime.h"
#include "support/name_text.h"

namespace tb {
namespace {

using SharedBuild = std::shared_ptr<const GgmlBuild>;

constexpr std::string_view kNoRepack = "no-repack";
constexpr double kRepackBytesPerSecond = 0.6e9;
constexpr double kEngineStartSeconds = 0.3;

const SharedBuild& build_of(const ArmChoice& arm) {
  return std::any_cast<const SharedBuild&>(arm.details);
}

bool repacks(const ArmChoice& arm) { return !arm.info.id.has_mode(kNoRepack); }

// "ggml:base", under which the run knows the folder.
std::string folder_key(const ArmId& id) { return ArmId{id.kind, id.path}.text(); }

// "ggml:base@haswell".
std::string library_name(const ArmId& id) {
  return ArmId{.kind = id.kind, .path = id.path, .tier = id.tier}.text();
}

std::vector<SharedBuild> open_isas(const std::filesystem::path& folder, const std::string& typed) {
  const GgmlTree tree = find_ggml_tree(folder);
  if (typed.empty()) return {best_ggml_build(tree)};
  std::vector<SharedBuild> builds;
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

// The proof of the build's vec_dot, and the proof of its graphs.
std::array<Proof, 2> prove_build(const ArmChoice& arm, uint64_t seed) {
  std::array<Proof, 2> proofs = {{{.id = arm.info.variant}, {.id = arm.info.matrix_variant}}};
  if (!arm.runnable() || !arm.format->has_kernels()) {
    proofs[0].reason = proofs[1].reason =
        arm.runnable() ? fmt::format("there is no reference for {}", arm.format->name)
                       : arm.info.unavailable;
    return proofs;
  }
  // Both of a build's modes have the same vec_dot.
  static std::map<std::tuple<const GgmlBuild*, std::string, uint64_t>, Proof> dots;
  const GgmlBuild& build = *build_of(arm);
  const auto [dot, is_new] = dots.try_emplace({&build, arm.info.variant, seed});
  if (is_new) dot->second = prove_with(proofs[0], dot_checks(build, *arm.format, seed), seed);
  return {dot->second,
          prove_with(proofs[1], graph_checks(build, *arm.format, repacks(arm), seed), seed)};
}

class GgmlKind final : public ArmKind {
 public:
  std::string name() const override { return "ggml"; }
  std::vector<std::string> modes() const override { return {std::string(kNoRepack)}; }
  bool own_engine() const override { return true; }

  // It ends at the first '@' or ':' after its last slash.
  size_t path_length(std::string_view rest) const override {
    const size_t length = std::min(rest.find_first_of("@:", rest.rfind('/') + 1), rest.size());
    if (length == 0) throw InputError("'ggml:' needs a folder, as in ggml:../llama.cpp");
    return length;
  }

  std::filesystem::path locate(const ArmId& id, const ArmContext& context) const override {
    return context.locate_folder(id.path);
  }

  std::vector<ArmChoice> resolve(const ArmId& typed, const Format& format,
                                 const ArmContext& context) const override {
    if (!typed.compiler.empty())
      throw InputError(typed.text() + ": a build has been compiled already");
    const std::string peer = peer_name(typed);
    ArmId id = typed;
    id.path = name_as_text(peer);
    if (!peer.empty() && !context.peers.contains(peer)) {
      const GgmlBuild absent{
          .tier = find_tier("scalar"),
          .unavailable = fmt::format("it was not given; add --peer {}=DIR", peer)};
      return {arm_of(id, std::make_shared<GgmlBuild>(absent), format)};
    }
    const std::filesystem::path folder =
        peer.empty() ? locate(typed, context) : context.peers.at(peer);
    if (peer.empty()) id.path = context.short_name(folder);
    if (id.path.find_first_of("@:") != std::string::npos) id.path += "/";  // see `path_length`
    std::vector<ArmChoice> arms;
    for (const SharedBuild& build : open_isas(folder, typed.tier))
      arms.emplace_back(arm_of(id, build, format)).files[folder_key(id)] = folder;
    return arms;
  }

  // A target's rival may be of another format than its cell.
  ArmChoice reopen(const ArmId& id, const Format& format, const FilePaths& files) const override {
    const auto folder = files.find(folder_key(id));
    if (folder == files.end())
      throw InputError(id.code().text() + ": the run no longer says where its build is");
    const Format* own = find_format(id.format);
    return arm_of(id, open_isas(folder->second, id.tier).front(), own != nullptr ? *own : format);
  }

  std::optional<ArmId> equivalent(const ArmChoice& arm,
                                  std::span<const Format* const> formats) const override {
    const auto has_other_layout = [&](const Format* each) {
      return build_of(arm)->repacked.contains(each);
    };
    if (repacks(arm) || std::ranges::any_of(formats, has_other_layout)) return {};
    return arm.info.id.without_mode(kNoRepack);
  }

  void check_capacity(std::span<const ArmChoice* const> baselines,
                      std::span<const ArmChoice* const> candidates) const override {
    std::set<std::pair<SharedBuild, int>> copies;
    for (const ArmChoice* arm : baselines)
      copies.insert({{build_of(*arm), 0}, {build_of(*arm), 1}});
    for (const ArmChoice* arm : candidates) copies.emplace(build_of(*arm), 0);
    if (copies.size() <= kMostGgmlCopies) return;
    throw InputError(fmt::format(
        "one run can hold {} ggml libraries, a baseline counting twice, and this needs {}",
        kMostGgmlCopies, copies.size()));
  }

  std::vector<Proof> prove(std::span<const ArmChoice> arms, uint64_t seed,
                           const ProofOptions& options) const override {
    std::vector<Proof> proofs;
    for (const ArmChoice& arm : arms) {
      if (arm.runnable() && options.on_start) options.on_start(arm.id());
      for (const Proof& proof : prove_build(arm, seed)) {
        proofs.push_back(proof);
        if (options.on_done) options.on_done(proof);
      }
    }
    return proofs;
  }

  std::string why_unfit(const ArmChoice& arm, const Workload& workload) const override {
    if (workload.level() != Level::kModel || !build_of(arm)->tree.llama.empty()) return {};
    return library_name(arm.info.id) + " has no libllama.so, and so no engine";
  }

  // Its graphs are far faster than its vec_dot, by routes that need a larger batch.
  Workload rehearsal(const Format& format, Phase phase) const override {
    Workload workload = ArmKind::rehearsal(format, phase);
    if (phase == Phase::kPrefill) workload.tokens = 128;
    workload.shape = GemmShape{.k = 2048, .rows = 256};
    return workload;
  }

  ArmOverhead overhead(const ArmChoice& arm, const Workload& w, double plain_bytes,
                       bool control) const override {
    ArmOverhead cost = ArmKind::overhead(arm, w, plain_bytes, control);
    cost.checked_in_floats = true;
    if (w.level() == Level::kKernel) return cost;

    const GgmlBuild& build = *build_of(arm);
    const bool at_model = w.level() == Level::kModel;
    const bool synthetic = at_model ? w.model().synthetic : w.gemm().synthetic;
    const bool has_other_layout = build.repacked.contains(arm.format);
    // ik_llama.cpp copies even the weights that it has no other layout for.
    if (repacks(arm) && (has_other_layout || build.tree.ik || !synthetic))
      cost.weight_copies.push_back(arm.id() + (control ? " control" : ""));
    if (repacks(arm) && has_other_layout)
      cost.set_up_seconds += plain_bytes / kRepackBytesPerSecond;
    if (arm.format->name != w.format) cost.weight_copies.emplace_back(arm.format->name);
    if (!at_model) return cost;

    cost.weight_copies.emplace_back("the file that is written for engines");
    cost.set_up_seconds += kEngineStartSeconds;
    cost.evaluates_context = true;
    return cost;
  }

  void prepare(const ArmChoice& arm, Level deepest) const override {
    if (deepest == Level::kModel && !build_of(arm)->tree.llama.empty())
      engine_program(*build_of(arm));
  }

  std::unique_ptr<Arm> instantiate(const ArmChoice& arm, CellResources& resources,
                                   bool control) const override {
    return make_ggml_arm({build_of(arm), arm.format, repacks(arm), control ? 1 : 0, arm.id()},
                         resources);
  }

 private:
  [[nodiscard]] ArmChoice arm_of(ArmId id, const SharedBuild& build, const Format& format) const {
    id.format = format.name;
    id.tier = build->isa;
    ArmId graphs = id;
    graphs.slower_percent = 0;
    ArmChoice arm{.kind = this, .format = &format, .details = build};
    arm.info = {
        .id = id,
        .variant = id.code().text(),
        .tier = build->tier->name,
        .features = build->tier->features,
        .exactness = Exactness::kReordered,
        .activations = std::string(format.has_kernels() ? format.usual_activations : format.name),
        .layout = "plain",
        .compiler = utf8_text(build->compiler),
        .flags = utf8_text(build->options),
        .source_hash = build->hash,
        .build = build->description,
        .matrix_variant = graphs.text() + " MUL_MAT",
        .own_engine = true};
    if (!build->unavailable.empty()) {
      arm.info.unavailable = library_name(id) + ": " + utf8_text(build->unavailable);
    } else if (!build->formats.contains(&format)) {
      arm.info.unavailable = fmt::format("{} has no {}", library_name(id), format.name);
      arm.lacks_format = true;
    }
    return arm;
  }
};

}  // namespace

const ArmKind& ggml_kind() {
  static const GgmlKind kind;
  return kind;
}

}  // namespace tb
