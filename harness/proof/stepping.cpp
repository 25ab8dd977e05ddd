#include "proof/stepping.h"

#include <dlfcn.h>
#include <elf.h>
#include <link.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <cstring>

#include "support/error.h"

namespace tb {
namespace {

class StepCounter {
 public:
  explicit StepCounter(Code code)
      : begin_(reinterpret_cast<uintptr_t>(code.data())), counts_(code.size()) {}

  void visit(uintptr_t address) {
    // An instruction with a repeat prefix stops once for every element.
    if (address != previous_ && address - begin_ < counts_.size()) ++counts_[address - begin_];
    previous_ = address;
  }

  Steps finish() { return {.counts = std::move(counts_)}; }

 private:
  uintptr_t begin_;
  uintptr_t previous_ = 0;
  std::vector<uint32_t> counts_;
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

int next_status(pid_t tracee) {
  int status = 0;
  while (waitpid(tracee, &status, 0) < 0) {
    if (errno != EINTR) throw_system_error("cannot wait for the traced process");
  }
  return status;
}

[[noreturn]] void be_traced(const std::function<void()>& call) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (ptrace(PTRACE_TRACEME, 0, nullptr, nullptr) != 0) _exit(errno);
  // The call lies between two stops. Stepping on into the C library's exit could meet a
  // load-exclusive loop, which never ends when single-stepped.
  kill(getpid(), SIGSTOP);
  call();
  kill(getpid(), SIGSTOP);
  _exit(0);
}

#ifdef __x86_64__
// Null while the flag is to be off.
std::atomic<StepCounter*> active_counter;

// Sets or clears the flag in the context that the handler returns to.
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

Steps step_with_trap_flag(Code code, const std::function<void()>& call) {
  struct sigaction action = {};
  action.sa_sigaction = on_trap;
  action.sa_flags = SA_SIGINFO;
  if (sigaction(SIGTRAP, &action, nullptr) != 0) throw_system_error("cannot handle SIGTRAP");
  StepCounter counter(code);
  active_counter = &counter;
  raise(SIGTRAP);
  call();
  active_counter = nullptr;
  return counter.finish();
}
#endif

}  // namespace

// dladdr sees every namespace, and dl_iterate_phdr only its caller's.
Code code_around(const void* address) {
  const auto* wanted = static_cast<const uint8_t*>(address);
  Dl_info library{};
  link_map* map = nullptr;
  if (dladdr1(address, &library, reinterpret_cast<void**>(&map), RTLD_DL_LINKMAP) == 0) return {};
  const auto* image = static_cast<const uint8_t*>(library.dli_fbase);
  const auto& header = *reinterpret_cast<const Elf64_Ehdr*>(image);
  const auto* segments = reinterpret_cast<const Elf64_Phdr*>(image + header.e_phoff);
  for (const Elf64_Phdr& segment : std::span(segments, header.e_phnum)) {
    const uintptr_t offset = reinterpret_cast<uintptr_t>(wanted) - map->l_addr - segment.p_vaddr;
    if (segment.p_type == PT_LOAD && offset < segment.p_memsz)
      return {wanted - offset, segment.p_memsz};
  }
  return {};
}

Steps step_through(Code code, const std::function<void()>& call) {
#ifdef __x86_64__
  return step_with_trap_flag(code, call);
#else
  return step_with_ptrace(code, call);
#endif
}

Steps step_with_ptrace(Code code, const std::function<void()>& call) {
  const pid_t tracee = fork();
  if (tracee < 0) throw_system_error("cannot start a process to trace");
  if (tracee == 0) be_traced(call);

  int status = next_status(tracee);
  if (!WIFSTOPPED(status)) {
    const char* cause = WIFEXITED(status) ? std::strerror(WEXITSTATUS(status)) : "killed";
    return {.refusal = std::string("this system forbids ptrace: ") + cause};
  }
  StepCounter counter(code);
  std::string refusal;
  do {
    counter.visit(program_counter(tracee));
    if (ptrace(PTRACE_SINGLESTEP, tracee, nullptr, nullptr) != 0) {
      refusal = std::string("this system forbids single-stepping: ") + std::strerror(errno);
      break;
    }
    status = next_status(tracee);
  } while (WIFSTOPPED(status) && WSTOPSIG(status) == SIGTRAP);
  if (!WIFSTOPPED(status)) throw std::runtime_error("the traced call ended its process");
  kill(tracee, SIGKILL);
  next_status(tracee);
  // The call's crash is this process's, as it would be with the trap flag.
  if (WSTOPSIG(status) != SIGSTOP && WSTOPSIG(status) != SIGTRAP) raise(WSTOPSIG(status));
  return refusal.empty() ? counter.finish() : Steps{.refusal = refusal};
}

}  // namespace tb
