#include "arms/arm_context.h"

#include <algorithm>
#include "support/name_text.h"

namespace tb {

std::string ArmContext::short_name(const std::filesystem::path& path) const {
  ptrdiff_t count = 1;
  const auto last_parts = [&](const std::filesystem::path& whole) {
    const std::filesystem::path relative = whole.relative_path();
    ptrdiff_t left = std::distance(relative.begin(), relative.end());
    std::filesystem::path result;
    for (const std::filesystem::path& part : relative) {
      if (left-- <= count) result /= part;
    }
    return result;
  };
  const auto looks_alike = [&](const std::filesystem::path& other) {
    return other.relative_path() != path.relative_path() && last_parts(other) == last_parts(path);
  };
  while (std::ranges::any_of(paths, looks_alike)) ++count;
  return name_as_text(last_parts(path).string());
}

}  // namespace tb
