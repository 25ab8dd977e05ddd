#include "execute/interrupt_message.h"

#include <unistd.h>

namespace tb {
namespace {

std::string message_text;

// The signal's handler is by now the default again.
void print_and_die(int signal) {
  [[maybe_unused]] const ssize_t ignored =
      write(STDERR_FILENO, message_text.data(), message_text.size());
  std::raise(signal);
}

}  // namespace

InterruptMessage::InterruptMessage(std::string message) {
  message_text = std::move(message);
  struct sigaction action{};
  action.sa_handler = print_and_die;
  action.sa_flags = SA_RESETHAND;
  for (size_t i = 0; i < kSignals.size(); ++i) {
    sigaction(kSignals[i], nullptr, &before_[i]);
    // A script's background job ignores Ctrl-C, and must go on doing so.
    if (before_[i].sa_handler != SIG_IGN) sigaction(kSignals[i], &action, nullptr);
  }
}

InterruptMessage::~InterruptMessage() {
  for (size_t i = 0; i < kSignals.size(); ++i) sigaction(kSignals[i], &before_[i], nullptr);
}

}  // namespace tb
