#include "proof/entry_trap.h"

#ifdef __x86_64__

#include <unistd.h>

#include "proof/stepping.h"
#include "support/error.h"

namespace tb {
namespace {

EntryTrap* current_entry_trap = nullptr;

}  // namespace

EntryTrap::EntryTrap(Code code, Handler on_entry)
    : pages_(pages_of(code)), on_entry_(on_entry), thread_(gettid()) {
  current_entry_trap = this;
  struct sigaction action = {};
  action.sa_sigaction = on_fault;
  action.sa_flags = SA_SIGINFO;
  if (sigaction(SIGSEGV, &action, &earlier_) != 0) throw_system_error("cannot handle SIGSEGV");
}

bool EntryTrap::set(uintptr_t address) {
  return intact_ && !holds(address) && !holds(reinterpret_cast<uintptr_t>(on_fault)) &&
         make_writable(pages_, false);
}

// Any other fault comes again after the return, and then goes to the earlier handler.
[[gnu::force_align_arg_pointer]]  // qemu-user 7 enters a handler with its stack misaligned
void EntryTrap::on_fault(int number, siginfo_t* signal, void* context) {
  EntryTrap& trap = *current_entry_trap;
  const auto address =
      static_cast<uintptr_t>(static_cast<ucontext_t*>(context)->uc_mcontext.gregs[REG_RIP]);
  if (gettid() == trap.thread_ && trap.holds(address) &&
      reinterpret_cast<uintptr_t>(signal->si_addr) == address) {
    make_writable(trap.pages_);
    trap.on_entry_(number, signal, context);
  } else {
    trap.remove();
  }
}

bool EntryTrap::holds(uintptr_t address) const {
  return address - reinterpret_cast<uintptr_t>(pages_.data()) < pages_.size();
}

void EntryTrap::remove() {
  intact_ = false;
  make_writable(pages_);
  sigaction(SIGSEGV, &earlier_, nullptr);
}

}  // namespace tb

#endif
