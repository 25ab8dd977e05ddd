#include "machine/busy_process.h"

#include <cstdint>
#include <stdexcept>

#include "machine/memory.h"
#include "support/files.h"

namespace tb {

Child start_busy_process(size_t bytes) {
  Child child = Child::fork([bytes](int output) {
    const Buffer memory(bytes);
    volatile auto* const words = reinterpret_cast<uint64_t*>(memory.data());
    write_all(output, "busy\n", "a greeting");
    while (true) {
      for (size_t i = 0; i < bytes / sizeof(uint64_t); ++i) words[i] = words[i] * 3 + i;
    }
  });
  constexpr double kPatienceSeconds = 60;
  if (!child.read_line(kPatienceSeconds)) {
    throw std::runtime_error("the busy process " + child.wait().describe());
  }
  return child;
}

}  // namespace tb
