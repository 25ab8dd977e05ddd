// Lets a traced thread run at full speed while it is outside the code whose steps are counted. That
// code is not executable meanwhile, so the thread faults when it comes back. For x86-64.
#pragma once

#include <atomic>
#include <csignal>

#include "proof/instruction.h"

namespace tb {

class EntryTrap {
 public:
  using Handler = void (*)(int, siginfo_t*, void*);

  // `on_entry` gets the signal of the calling thread's return to `code`, which must be writable.
  // Only one of these may exist at a time.
  EntryTrap(Code code, Handler on_entry);
  ~EntryTrap() { remove(); }
  EntryTrap(const EntryTrap&) = delete;
  EntryTrap& operator=(const EntryTrap&) = delete;

  // Returns whether it is set, which it is not if the thread is at an address in the code's pages.
  bool set(uintptr_t address);

  // False once another fault, such as a second thread's entry, has removed it. The thread may then
  // have come back unseen.
  [[nodiscard]] bool intact() const { return intact_; }

 private:
  static void on_fault(int number, siginfo_t* signal, void* context);
  [[nodiscard]] bool holds(uintptr_t address) const;
  void remove();

  Code pages_;
  Handler on_entry_;
  int thread_;
  struct sigaction earlier_ = {};
  std::atomic<bool> intact_ = true;
};

}  // namespace tb
