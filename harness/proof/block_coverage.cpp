#include "proof/block_coverage.h"

#include <ucontext.h>

#include <algorithm>
#include <atomic>
#include <csignal>
#include <deque>

#include "proof/stepping.h"
#include "support/error.h"

namespace tb {
namespace {

// It is written in one step, so that other threads see an instruction whole or not at all.
#ifdef __x86_64__
using Breakpoint = uint8_t;
constexpr Breakpoint kBreakpoint = 0xcc;  // int3
#else
using Breakpoint = uint32_t;
constexpr Breakpoint kBreakpoint = 0xd4200000;  // brk #0
#endif

struct CoveredLibrary {
  CoveredLibrary(const CodeIndex& code, uintptr_t shift)
      : index(code), bias(shift), visits(2 * code.entries().size()) {
    for (size_t i = 0; i < code.entries().size(); ++i) originals.push_back(*place(i));
  }

  [[nodiscard]] Breakpoint* place(size_t entry) const {
    // NOLINTNEXTLINE(performance-no-int-to-ptr): the loader chose the address
    return reinterpret_cast<Breakpoint*>(bias + index.entries()[entry].address);
  }

  void write(size_t entry, Breakpoint value) const {
    std::atomic_ref(*place(entry)).store(value, std::memory_order_relaxed);
    __builtin___clear_cache(reinterpret_cast<char*>(place(entry)),
                            reinterpret_cast<char*>(place(entry) + 1));
  }

  // Calls `act` with each entry from this one to the end of its block.
  template <class Act>
  void along_block(uint32_t entry, const Act& act) const {
    do act(entry);
    while (!index.entries()[entry++].ends_block);
  }

  // False if the address is none of its instructions'.
  bool visit(uintptr_t address) {
    const auto& entries = index.entries();
    const auto found =
        std::ranges::lower_bound(entries, address - bias, {}, &CodeIndex::Entry::address);
    if (found == entries.end() || found->address != address - bias) return false;
    const auto first = static_cast<uint32_t>(found - entries.begin());
    if (originals[first] == kBreakpoint) return false;  // the library's own
    visits[visit_count++ % visits.size()] = first;
    along_block(first, [&](uint32_t entry) { write(entry, originals[entry]); });
    return true;
  }

  const CodeIndex& index;
  uintptr_t bias;
  std::vector<Breakpoint> originals;
  std::vector<uint32_t> visits;  // threads may meet one breakpoint at the same time
  std::atomic<size_t> visit_count = 0;
};

std::deque<CoveredLibrary> covered_libraries;

void on_breakpoint(int signal, siginfo_t* /*info*/, void* context) {
  mcontext_t& machine = static_cast<ucontext_t*>(context)->uc_mcontext;
#ifdef __x86_64__
  const auto address = static_cast<uintptr_t>(--machine.gregs[REG_RIP]);  // it points after int3
#else
  const uintptr_t address = machine.pc;
#endif
  for (CoveredLibrary& library : covered_libraries) {
    if (library.visit(address)) return;
  }
  std::signal(signal, SIG_DFL);
}

}  // namespace

void cover_library(const CodeIndex& index, const void* address) {
  struct sigaction action = {};
  action.sa_sigaction = on_breakpoint;
  action.sa_flags = SA_SIGINFO;
  if (!make_writable(code_around(address)) || sigaction(SIGTRAP, &action, nullptr) != 0)
    throw_system_error("cannot set breakpoints in a library");
  const CoveredLibrary& library = covered_libraries.emplace_back(
      index, reinterpret_cast<uintptr_t>(address) - address_in_file(address));
  for (size_t entry = 0; entry < index.entries().size(); ++entry) library.write(entry, kBreakpoint);
}

void take_coverage(FunctionHashes& executed) {
  for (CoveredLibrary& library : covered_libraries) {
    std::vector<uint32_t> entries;
    const size_t count = std::min(library.visit_count.exchange(0), library.visits.size());
    for (const uint32_t first : std::span(library.visits).first(count))
      library.along_block(first, [&](uint32_t entry) { entries.push_back(entry); });
    std::ranges::sort(entries);
    entries.erase(std::ranges::unique(entries).begin(), entries.end());
    library.index.add_hashes(entries, executed);
    for (const uint32_t entry : entries) library.write(entry, kBreakpoint);
  }
}

}  // namespace tb
