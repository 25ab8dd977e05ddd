// Child processes. None is started through a shell, and none outlives this process.
#pragma once

#include <cmath>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "records/proof.h"
#include "support/descriptor.h"

namespace tb {

struct Exit {
  enum class Kind : uint8_t { kReturned, kSignalled, kTimedOut };
  Kind kind = Kind::kReturned;
  int code = 0;            // the status or the signal
  std::string last_words;  // of `die_saying`

  [[nodiscard]] bool ok() const { return kind == Kind::kReturned && code == 0; }
  // "crashed with SIGSEGV", "timed out", "exited with status 3", or its last words
  [[nodiscard]] std::string describe() const;
};

// What a kernel did, if the child that ran it ended before it had answered.
inline Failure failure_of(const Exit& exit) {
  return exit.kind == Exit::Kind::kTimedOut ? Failure::kHang : Failure::kCrash;
}

struct Pipe {
  Descriptor reader, writer;
};

Pipe open_pipe();

struct ProgramOptions {
  bool read_errors = false;       // with its standard output; otherwise they go to our own
  std::function<void()> prepare;  // runs in the child, just before the program
};

struct ChildOutput {
  Exit exit;
  std::vector<std::string> lines;

  // The lines, each with its newline.
  [[nodiscard]] std::string text() const;
};

// A child whose lines of output are read as they come. Destroying it kills it, and so does the
// end of the thread that started it. It may use every CPU that this process could at its start.
class Child {
 public:
  using Send = std::function<void(const std::string& line)>;

  // Runs a program and reads its standard output. Throws std::system_error if it is not found.
  static Child spawn(const std::vector<std::string>& command, const ProgramOptions& options = {});

  // Forks and runs `body`, which writes its lines to the descriptor it is given. An exception
  // gives status 1. The child leaves no core file, and what it prints goes to standard error, so
  // that a kernel's printf stays out of our results.
  static Child fork(const std::function<void(int output)>& body);

  // Like `fork`, for a body that calls a kernel, which must not be blamed for anything else:
  // - Time that the child waits for a CPU or a disk does not count as silence.
  // - `read_line` throws "cannot <task>: ..." if the body threw, so catch what the kernel throws.
  // - `wait` throws likewise if something else killed the child, as a lack of memory does.
  static Child watch(std::string task, const std::function<void(const Send&)>& body);

  ~Child();
  Child(Child&&) = default;

  // The next whole line, without its newline. Nothing once the child has closed its output, or
  // has been silent for `timeout_seconds`, in which case it is killed. Time during which it or
  // this process was suspended does not count.
  std::optional<std::string> read_line(double timeout_seconds);

  Exit wait();

  // Reads all its remaining lines, and waits.
  ChildOutput finish(double timeout_seconds = HUGE_VAL);

  // Whether it or this process has been suspended, by Ctrl-Z or with the machine, since its start.
  [[nodiscard]] bool was_suspended() const { return suspended_; }

  [[nodiscard]] int pid() const { return pid_; }

 private:
  Child(Pipe pipe, const std::function<void(int output)>& body);

  // Adds what the child writes next to `pending_`. False at the end of its output or of the time.
  bool receive(double timeout_seconds);
  bool await_output(double timeout_seconds);

  int pid_ = -1;
  Descriptor output_;  // closed in a Child that has been moved from
  std::string task_;   // empty unless it is watched
  bool timed_out_ = false;
  bool suspended_ = false;
  double last_awake_;  // seconds since the machine started
  std::string pending_;
  std::string last_words_;
  std::optional<Exit> exit_;
};

// Names the descriptor whose lines the parent reads, in a process that `Child::spawn` started.
void set_line_to_parent(int descriptor);

// Ends this process for a kernel's fault, such as an exception, from any thread. The parent's Exit
// gets the message.
[[noreturn]] void die_saying(const char* message);

// The same for a failure that is not the kernel's. The parent's `read_line` throws.
[[noreturn]] void give_up_saying(const char* message);

// Replaces this process. Throws std::system_error if it cannot.
[[noreturn]] void become_program(const std::vector<std::string>& command);

// Runs a program to its end, or until it has been silent for `timeout_seconds`.
inline ChildOutput run_program(const std::vector<std::string>& command,
                               const ProgramOptions& options = {},
                               double timeout_seconds = HUGE_VAL) {
  return Child::spawn(command, options).finish(timeout_seconds);
}

}  // namespace tb
