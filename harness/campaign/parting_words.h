// What the program says when Ctrl-C or SIGTERM ends it.
#pragma once

#include <array>
#include <csignal>
#include <string>

namespace tb {

// While one lives, either signal prints `words` to standard error, and then ends the process as
// it would have. Only one may live at a time.
class PartingWords {
 public:
  explicit PartingWords(std::string words);
  ~PartingWords();
  PartingWords(const PartingWords&) = delete;
  PartingWords& operator=(const PartingWords&) = delete;

 private:
  static constexpr std::array kSignals = {SIGINT, SIGTERM};
  std::array<struct sigaction, kSignals.size()> before_{};
};

}  // namespace tb
