#include "proof/stepping.h"

#include <dlfcn.h>
#include <link.h>
#include <sys/mman.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <optional>
#include <unordered_map>

#include "machine/process.h"
#include "proof/entry_trap.h"
#include "support/error.h"
#include "support/sizes.h"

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

constexpr const char* kTooManySteps = "a call has too many instructions to be stepped through";

void visit_with_ptrace(const std::function<void()>& call,
                       const std::function<void(uintptr_t)>& visit) {
  const Child tracee = Child::fork([&](int /*output*/) {
    if (ptrace(PTRACE_TRACEME, 0, nullptr, nullptr) != 0) return;
    // The call lies between two stops. Stepping on into the C library's exit could meet a
    // load-exclusive loop, which never ends when single-stepped.
    kill(getpid(), SIGSTOP);
    call();
    kill(getpid(), SIGSTOP);
  });
  if (await_stop(tracee.pid()) == 0) throw std::runtime_error("this system forbids ptrace");
  int stop = SIGTRAP;
  while (stop == SIGTRAP) {
    visit(program_counter(tracee.pid()));
    if (ptrace(PTRACE_SINGLESTEP, tracee.pid(), nullptr, nullptr) != 0)
      throw_system_error("this system forbids single-stepping");
    stop = await_stop(tracee.pid());
  }
  if (stop == 0) throw std::runtime_error("the traced call ended its process");
  // If the call crashed, this process crashes too, as it would with the trap flag.
  if (stop != SIGSTOP) raise(stop);
}

#ifdef __x86_64__
constexpr greg_t kTrapFlag = 0x100;

// Whether a conditional jump is taken. `condition` is the low four bits of its opcode, of which the
// lowest negates.
bool holds(int condition, greg_t flags) {
  const auto flag = [&](int bit) { return (flags >> bit & 1) != 0; };
  const bool carry = flag(0), parity = flag(2), zero = flag(6), sign = flag(7), overflow = flag(11);
  const std::array tests = {overflow,
                            carry,
                            zero,
                            carry || zero,
                            sign,
                            parity,
                            sign != overflow,
                            zero || sign != overflow};
  return tests[condition / 2] != (condition % 2 == 1);
}

// A step by the trap flag takes microseconds, and in a virtual machine five times as long as a
// breakpoint. So instructions that follow each other without a branch are counted at once and run
// freely up to a breakpoint, and plain jumps are made here.
class StraightRuns {
 public:
  StraightRuns(StepCounter& counter, bool writable) : counter_(counter), writable_(writable) {}

  // Counts from `address` on, and moves it past any jumps. Returns the end of the run that then
  // begins there, or null if the instruction there must be stepped through.
  uint8_t* visit(greg_t& address, greg_t flags) {
    const auto start = reinterpret_cast<uintptr_t>(counter_.code.data());
    while (true) {
      counter_.visit(address);
      const size_t begin = address - start;
      if (!writable_ || begin >= counter_.code.size()) return nullptr;
      const StraightRun& run = run_from(begin);
      if (!run.ends.empty()) {
        for (const size_t next : std::span(run.ends).first(run.ends.size() - 1))
          ++counter_.counts[next];
        return const_cast<uint8_t*>(&counter_.code[run.ends.back()]);
      }
      if (run.jump_target == 0) return nullptr;
      const bool taken = !run.condition || holds(*run.condition, flags);
      address = taken ? static_cast<greg_t>(run.jump_target) : address + run.jump_length;
    }
  }

 private:
  struct StraightRun {
    std::vector<size_t> ends;  // of each of its instructions
    // Of the branch after them, if that is a plain jump.
    uint64_t jump_target = 0;
    int jump_length = 0;
    std::optional<int> condition;
  };

  const StraightRun& run_from(size_t at) {
    const auto [entry, is_new] = runs_.try_emplace(at);
    StraightRun& run = entry->second;
    while (is_new) {
      const Code code = counter_.code.subspan(at);
      KnownRegisters unknown{};
      const Instruction next = decode_x86(code, reinterpret_cast<uintptr_t>(code.data()), unknown);
      at += next.length;
      if (next.target != 0) {
        if (code[0] >> 4 == 7) run.condition = code[0] & 15;
        if (code[0] == 0x0f && code[1] >> 4 == 8) run.condition = code[1] & 15;
        if (run.condition || code[0] == 0xeb || code[0] == 0xe9) run.jump_target = next.target;
        run.jump_length = next.length;
      }
      if (next.target != 0 || next.computed || !next.continues || at >= counter_.code.size()) break;
      run.ends.push_back(at);
    }
    return run;
  }

  StepCounter& counter_;
  bool writable_;
  std::unordered_map<size_t, StraightRun> runs_;
};

// Null unless a call is being stepped through.
std::atomic<StraightRuns*> active_runs;
std::optional<EntryTrap> entry_trap;
uint8_t* breakpoint = nullptr;
uint8_t byte_under_breakpoint = 0;

// Has the context that it returns to trap again, by the trap flag, a breakpoint or a fault.
void on_trap(int /*signal*/, siginfo_t* /*info*/, void* context) {
  constexpr uint8_t kInt3 = 0xcc;
  greg_t* registers = static_cast<ucontext_t*>(context)->uc_mcontext.gregs;
  if (breakpoint != nullptr) {
    *breakpoint = byte_under_breakpoint;
    breakpoint = nullptr;
    --registers[REG_RIP];
  }
  registers[REG_EFL] &= ~kTrapFlag;
  StraightRuns* runs = active_runs.load();
  if (runs == nullptr) return;
  breakpoint = runs->visit(registers[REG_RIP], registers[REG_EFL]);
  if (breakpoint == nullptr) {
    if (!entry_trap || !entry_trap->set(registers[REG_RIP])) registers[REG_EFL] |= kTrapFlag;
    return;
  }
  byte_under_breakpoint = *breakpoint;
  *breakpoint = kInt3;
}

// Null unless a call is being recorded. Recording ends when its capacity is used up.
std::atomic<std::vector<ExecutedStep>*> recorded_steps;

void on_recorded_trap(int /*signal*/, siginfo_t* /*info*/, void* context) {
  constexpr std::array kOrder = {REG_RAX, REG_RCX, REG_RDX, REG_RBX, REG_RSP, REG_RBP,
                                 REG_RSI, REG_RDI, REG_R8,  REG_R9,  REG_R10, REG_R11,
                                 REG_R12, REG_R13, REG_R14, REG_R15};
  mcontext_t& machine = static_cast<ucontext_t*>(context)->uc_mcontext;
  machine.gregs[REG_EFL] &= ~kTrapFlag;
  std::vector<ExecutedStep>* steps = recorded_steps.load();
  if (steps == nullptr || steps->size() == steps->capacity()) return;
  machine.gregs[REG_EFL] |= kTrapFlag;
  const auto address = static_cast<uintptr_t>(machine.gregs[REG_RIP]);
  // An instruction with a repeat prefix stops once for every element.
  if (!steps->empty() && steps->back().address == address) return;
  ExecutedStep& step = steps->emplace_back(ExecutedStep{address});
  for (size_t i = 0; i < kOrder.size(); ++i) {
    step.integers[i] = machine.gregs[kOrder[i]];
    step.floats[i] = machine.fpregs->_xmm[i].element[0];
  }
}

void handle_traps(void (*handler)(int, siginfo_t*, void*)) {
  struct sigaction action = {};
  action.sa_sigaction = handler;
  action.sa_flags = SA_SIGINFO;
  if (sigaction(SIGTRAP, &action, nullptr) != 0) throw_system_error("cannot handle SIGTRAP");
}

StepCounts count_steps(Code code, bool writable, const std::function<void()>& call) {
  StepCounter counter{code};
  StraightRuns runs(counter, writable);
  active_runs = &runs;
  raise(SIGTRAP);
  call();
  active_runs = nullptr;
  return std::move(counter.counts);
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

Code pages_of(Code code) {
  const size_t head = reinterpret_cast<uintptr_t>(code.data()) % sizes::page_bytes();
  return {code.data() - head, sizes::round_up(head + code.size(), sizes::page_bytes())};
}

bool make_writable(Code code, bool executable) {
  const Code pages = pages_of(code);
  return mprotect(const_cast<uint8_t*>(pages.data()), pages.size(),
                  PROT_READ | PROT_WRITE | (executable ? PROT_EXEC : 0)) == 0;
}

StepCounts step_through(Code code, const std::function<void()>& call) {
#ifdef __x86_64__
  handle_traps(on_trap);
  const bool writable = make_writable(code);
  if (writable) entry_trap.emplace(code, on_trap);
  StepCounts counts = count_steps(code, writable, call);
  const bool complete = !entry_trap || entry_trap->intact();
  entry_trap.reset();
  if (!complete) counts = count_steps(code, writable, call);
  return counts;
#else
  return step_with_ptrace(code, call);
#endif
}

StepCounts step_with_ptrace(Code code, const std::function<void()>& call) {
  StepCounter counter{code};
  visit_with_ptrace(call, [&](uintptr_t address) { counter.visit(address); });
  return std::move(counter.counts);
}

std::vector<ExecutedStep> record_steps(const std::function<void()>& call, size_t most) {
  std::vector<ExecutedStep> steps;
  steps.reserve(most + 1);
#ifdef __x86_64__
  handle_traps(on_recorded_trap);
  recorded_steps = &steps;
  raise(SIGTRAP);
  call();
  recorded_steps = nullptr;
#else
  visit_with_ptrace(call, [&](uintptr_t address) {
    if (steps.size() > most) throw std::runtime_error(kTooManySteps);
    steps.push_back({address});
  });
#endif
  if (steps.size() > most) throw std::runtime_error(kTooManySteps);
  return steps;
}

}  // namespace tb
