#include "findings/arm_names.h"

#include <fmt/format.h>

#include "arms/arm_text.h"
#include "support/text.h"

namespace tb {
namespace {

// Erases from `opener` to the next colon.
std::string without_part(std::string id, std::string_view opener, size_t from = 0) {
  const size_t at = id.find(opener, from);
  if (at != std::string::npos) id.erase(at, id.find(':', at + 1) - at);
  return id;
}

std::string_view without_format(std::string_view id) { return id.substr(id.find('/') + 1); }

}  // namespace

std::string without_repacking(std::string id) { return without_part(std::move(id), ":repacked"); }

std::string without_compiler(std::string id) {
  const size_t tier = id.find('@');
  return without_part(std::move(id), "+", tier);
}

bool is_same_arm(const std::string& first, const std::string& second) {
  return without_part(without_repacking(first), kSlowerSuffix) ==
         without_part(without_repacking(second), kSlowerSuffix);
}

bool names_kernel(std::string_view typed, std::string_view id) {
  for (const std::string_view name : {id, without_format(id)}) {
    for (size_t end = 1; end <= name.size(); ++end) {
      const bool boundary = end == name.size() || name.find_first_of("@+:", end) == end;
      if (boundary && same_name(typed, name.substr(0, end))) return true;
    }
  }
  return false;
}

std::string first_few(std::span<const std::string> ids) {
  constexpr size_t kShown = 3;
  if (ids.size() <= kShown) return fmt::to_string(fmt::join(ids, ", "));
  return fmt::format("{} and {} more", fmt::join(ids.first(kShown), ", "), ids.size() - kShown);
}

std::string_view kernel_of(std::string_view id) {
  return without_format(id.substr(0, id.find('@')));
}

}  // namespace tb
