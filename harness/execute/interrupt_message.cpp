#include "execute/interrupt_message.h"

#include <unistd.h>
#include <csignal>
#include <utility>

namespace tb {

void set_interrupt_message(std::string message) {
  static std::string current;
  current = std::move(message);
  for (const int signal : {SIGINT, SIGTERM}) {
    const auto before = std::signal(signal, [](int received) {
      [[maybe_unused]] const ssize_t ignored = write(STDERR_FILENO, current.data(), current.size());
      std::signal(received, SIG_DFL);
      std::raise(received);
    });
    // A script's background job ignores Ctrl-C, and must go on doing so.
    if (before == SIG_IGN) std::signal(signal, SIG_IGN);
  }
}

}  // namespace tb
