// Child processes. None is started through a shell, and none outlives this process.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace tb {

struct Exit {
  enum class Kind : uint8_t { kReturned, kSignalled, kTimedOut };
  Kind kind = Kind::kReturned;
  int code = 0;  // the status or the signal

  [[nodiscard]] bool ok() const { return kind == Kind::kReturned && code == 0; }
  // "crashed with SIGSEGV", "timed out", "exited with status 3"
  [[nodiscard]] std::string describe() const;
};

// A child whose lines of output are read as they come. Destroying it kills it, and so does the
// end of the thread that started it. It may use every CPU that this process could at its start.
class Child {
 public:
  enum class Errors : uint8_t { kOurs, kRead };

  // Runs a program. Its standard output is read; its standard error is ours, or read with it.
  static Child spawn(const std::vector<std::string>& arguments, Errors errors = Errors::kOurs);

  // Forks and runs `body`, which writes its lines to the descriptor it is given. An exception
  // gives status 1. The child leaves no core file, and what it prints goes to standard error, so
  // that a kernel's printf stays out of our results.
  static Child fork(const std::function<void(int output)>& body);

  ~Child();
  Child(Child&& other) noexcept;
  Child& operator=(Child&&) = delete;

  // The next whole line, without its newline. Nothing once the child has closed its output, or
  // has been silent for `timeout_seconds`, in which case it is killed. Time during which it or
  // this process was suspended does not count.
  std::optional<std::string> read_line(double timeout_seconds);

  Exit wait();

  // Whether it or this process has been suspended, by Ctrl-Z or with the machine, since its start.
  [[nodiscard]] bool was_suspended() const { return suspended_; }

  [[nodiscard]] int pid() const { return pid_; }

 private:
  Child(int pid, int output);

  // Adds what the child writes next to `pending_`. False at the end of its output or of the time.
  bool receive(double timeout_seconds);
  bool await_output(double timeout_seconds);

  int pid_;
  int output_;
  bool timed_out_ = false;
  bool suspended_ = false;
  double last_awake_;  // seconds since the machine started
  std::string pending_;
  std::optional<Exit> exit_;
};

// Replaces this process. Returns only if that fails, with errno set.
void exec_program(std::vector<std::string> words);

}  // namespace tb
