// What the program says when Ctrl-C or SIGTERM ends it.
#pragma once

#include <array>
#include <csignal>
#include <string>

namespace tb {

// While one lives, either signal prints `message` to standard error, and then ends the process as
// it would have. Only one may live at a time.
class InterruptMessage {
 public:
  explicit InterruptMessage(std::string message);
  ~InterruptMessage();
  InterruptMessage(const InterruptMessage&) = delete;
  InterruptMessage& operator=(const InterruptMessage&) = delete;

 private:
  static constexpr std::array kSignals = {SIGINT, SIGTERM};
  std::array<struct sigaction, kSignals.size()> before_{};
};

}  // namespace tb
