#include "support/hash.h"

#define XXH_INLINE_ALL  // so that no library is needed at run time
#include <fmt/format.h>
#include <xxhash.h>

namespace tb {

std::string hash_of(std::string_view content) {
  return fmt::format("{:016x}", XXH3_64bits(content.data(), content.size()));
}

}  // namespace tb
