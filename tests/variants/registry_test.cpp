#include "variants/registry.h"

#include <gmock/gmock.h>

#include "support/error.h"
#include "variants/best_choice.h"
#include "variants/module.h"
#include "variants/module_build.h"

namespace tb {
namespace {

using testing::HasSubstr;

const Format& q8_0_format() { return *find_format("q8_0"); }

std::string refusal_of(const ArmId& arm) {
  try {
    return "resolved to " + resolve_variant(arm, q8_0_format()).id;
  } catch (const InputError& error) {
    return error.what();
  }
}

TEST(Registry, EveryFormatHasRefDotAndBest) {
  for (const Format& format : all_formats()) {
    if (!format.has_kernels()) continue;
    EXPECT_NE(resolve_variant({.kernel = "ref", .tier = "scalar"}, format).kernel, nullptr)
        << format.name;
    EXPECT_NE(resolve_variant({.kernel = "dot"}, format).kernel, nullptr) << format.name;
    EXPECT_NE(best_variant(format).exactness, TB_REQUANTIZED) << format.name;
    EXPECT_EQ(resolve_variant({.kernel = "best"}, format).id, best_variant(format).id);
  }
}

TEST(Registry, NoUsableVariantOutranksBestOrDot) {
  const BestChoices& measured = best_choices(host_cpu().name, host_cpu().microarchitecture);
  for (const Variant& variant : all_variants()) {
    if (variant.kernel == nullptr) continue;
    EXPECT_LE(variant.tier, resolve_variant({.kernel = variant.name}, *variant.format).tier)
        << variant.id;
    if (variant.priority == 0 || variant.exactness == TB_REQUANTIZED) continue;
    const Variant& best = best_variant(*variant.format);
    // A measured choice has the rank of the variant that it replaces.
    const auto replaced = std::ranges::find_if(all_variants(), [&](const Variant& each) {
      return each.format == best.format && each.tier == best.tier && measured.contains(each.id);
    });
    const int priority = replaced != all_variants().end() ? replaced->priority : best.priority;
    EXPECT_LE(std::pair(variant.tier, variant.priority), std::pair(best.tier, priority))
        << variant.id;
  }
}

TEST(Registry, EveryVariantSaysHowItWasBuiltAndWhyItCannotRun) {
  for (const Variant& variant : all_variants()) {
    SCOPED_TRACE(variant.id);
    EXPECT_THAT(variant.flags, HasSubstr(variant.tier->flags));
    EXPECT_EQ(variant.source_hash.size(), 16);
    EXPECT_NE(variant.compiler, "");
    EXPECT_NE(variant.summary, "");
    EXPECT_EQ(variant.unavailable, unusable_reason(*variant.tier));
    EXPECT_EQ(variant.kernel == nullptr, !variant.unavailable.empty());
  }
}

// Or a build that lacks the tier would pass it over, and take the kernel from a lower one.
TEST(Registry, EveryVariantCanBeFoundInTheSources) {
  for (const Variant& variant : all_variants()) {
    EXPECT_TRUE(is_in_sources(variant.format->name, variant.name, variant.tier)) << variant.id;
  }
  EXPECT_FALSE(is_in_sources("q8_0", "r4", find_tier("scalar")));
}

// Without this, the trace could not catch a fallback.
TEST(Registry, EveryVectorKernelDeclaresInstructions) {
  for (const Variant& listed : all_variants()) {
    const Variant variant =
        listed.kernel != nullptr ? listed : emulated_variant(listed).value_or(listed);
    if (variant.kernel == nullptr) continue;
    if (variant.tier->name == "scalar" || variant.tier->name == "autovec") continue;
    EXPECT_TRUE(variant.kernel->instructions != nullptr && *variant.kernel->instructions != '\0')
        << variant.id;
  }
}

TEST(Registry, NamesAreTakenAsTyped) {
  EXPECT_EQ(format_of_arm({.format = "Q8_0", .kernel = "DOT", .tier = "Scalar"}), &q8_0_format());
  EXPECT_EQ(format_of_arm({.kernel = "dot", .tier = "scalar"}), nullptr);
  EXPECT_EQ(
      resolve_variant({.format = "Q8_0", .kernel = "DOT", .tier = "Scalar"}, q8_0_format()).id,
      "q8_0/dot@scalar");
  EXPECT_EQ(resolve_variant({.kernel = "best", .tier = "scalar"}, q8_0_format()).id,
            "q8_0/dot@scalar");
}

TEST(Registry, MistakesGetASuggestion) {
  EXPECT_THAT(refusal_of({.format = "q8_o", .kernel = "dot"}), HasSubstr("did you mean 'q8_0'?"));
  EXPECT_THAT(refusal_of({.format = "q8_0", .kernel = "dott"}), HasSubstr("did you mean 'dot'?"));
  EXPECT_THAT(refusal_of({.kernel = "dott", .tier = "neon"}), HasSubstr("did you mean 'dot'?"));
  EXPECT_THAT(refusal_of({.kernel = "dott", .tier = "avx2"}), HasSubstr("did you mean 'dot'?"));
  EXPECT_THAT(refusal_of({.kernel = "dot", .tier = "scaler"}), HasSubstr("did you mean 'scalar'?"));
  EXPECT_THAT(refusal_of({.kernel = "r4", .tier = "scalar"}), HasSubstr("not written for scalar"));
  EXPECT_THAT(refusal_of({.format = "q1_0", .kernel = "dot"}),
              HasSubstr("a q8_0 kernel is needed"));
}

TEST(Registry, ATierOfTheOtherArchitectureIsUnavailable) {
  const std::string tier = host_cpu().architecture == "x86_64" ? "neon" : "avx2";
  const Variant variant = resolve_variant({.kernel = "dot", .tier = tier}, q8_0_format());
  EXPECT_EQ(variant.id, "q8_0/dot@" + tier);
  EXPECT_EQ(variant.kernel, nullptr);
  EXPECT_THAT(variant.unavailable, HasSubstr(host_cpu().architecture));
}

TEST(Registry, ASecondCopyHasItsOwnCode) {
  const Variant& original = best_variant(q8_0_format());
  const Variant copy = second_copy(original);
  EXPECT_EQ(copy.id, original.id);
  EXPECT_NE(copy.kernel->multiply, original.kernel->multiply);
  EXPECT_NE(copy.module, original.module);
}

TEST(Module, AChildDescribesWhatOpeningWouldFind) {
  const Variant& best = best_variant(q8_0_format());
  const auto fields = [](const Variant& v) {
    return std::tie(v.id, v.name, v.summary, v.format, v.activations, v.tier, v.exactness, v.layout,
                    v.compiler, v.flags, v.source_hash, v.priority, v.module_path);
  };
  const Module described = load_module(best.module_path, *best.tier, "a reason");
  EXPECT_TRUE(std::ranges::equal(
      described.variants, open_module(best.module_path, *best.tier).variants, {}, fields, fields));
  EXPECT_EQ(described.variants.at(0).kernel, nullptr);
  EXPECT_EQ(described.variants.at(0).unavailable, "a reason");
  EXPECT_EQ(&try_module(best.module_path, nullptr), best.tier);
}

TEST(Descriptor, EachMistakeIsNamed) {
  const auto problem = [](void (*spoil)(tb_kernel&)) {
    tb_kernel kernel = *resolve_variant({.kernel = "ref"}, q8_0_format()).kernel;
    spoil(kernel);
    return descriptor_problem(kernel);
  };
  EXPECT_EQ(problem([](tb_kernel&) {}), "");
  EXPECT_THAT(problem([](tb_kernel& k) { k.name = "a@b"; }), HasSubstr("name"));
  EXPECT_THAT(problem([](tb_kernel& k) { k.multiply = nullptr; }), HasSubstr("multiply"));
  EXPECT_THAT(problem([](tb_kernel& k) { k.row_granule = 0; }), HasSubstr("row_granule"));
  EXPECT_THAT(problem([](tb_kernel& k) { k.layout = "r4"; }), HasSubstr("pack"));
  EXPECT_THAT(problem([](tb_kernel& k) { k.weight_format = "q9"; }), HasSubstr("'q9'"));
  EXPECT_THAT(problem([](tb_kernel& k) { k.weight_format = "q3_k"; }), HasSubstr("q3_k by q8_0"));
}

}  // namespace
}  // namespace tb
