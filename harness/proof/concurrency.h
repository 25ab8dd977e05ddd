// Parity on several threads at once, for the routines that the levels call so: `prepare` and
// `multiply`. Only for a child process: it takes over SIGALRM.
#pragma once

#include <tierbench/kernel.h>

#include <cstdint>
#include <functional>
#include <string>

namespace tb {

// For a kernel that has passed parity on one thread. Returns the case and the result that show a
// race; empty if none does. One that may have state is given more shapes and far more chances.
std::string find_race(const tb_kernel& kernel, uint64_t seed, bool may_have_state,
                      const std::function<void(const std::string&)>& announce);

}  // namespace tb
