#include "machine/address_space.h"

#include <fmt/core.h>
#include <sys/resource.h>

#include <algorithm>

#include "machine/resource_limits.h"
#include "support/sizes.h"
#include "support/text.h"

namespace tb {
namespace {

std::optional<size_t> address_space_limit() {
  rlimit limit{};
  if (getrlimit(RLIMIT_AS, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY) return {};
  return limit.rlim_cur;
}

}  // namespace

std::optional<size_t> address_space_left() {
  const std::optional<size_t> limit = address_space_limit();
  if (!limit) return {};
  const size_t pages = std::strtoull(read_system_file("/proc/self/statm").c_str(), nullptr, 10);
  return *limit - std::min(*limit, pages * sizes::page_bytes());
}

size_t usable_memory() {
  return std::min(available_memory(read_system_file), address_space_left().value_or(SIZE_MAX));
}

std::string memory_shortage() {
  const std::optional<size_t> limit = address_space_limit();
  if (!limit || *limit > available_memory(read_system_file)) return "too little memory";
  return fmt::format("too little address space (`ulimit -v` allows {})",
                     format_bytes(static_cast<double>(*limit)));
}

}  // namespace tb
