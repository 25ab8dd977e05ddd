#include "arms/file/file_kind.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <algorithm>
#include <array>
#include "arms/variant/variant_kind.h"
#include "proof/kernel_code.h"
#include "variants/dotnet.h"
#include "variants/dotnet_module.h"
#include "variants/foreign_module.h"
#include "variants/guest_module.h"
#include "variants/module.h"
#include "variants/registry.h"

namespace tb {
namespace {

namespace fs = std::filesystem;

// ".c++" comes before ".c", which a '+' may follow.
constexpr auto kFileExtensions =
    std::to_array<std::string_view>({".cpp", ".cc", ".cxx", ".c++", ".c", ".C", ".cs", ".so"});

// Once its module is loaded, a file's kernel is a variant like our own.
class FileKind final : public VariantKind {
 public:
  std::string name() const override { return "file"; }

  // A path may hold any character, so it ends at the last extension that a mark or nothing follows.
  size_t path_length(std::string_view rest) const override {
    for (size_t dot = rest.size(); dot-- > 0;) {
      for (const std::string_view extension : kFileExtensions) {
        if (!rest.substr(dot).starts_with(extension)) continue;
        const size_t end = dot + extension.size();
        if (end == rest.size() || rest.substr(end, 1).find_first_of("#@+:") == 0) return end;
      }
    }
    throw InputError(fmt::format("file:{}: the file's name must end in one of {}", rest,
                                 fmt::join(kFileExtensions, " ")));
  }

  const Format* named_format(const ArmId& id, const ArmContext& context) const override {
    const std::vector<ArmChoice> arms = resolve_all(id, context);
    const Format* first = arms.front().format;
    return std::ranges::count(arms, first, &ArmChoice::format) == std::ssize(arms) ? first
                                                                                   : nullptr;
  }

  std::vector<ArmChoice> resolve(const ArmId& id, const Format& format,
                                 const ArmContext& context) const override {
    std::vector<ArmChoice> arms = resolve_all(id, context);
    if (ArmChoice& first = arms.front(); first.format_unknown) {
      first.format = first.variant->format = &format;
      first.variant->activations = find_format(format.usual_activations);
      first.info.activations = format.usual_activations;
    }
    std::erase_if(arms, [&](const ArmChoice& arm) { return arm.format != &format; });
    if (arms.empty())
      throw InputError(fmt::format("{}: holds no {} kernel", id.text(), format.name));
    return arms;
  }

  std::vector<ArmChoice> resolve_all(const ArmId& typed, const ArmContext& context) const override {
    const fs::path path = context.locate(typed.path);
    if (!fs::is_regular_file(path))
      throw InputError((context.folder / typed.path).string() + ": no such file");
    ArmId id = typed;
    id.path = context.short_name(path);
    const Tier* tier = id.tier.empty() ? nullptr : &tier_named(id.tier, typed.text());
    const bool is_csharp = path.extension() == ".cs";
    const bool is_library = path.extension() == ".so";
    if (!id.compiler.empty() && (is_csharp || is_library)) {
      throw InputError(typed.text() + (is_csharp
                                           ? ": .NET compiles it; DOTNET_ROOT chooses which"
                                           : ": a prebuilt module has been compiled already"));
    }
    if (is_csharp) return load_csharp(id, typed.path, path, tier, context);
    if (is_library && is_plain_library(path)) return load_vec_dot(id, typed.path, path, tier);
    if (is_library) return load(id, typed.path, adopt_module(path), tier);

    check_compiler(typed, context);
    if (tier == nullptr) tier = find_tier(best_module().tier);
    const bool foreign = tier->architecture != host_cpu().architecture;
    const std::string excuse = foreign ? unusable_reason(*tier) : excuse_for(typed, *tier, context);
    if (!excuse.empty()) return {unloaded(id, tier, excuse, Failure::kNone)};
    std::vector<ArmChoice> arms =
        load(id, typed.path, compile_module(path, *tier, compiler_of(id, context)), tier);
    for (ArmChoice& arm : arms) arm.variant->source = arm.format_unknown ? "" : path;
    return arms;
  }

  ArmChoice reopen(const ArmId& id, const Format& /*format*/,
                   const FilePaths& files) const override {
    const Tier& tier = tier_named(id.tier, id.text());
    return kernels_named(id, id.path, guest_variants(module_of(id, files), tier)).front();
  }

 private:
  // Stands for all the kernels of a file that cannot be built for this machine, or loaded.
  [[nodiscard]] ArmChoice unloaded(ArmId id, const Tier* tier, const std::string& reason,
                                   Failure failure) const {
    if (tier != nullptr) id.tier = tier->name;
    ArmChoice arm = arm_of(id, {.tier = tier != nullptr ? tier : find_tier("scalar"),
                                .layout = "plain",
                                .unavailable = reason,
                                .load_failure = failure});
    arm.format_unknown = true;
    return arm;
  }

  // `file` is the path as typed, for messages, in these four.

  [[nodiscard]] std::vector<ArmChoice> load_csharp(const ArmId& id, const std::string& file,
                                                   const fs::path& path, const Tier* tier,
                                                   const ArmContext& context) const {
    if (tier == nullptr) tier = find_tier(best_module().tier);
    if (!installed_dotnet() && !context.portable) throw InputError(file + ": " + kNoDotnet);
    // The JIT would quietly use less than a tier that the CPU lacks.
    const std::string excuse = installed_dotnet() ? unusable_reason(*tier) : kNoDotnet;
    if (!excuse.empty()) return {unloaded(id, tier, excuse, Failure::kNone)};
    return load(id, file, compile_csharp_module(path, *tier), tier);
  }

  [[nodiscard]] std::vector<ArmChoice> load_vec_dot(const ArmId& id, const std::string& file,
                                                    const fs::path& path, const Tier* tier) const {
    if (id.format.empty() || id.kernel.empty()) {
      throw InputError(fmt::format(
          "{0}: not a module: no tierbench_module; for a plain vec_dot in it, name the format and "
          "the function, as in file:{0}#q8_0/my_vec_dot",
          file));
    }
    const Tier& own = tier != nullptr ? *tier : *find_tier(best_module().tier);
    ArmId named = id;
    const Format& format = judged_format(lower_case(id.format), file);
    named.format = format.name;
    std::vector<ArmChoice> arms =
        load(named, file, wrap_vec_dot(path, format, id.kernel, own, tier != nullptr), &own);
    arms.front().files[id.path] = path;  // which is loaded where it lies, for its own libraries
    return arms;
  }

  [[nodiscard]] std::vector<ArmChoice> load(const ArmId& id, const std::string& file,
                                            const fs::path& module, const Tier* tier) const {
    std::vector<Variant> variants;
    try {
      variants = guest_variants(module, try_module(module, tier));
    } catch (const LoadFailure& failure) {
      // Code for a tier that this CPU lacks is not wrong for crashing here.
      const std::string unusable = tier != nullptr ? unusable_reason(*tier) : "";
      if (!unusable.empty()) return {unloaded(id, tier, unusable, Failure::kNone)};
      return {unloaded(id, tier, failure.reason, failure.kind)};
    } catch (const InputError& error) {
      throw InputError(replaced(error.what(), module.string(), file));
    }
    return kernels_named(id, file, std::move(variants));
  }

  [[nodiscard]] std::vector<ArmChoice> kernels_named(const ArmId& wanted, const std::string& file,
                                                     std::vector<Variant> variants) const {
    if (variants.empty())
      throw InputError(file +
                       ": registers no kernel; add a line such as TB_VEC_DOT(q8_0, my_vec_dot)");
    std::vector<ArmChoice> arms;
    std::vector<std::string> known;
    for (Variant& variant : variants) {
      known.push_back(variant.name);
      if (!wanted.kernel.empty() && wanted.kernel != variant.name) continue;
      if (!wanted.format.empty() && wanted.format != variant.format->name) continue;
      // A file's only kernel needs no name, but a plain library may have any number.
      const bool named = variants.size() > 1 || variant.summary == kWrappedVecDot;
      ArmId id = wanted;
      id.format = named ? variant.format->name : "";
      id.kernel = named ? variant.name : "";
      id.tier = variant.tier->name;
      // Arms share weights by their layout's name. Two drafts, tiers, compilers or kernels of a
      // file may pack differently under one.
      if (variant.kernel != nullptr && variant.kernel->pack != nullptr)
        variant.layout += "-" + packer_identity(variant);
      arms.push_back(arm_of(id, variant));
    }
    if (!arms.empty()) return arms;
    const std::string typed = ArmId{.format = wanted.format, .kernel = wanted.kernel}.text();
    throw InputError(
        fmt::format("{}: no kernel is named '{}'; {}", file, typed, suggestion(typed, known)));
  }
};

}  // namespace

const ArmKind& file_kind() {
  static const FileKind kind;
  return kind;
}

}  // namespace tb
