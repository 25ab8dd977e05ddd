// Runs a call one instruction at a time and counts where it goes. Only for a child process of one
// thread: it takes over SIGTRAP, or forks.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <vector>

namespace tb {

using Code = std::span<const uint8_t>;

// The executable segment of the library that holds `address`.
Code code_around(const void* address);

struct Steps {
  // For each byte of the code, how often an instruction that starts there was executed.
  std::vector<uint32_t> counts;
  std::string refusal;  // why the system allows no stepping; empty if it does
};

// The trap flag where there is one, as it is faster than ptrace and works under qemu-user too.
Steps step_through(Code code, const std::function<void()>& call);

// The call runs in a fork, so its effects are lost.
Steps step_with_ptrace(Code code, const std::function<void()>& call);

}  // namespace tb
