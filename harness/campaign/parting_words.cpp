#include "campaign/parting_words.h"

#include <unistd.h>

namespace tb {
namespace {

std::string parting_text;

// The signal's handler is by now the default again.
void say_parting_words(int signal) {
  [[maybe_unused]] const ssize_t ignored =
      write(STDERR_FILENO, parting_text.data(), parting_text.size());
  std::raise(signal);
}

}  // namespace

PartingWords::PartingWords(std::string words) {
  parting_text = std::move(words);
  struct sigaction action{};
  action.sa_handler = say_parting_words;
  action.sa_flags = SA_RESETHAND;
  for (size_t i = 0; i < kSignals.size(); ++i) {
    sigaction(kSignals[i], nullptr, &before_[i]);
    // A script's background job ignores Ctrl-C, and must go on doing so.
    if (before_[i].sa_handler != SIG_IGN) sigaction(kSignals[i], &action, nullptr);
  }
}

PartingWords::~PartingWords() {
  for (size_t i = 0; i < kSignals.size(); ++i) sigaction(kSignals[i], &before_[i], nullptr);
}

}  // namespace tb
