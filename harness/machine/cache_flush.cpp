#include "machine/cache_flush.h"

#ifdef __x86_64__
#include <cpuid.h>
#endif

#include "support/sizes.h"

namespace tb {

#ifdef __x86_64__

bool can_flush_caches() {
  static const bool has_it = [] {
    unsigned features = 0;
    unsigned other = 0;
    return __get_cpuid_count(7, 0, &other, &features, &other, &other) != 0 &&
           (features & bit_CLFLUSHOPT) != 0;
  }();
  return has_it;
}

void flush_from_caches(std::span<const std::byte> bytes) {
  if (!can_flush_caches()) return;
  // On Zen 5, lines that were often read come back 1 or 2% sooner even after a flush. Reading them
  // first gives all the same recent history.
  for (size_t at = 0; at < bytes.size(); at += sizes::kLine) asm volatile("" : : "r"(bytes[at]));
  for (size_t at = 0; at < bytes.size(); at += sizes::kLine)
    asm volatile("clflushopt %0" : : "m"(bytes[at]));
  asm volatile("mfence" : : : "memory");
}

#else

bool can_flush_caches() { return false; }

void flush_from_caches(std::span<const std::byte> /*bytes*/) {}

#endif

}  // namespace tb
