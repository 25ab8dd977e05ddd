// Taking memory out of all caches.
#pragma once

#include <cstddef>
#include <span>

namespace tb {

// Reading something else does not ensure that. An L3 that is overrun keeps the lines that are
// reused most, and a hypervisor may hide that each thread has its own. A Zen 5 so serves up to a
// fifth of a ring of four times its size, and favours arms that share their weights.
//
// It does nothing without x86's clflushopt, since other ways are too slow or have not been timed.
void flush_from_caches(std::span<const std::byte> bytes);

bool can_flush_caches();

}  // namespace tb
