#include "proof/entry_trap.h"

#ifdef __x86_64__

#include <sys/mman.h>
#include <unistd.h>

#include "support/error.h"
#include "support/sizes.h"

namespace tb {
namespace {

EntryTrap* current_entry_trap = nullptr;

}  // namespace

EntryTrap::EntryTrap(Code code, Handler on_entry) : on_entry_(on_entry), thread_(gettid()) {
  const size_t head = reinterpret_cast<uintptr_t>(code.data()) % sizes::page_bytes();
  pages_ = {code.data() - head, sizes::round_up(head + code.size(), sizes::page_bytes())};
  current_entry_trap = this;
  struct sigaction action = {};
  action.sa_sigaction = on_fault;
  action.sa_flags = SA_SIGINFO;
  if (sigaction(SIGSEGV, &action, &earlier_) != 0) throw_system_error("cannot handle SIGSEGV");
}

bool EntryTrap::set(uintptr_t address) {
  return intact_ && !holds(address) && !holds(reinterpret_cast<uintptr_t>(on_fault)) &&
         protect(false);
}

// Any other fault comes again after the return, and then goes to the earlier handler.
[[gnu::force_align_arg_pointer]]  // qemu-user 7 enters a handler with its stack misaligned
void EntryTrap::on_fault(int number, siginfo_t* signal, void* context) {
  EntryTrap& trap = *current_entry_trap;
  const auto address =
      static_cast<uintptr_t>(static_cast<ucontext_t*>(context)->uc_mcontext.gregs[REG_RIP]);
  if (gettid() == trap.thread_ && trap.holds(address) &&
      reinterpret_cast<uintptr_t>(signal->si_addr) == address) {
    trap.protect(true);
    trap.on_entry_(number, signal, context);
  } else {
    trap.remove();
  }
}

bool EntryTrap::holds(uintptr_t address) const {
  return address - reinterpret_cast<uintptr_t>(pages_.data()) < pages_.size();
}

bool EntryTrap::protect(bool executable) {
  return mprotect(const_cast<uint8_t*>(pages_.data()), pages_.size(),
                  PROT_READ | PROT_WRITE | (executable ? PROT_EXEC : 0)) == 0;
}

void EntryTrap::remove() {
  intact_ = false;
  protect(true);
  sigaction(SIGSEGV, &earlier_, nullptr);
}

}  // namespace tb

#endif
