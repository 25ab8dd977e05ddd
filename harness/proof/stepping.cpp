#include "proof/stepping.h"

#include <dlfcn.h>
#include <link.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <csignal>

#include "machine/process.h"
#include "support/error.h"

namespace tb {
namespace {

struct StepCounter {
  Code code;
  StepCounts counts = StepCounts(code.size());
  uintptr_t previous = 0;

  void visit(uintptr_t address) {
    const size_t offset = address - reinterpret_cast<uintptr_t>(code.data());
    // An instruction with a repeat prefix stops once for every element.
    if (address != previous && offset < counts.size()) ++counts[offset];
    previous = address;
  }
};

uintptr_t program_counter(pid_t tracee) {
  user_regs_struct registers{};
  iovec view{&registers, sizeof registers};
  if (ptrace(PTRACE_GETREGSET, tracee, uintptr_t{NT_PRSTATUS}, &view) != 0) {
    throw_system_error("cannot read the traced process's registers");
  }
#ifdef __x86_64__
  return registers.rip;
#else
  return registers.pc;
#endif
}

// The signal that stops it next; 0 if it ends instead. Its Child still has to reap it.
int await_stop(pid_t tracee) {
  siginfo_t event{};
  while (waitid(P_PID, tracee, &event, WEXITED | WSTOPPED | WNOWAIT) < 0) {
    if (errno != EINTR) throw_system_error("cannot wait for the traced process");
  }
  return event.si_code == CLD_TRAPPED ? event.si_status : 0;
}

#ifdef __x86_64__
// Null unless a call is being stepped through.
std::atomic<StepCounter*> active_counter;

// Sets or clears the trap flag in the context that the handler returns to.
void on_trap(int /*signal*/, siginfo_t* /*info*/, void* context) {
  constexpr greg_t kTrapFlag = 0x100;
  greg_t* registers = static_cast<ucontext_t*>(context)->uc_mcontext.gregs;
  if (StepCounter* counter = active_counter.load()) {
    counter->visit(registers[REG_RIP]);
    registers[REG_EFL] |= kTrapFlag;
  } else {
    registers[REG_EFL] &= ~kTrapFlag;
  }
}
#endif

}  // namespace

uint64_t address_in_file(const void* address) {
  Dl_info library{};
  link_map* map = nullptr;
  if (dladdr1(address, &library, reinterpret_cast<void**>(&map), RTLD_DL_LINKMAP) == 0) return 0;
  return reinterpret_cast<uintptr_t>(address) - map->l_addr;
}

// dl_iterate_phdr would miss a library that was loaded into a namespace of its own.
Code code_around(const void* address) {
  Dl_info library{};
  if (dladdr(address, &library) == 0) return {};
  const auto* image = static_cast<const uint8_t*>(library.dli_fbase);
  const auto& header = *reinterpret_cast<const Elf64_Ehdr*>(image);
  const auto* segments = reinterpret_cast<const Elf64_Phdr*>(image + header.e_phoff);
  for (const Elf64_Phdr& segment : std::span(segments, header.e_phnum)) {
    const uintptr_t offset = address_in_file(address) - segment.p_vaddr;
    if (segment.p_type == PT_LOAD && offset < segment.p_memsz)
      return {static_cast<const uint8_t*>(address) - offset, segment.p_memsz};
  }
  return {};
}

StepCounts step_through(Code code, const std::function<void()>& call) {
#ifdef __x86_64__
  struct sigaction action = {};
  action.sa_sigaction = on_trap;
  action.sa_flags = SA_SIGINFO;
  if (sigaction(SIGTRAP, &action, nullptr) != 0) throw_system_error("cannot handle SIGTRAP");
  StepCounter counter{code};
  active_counter = &counter;
  raise(SIGTRAP);
  call();
  active_counter = nullptr;
  return std::move(counter.counts);
#else
  return step_with_ptrace(code, call);
#endif
}

StepCounts step_with_ptrace(Code code, const std::function<void()>& call) {
  const Child tracee = Child::fork([&](int /*output*/) {
    if (ptrace(PTRACE_TRACEME, 0, nullptr, nullptr) != 0) return;
    // The call lies between two stops. Stepping on into the C library's exit could meet a
    // load-exclusive loop, which never ends when single-stepped.
    kill(getpid(), SIGSTOP);
    call();
    kill(getpid(), SIGSTOP);
  });
  if (await_stop(tracee.pid()) == 0) throw std::runtime_error("this system forbids ptrace");
  StepCounter counter{code};
  int stop = SIGTRAP;
  while (stop == SIGTRAP) {
    counter.visit(program_counter(tracee.pid()));
    if (ptrace(PTRACE_SINGLESTEP, tracee.pid(), nullptr, nullptr) != 0)
      throw_system_error("this system forbids single-stepping");
    stop = await_stop(tracee.pid());
  }
  if (stop == 0) throw std::runtime_error("the traced call ended its process");
  // If the call crashed, this process crashes too, as it would with the trap flag.
  if (stop != SIGSTOP) raise(stop);
  return std::move(counter.counts);
}

}  // namespace tb
