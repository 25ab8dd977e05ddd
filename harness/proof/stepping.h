// Runs a call one instruction at a time and counts where it goes. Only for a child process of one
// thread: it takes over SIGTRAP, or forks.
#pragma once

#include <array>
#include <functional>
#include <vector>

#include "proof/instruction.h"

namespace tb {

// As objdump prints it for the library that holds `address`; 0 if none does.
uint64_t address_in_file(const void* address);

// The executable segment of the library that holds `address`.
Code code_around(const void* address);

Code pages_of(Code code);

// For breakpoints, and for good. False, with errno set, if the system refuses.
bool make_writable(Code code, bool executable = true);

// For each byte of the code, how often an instruction that starts there was executed.
using StepCounts = std::vector<uint32_t>;

// Uses the trap flag where there is one, which is faster than ptrace and works under qemu-user too.
// It may make the call twice. Throws std::runtime_error if the system allows no stepping.
StepCounts step_through(Code code, const std::function<void()>& call);

// The registers before one instruction. On AArch64 only its address is known.
struct ExecutedStep {
  uintptr_t address = 0;
  std::array<uint64_t, 16> integers{};  // in the order of their encodings: rax, rcx, rdx, rbx, rsp
  std::array<uint32_t, 16> floats{};    // the first element of xmm0 to xmm15
};

// Every instruction of the call, in any library and in order. Throws std::runtime_error if there
// are more than `most`, or if the system allows no stepping.
std::vector<ExecutedStep> record_steps(const std::function<void()>& call, size_t most);

// The call runs in a fork, so its effects are lost.
StepCounts step_with_ptrace(Code code, const std::function<void()>& call);

}  // namespace tb
