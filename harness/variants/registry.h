// Every variant of this build, and the choice among them.
#pragma once

#include <tierbench/kernel.h>

#include <filesystem>
#include <optional>
#include <string_view>
#include <vector>

#include "records/arm.h"
#include "variants/variant.h"

namespace tb {

// All variants of the host's architecture, those that cannot run here too.
const std::vector<Variant>& all_variants();

// The same without the tiers that await their build, but for that of `best_module`. With a format,
// it may leave out the others rather than build them.
std::vector<Variant> built_variants(const Format* format = nullptr);

// What dispatch picks here, by priority or as in best_choice.h: never `requantized`.
const Variant& best_variant(const Format& format);

// The same for any format; nothing if it has no kernels.
std::optional<Variant> best_variant_if_any(const Format& format);

// A weight format that has kernels, by a name as typed. Throws InputError with a suggestion.
const Format& parse_format(std::string_view name);

// The format that the id names; null if it names none. Throws as `parse_format` does.
const Format* format_of_arm(const ArmId& id);

// Resolves the id's kernel, which may be "best", and its tier, which may be missing. The result may
// be unable to run here, a tier of the other architecture included. Throws InputError with a
// suggestion if there is no such kernel, tier or variant.
Variant resolve_variant(const ArmId& id, const Format& format);

// Every variant that the id could mean: a missing format or tier stands for all of them.
std::vector<Variant> matching_variants(const ArmId& id);

// The same variant from a second copy of its module, for A/A controls.
Variant second_copy(const Variant& variant);

// The same variant from its tier's emulated module, if that was built.
std::optional<Variant> emulated_variant(const Variant& variant);

// The module of a usable tier; null for any other.
const tb_module* tier_module(const Tier& tier);

// The same, or one with only the tier's roofs while that awaits its build.
const tb_module* roof_module(const Tier& tier);

// Builds what every run needs beside its arms, so that no worker has to.
void build_shared_modules();

// The code that all arms share, from the highest usable tier that is not partial.
const tb_module& best_module();

// That of `best_module`, or of the highest usable tier up to `highest`.
AttentionVariant best_attention(const Tier* highest = nullptr);

// Nothing for a partial tier, and for one that can run here neither natively nor, if
// `may_emulate`, in its emulated module.
std::optional<AttentionVariant> attention_of(const Tier& tier, bool may_emulate);

// The fastest quantizer here for an activation format.
const tb_quantizer& best_quantizer(const Format& activations);

// Where another process finds it. The tier is null if no module has one.
struct QuantizerPlace {
  const Tier* tier = nullptr;
  std::filesystem::path module;
  size_t index = 0;
};
QuantizerPlace place_of_best_quantizer(const Format& activations);

}  // namespace tb
