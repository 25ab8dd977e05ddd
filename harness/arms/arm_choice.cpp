#include "arms/arm_choice.h"

#include <fmt/core.h>

#include "support/error.h"
#include "support/text.h"
#include "variants/registry.h"

namespace tb {
namespace {

constexpr const char* kByToken = "by-token";

std::string_view variant_part(std::string_view arm) { return trim(arm.substr(0, arm.find(':'))); }

}  // namespace

std::string ArmChoice::id() const {
  return grouping == Grouping::kByExpert ? variant.id : variant.id + ":" + kByToken;
}

const Format* named_format(std::string_view arm) { return format_of_arm(variant_part(arm)); }

ArmChoice choose_arm(std::string_view arm, const Format& format) {
  const size_t colon = arm.find(':');
  if (colon != std::string_view::npos && !same_name(arm.substr(colon + 1), kByToken)) {
    throw InputError(fmt::format("unknown arm '{}': only '{}' may follow a colon", arm, kByToken));
  }
  return {resolve_variant(variant_part(arm), format),
          colon == std::string_view::npos ? Grouping::kByExpert : Grouping::kTokenByToken};
}

}  // namespace tb
