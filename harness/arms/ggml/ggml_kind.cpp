#include "arms/ggml/ggml_kind.h"

#include <fmt/format.h>
#include <algorithm>
#include <set>
#include "arms/ggml/ggml_arm.h"
#include "arms/ggml/ggml_proofs.h"
#include "arms/parse.h"
#include "ggml/plug_in.h"
#include "ggml/runtime.h"
#include "ggml/tokenizer.h"
#include "support/hash.h"
#include "support/name_text.h"
#include "variants/registry.h"

namespace tb {
namespace {

constexpr double kRepackBytesPerSecond = 0.6e9;
constexpr double kEngineStartSeconds = 0.3;

// "ggml:base", under which the run knows the folder.
std::string folder_key(const ArmId& id) { return ArmId{id.kind, id.path}.text(); }

// "ggml:base@haswell".
std::string library_name(const ArmId& id) {
  return ArmId{.kind = id.kind, .path = id.path, .tier = id.tier}.text();
}

// Empty if the build has the format, and weights can be made in it.
std::string lack_of_format(const GgmlBuild& build, const Format& format) {
  if (format.name == kAllFormats) return {};
  if (!build.types.contains(&format)) return fmt::format("has no {}", format.name);
  try {
    if (format.quantize == nullptr) format.samples();
    return {};
  } catch (const std::runtime_error& error) {
    return fmt::format("has no weights to be judged on: {}", error.what());
  }
}

class GgmlKind final : public ArmKind {
 public:
  std::string name() const override { return "ggml"; }
  std::vector<std::string> modes() const override {
    return {std::string(kNoRepack), std::string(kDense), std::string(kPlug),
            std::string(kSmallPages)};
  }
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

  const Format* named_format(const ArmId& id, const ArmContext& context) const override {
    if (same_name(id.format, kAllFormats)) return &add_format({kAllFormats});
    return ArmKind::named_format(id, context);
  }

  std::vector<ArmChoice> resolve(const ArmId& typed, const Format& format,
                                 const ArmContext& context) const override {
    if (!typed.compiler.empty())
      throw InputError(typed.text() + ": a build has been compiled already");
    if (typed.has_mode(kPlug) && typed.has_mode(kNoRepack))
      throw InputError(typed.text() + ": without repacking, llama.cpp offers a plug-in no weights");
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
    for (const SharedBuild& build : open_ggml_builds(folder, typed.tier)) {
      if (id.has_mode(kPlug)) at_place(typed.text(), [&] { require_pluggable(*build); });
      arms.emplace_back(arm_of(id, build, format)).files[folder_key(id)] = folder;
    }
    return arms;
  }

  // A target's rival may be of another format than its cell.
  ArmChoice reopen(const ArmId& id, const Format& format, const FilePaths& files) const override {
    const auto folder = files.find(folder_key(id));
    if (folder == files.end())
      throw InputError(id.code().text() + ": the run no longer says where its build is");
    const SharedBuild build = open_ggml_builds(folder->second, id.tier).front();
    const Format* own =
        id.format == kAllFormats ? &add_format({kAllFormats}) : find_format(id.format);
    return arm_of(id, build, own != nullptr ? *own : format);
  }

  std::optional<ArmId> equivalent(const ArmChoice& arm,
                                  std::span<const Format* const> formats) const override {
    const auto has_other_layout = [&](const Format* each) { return build_of(arm)->repacks(each); };
    if (repacks(arm) || std::ranges::any_of(formats, has_other_layout)) return {};
    return arm.info.id.without_mode(kNoRepack);
  }

  std::vector<int32_t> tokenize(const ArmChoice& arm, const std::filesystem::path& model,
                                const std::filesystem::path& text) const override {
    if (build_of(arm)->tree.llama.empty()) return ArmKind::tokenize(arm, model, text);
    return tokenize_file(*build_of(arm), model, text);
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
    return prove_builds(arms, seed, options);
  }

  ProofCost proof_cost(const ArmChoice& arm) const override { return build_proof_cost(arm); }

  std::string why_unfit(const ArmChoice& arm, const Workload& workload) const override {
    if (arm.info.id.has_mode(kDense) && workload.routed())
      return arm.id() + " is not proven for experts";
    if (workload.level() != Level::kModel &&
        (arm.info.id.has_mode(kPlug) || arm.info.id.has_mode(kSmallPages)))
      return arm.id() + " runs only in its engine, at model";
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
    if (w.level() == Level::kKernel || w.op() != nullptr) return cost;

    const GgmlBuild& build = *build_of(arm);
    const bool at_model = w.level() == Level::kModel;
    const bool synthetic = at_model ? w.model().synthetic : w.gemm().synthetic;
    const bool has_other_layout = build.repacks(arm.format);
    // ik_llama.cpp copies even the weights that it has no other layout for.
    if (repacks(arm) &&
        (has_other_layout || build.tree.ik || !synthetic || arm.info.id.has_mode(kPlug)))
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
    if (deepest == Level::kModel && arm.info.id.has_mode(kPlug))
      at_place(arm.id(), [&] { try_plug_in(*build_of(arm), best_for(*build_of(arm))); });
  }

  std::unique_ptr<Arm> instantiate(const ArmChoice& arm, CellResources& resources,
                                   bool control) const override {
    GgmlUse use{build_of(arm), arm.format, repacks(arm), control ? 1 : 0, arm.id()};
    if (arm.info.id.has_mode(kPlug)) use.plugged = best_for(*use.build);
    use.small_pages = arm.info.id.has_mode(kSmallPages);
    return make_ggml_arm(use, resources);
  }

  ArmChoice open_engine(const ArmId& id, const ArmContext& context) const override {
    if (!id.format.empty() || id != id.code() || same_name(id.tier, "all"))
      throw InputError(id.text() + ": an engine is one whole build, with no format or mode");
    ArmChoice engine = resolve(id, add_format({kAllFormats}), context).front();
    engine.info.id.format = engine.info.variant = engine.info.matrix_variant = "";
    const GgmlBuild& build = *build_of(engine);
    at_place(id.text(), [&] {
      require_pluggable(build);
      try_plug_in(build, {{best_variant(*find_format("q8_0"))}});
    });
    return engine;
  }

  std::string why_cannot_host(const ArmChoice& engine, const Format& format) const override {
    if (build_of(engine)->types.contains(&format)) return {};
    return fmt::format("{} has no {}", engine.id(), format.name);
  }

  std::unique_ptr<Arm> host(const ArmChoice& engine, const Variant& kernel,
                            CellResources& resources, bool control) const override {
    return make_ggml_arm(
        {build_of(engine), kernel.format, true, control ? 1 : 0, kernel.id, {{kernel}}, true},
        resources);
  }

 private:
  [[nodiscard]] ArmChoice arm_of(ArmId id, const SharedBuild& build, const Format& format) const {
    id.format = format.name;
    id.tier = build->isa;
    ArmId graphs = id;
    graphs.slower_percent = 0;
    ArmChoice arm{.kind = this, .format = &format, .details = build};
    arm.info = {.id = id,
                .variant = id.code().text(),
                .tier = build->tier->name,
                .features = build->tier->features,
                .exactness = Exactness::kReordered,
                .activations = format.has_kernels() ? std::string(format.usual_activations)
                               : build->types.contains(&format)
                                   ? build->types.at(&format).activations
                                   : "",
                .layout = "plain",
                .compiler = utf8_text(build->compiler),
                .flags = utf8_text(build->options),
                .source_hash = build->hash,
                .build = build->description,
                .matrix_variant = graphs.text() + " MUL_MAT",
                .own_engine = true};
    if (id.has_mode(kPlug) && build->unavailable.empty()) {
      const Plugged plugged = best_for(*build);
      std::string sources = build->hash + hash_of(read_file(plugged.attention->module_path));
      for (const Variant& kernel : plugged.kernels) sources += kernel.id + kernel.source_hash;
      arm.info.source_hash = hash_of(sources);
    }
    if (!build->unavailable.empty()) {
      arm.info.unavailable = library_name(id) + ": " + utf8_text(build->unavailable);
    } else if (const std::string lack = lack_of_format(*build, format); !lack.empty()) {
      arm.info.unavailable = library_name(id) + " " + lack;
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
