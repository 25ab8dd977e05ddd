#include "arms/arm_choice.h"

#include <fmt/core.h>

#include <charconv>

#include "support/error.h"
#include "support/text.h"
#include "variants/registry.h"

namespace tb {
namespace {

constexpr std::string_view kSlower = "slower-";

std::string_view variant_part(std::string_view arm) { return trim(arm.substr(0, arm.find(':'))); }

// False if there is no such suffix.
bool apply_suffix(std::string_view suffix, ArmChoice& choice) {
  if (same_name(suffix, "by-token")) {
    choice.grouping = Grouping::kTokenByToken;
    return true;
  }
  if (same_name(suffix, "repacked")) return choice.repacked = true;
  const char* const end = suffix.data() + suffix.size();
  return suffix.starts_with(kSlower) &&
         std::from_chars(suffix.data() + kSlower.size(), end, choice.slower_percent).ptr == end &&
         choice.slower_percent > 0;
}

}  // namespace

std::string ArmChoice::id() const {
  std::string text = variant.id;
  if (grouping == Grouping::kTokenByToken) text += ":by-token";
  if (repacked) text += ":repacked";
  if (slower_percent > 0) text += fmt::format(":{}{}", kSlower, slower_percent);
  return text;
}

const Format* named_format(std::string_view arm) { return format_of_arm(variant_part(arm)); }

ArmChoice choose_arm(std::string_view arm, const Format& format) {
  ArmChoice choice;
  for (const std::string& suffix : split(arm.substr(std::min(arm.find(':'), arm.size())), ":")) {
    if (!apply_suffix(suffix, choice)) {
      throw InputError(fmt::format(
          "unknown arm '{}': only 'by-token', 'repacked' or 'slower-N' may follow a colon", arm));
    }
  }
  choice.variant = resolve_variant(variant_part(arm), format);
  return choice;
}

ArmChoice reopen_arm(std::string_view id, const Format& format, const FilePaths& /*files*/) {
  return choose_arm(id, format);
}

}  // namespace tb
