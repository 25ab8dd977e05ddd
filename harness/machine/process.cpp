#include "machine/process.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <climits>
#include <cmath>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <ctime>
#include <utility>

#include "machine/address_space.h"
#include "machine/affinity.h"
#include "support/descriptor.h"
#include "support/error.h"

namespace tb {
namespace {

struct Forked {
  int pid;
  int output;
};

int run_body(const std::function<void(int)>& body, int output) {
  try {
    body(output);
    return 0;
  } catch (const std::bad_alloc&) {
    std::fprintf(stderr, "tierbench: %s\n", memory_shortage().c_str());
  } catch (const std::exception& error) {
    std::fprintf(stderr, "tierbench: %s\n", error.what());
  } catch (...) {
    std::fputs("tierbench: unknown exception in a child process\n", stderr);
  }
  return 1;
}

Forked fork_with_pipe(const std::function<void(int)>& body) {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) throw_system_error("cannot create a pipe");
  const auto [read_end, write_end] = ends;
  std::fflush(nullptr);  // or the child would print our buffered output again
  const pid_t parent = getpid();
  const pid_t pid = ::fork();
  if (pid == 0) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != parent) _exit(1);  // it died before the line above
    set_affinity(original_affinity());
    close(read_end);
    const int status = run_body(body, write_end);
    std::fflush(nullptr);
    _exit(status);
  }
  close(write_end);
  if (pid < 0) {
    close(read_end);
    throw_system_error("cannot start a process");
  }
  return {pid, read_end};
}

int reap(int pid) {
  int status = 0;
  while (waitpid(pid, &status, 0) < 0) {
    if (errno != EINTR) return W_EXITCODE(1, 0);
  }
  return status;
}

// Unlike the monotonic clock, this one goes on while the machine sleeps.
double seconds_since_boot() {
  timespec now{};
  clock_gettime(CLOCK_BOOTTIME, &now);
  return static_cast<double>(now.tv_sec) + static_cast<double>(now.tv_nsec) * 1e-9;
}

bool is_stopped(int pid) {
  siginfo_t change{};
  return waitid(P_PID, pid, &change, WSTOPPED | WNOHANG | WNOWAIT) == 0 && change.si_pid == pid;
}

}  // namespace

std::string Exit::describe() const {
  if (kind == Kind::kTimedOut) return "timed out";
  if (kind == Kind::kReturned) return fmt::format("exited with status {}", code);
  const char* name = sigabbrev_np(code);
  return name != nullptr ? fmt::format("crashed with SIG{}", name)
                         : fmt::format("crashed with signal {}", code);
}

Child::Child(int pid, int output) : pid_(pid), output_(output), last_awake_(seconds_since_boot()) {}

Child::Child(Child&& other) noexcept
    : pid_(std::exchange(other.pid_, -1)),
      output_(std::exchange(other.output_, -1)),
      timed_out_(other.timed_out_),
      suspended_(other.suspended_),
      last_awake_(other.last_awake_),
      pending_(std::move(other.pending_)),
      exit_(other.exit_) {}

Child::~Child() {
  if (pid_ < 0) return;
  if (!exit_) {
    kill(pid_, SIGKILL);
    reap(pid_);
  }
  close(output_);
}

void exec_program(std::vector<std::string> words) {
  std::vector<char*> argv(words.size() + 1);
  std::ranges::transform(words, argv.begin(), [](std::string& word) { return word.data(); });
  execvp(argv[0], argv.data());
}

Child Child::spawn(const std::vector<std::string>& arguments, Errors errors) {
  const std::string failure = "cannot run " + arguments.at(0);

  // A successful exec closes this pipe; a failed one sends its errno through it.
  std::array<int, 2> report{};
  if (pipe2(report.data(), O_CLOEXEC) != 0) throw_system_error(failure);
  const Descriptor reader(report[0]);
  Descriptor writer(report[1]);
  const Forked forked = fork_with_pipe([&](int output) {
    dup2(output, STDOUT_FILENO);
    if (errors == Errors::kRead) dup2(output, STDERR_FILENO);
    exec_program(arguments);
    const int cause = errno;
    if (write(writer.number(), &cause, sizeof cause) < 0) throw_system_error(failure);
  });
  Child child(forked.pid, forked.output);
  writer.close();
  int cause = 0;
  while (read(reader.number(), &cause, sizeof cause) < 0 && errno == EINTR) {
  }
  if (cause != 0) throw std::system_error(cause, std::generic_category(), failure);
  return child;
}

Child Child::fork(const std::function<void(int output)>& body) {
  const Forked forked = fork_with_pipe([&](int output) {
    const rlimit none{};
    setrlimit(RLIMIT_CORE, &none);
    dup2(STDERR_FILENO, STDOUT_FILENO);
    body(output);
  });
  return {forked.pid, forked.output};
}

// False if the time ran out first. It waits in short spells, and one that overruns was a
// suspension.
bool Child::await_output(double timeout_seconds) {
  constexpr double kSpellSeconds = 0.25;
  constexpr double kLongestOverrun = 1;
  pollfd request{.fd = output_, .events = POLLIN};
  for (double waited = 0;;) {
    const double spell = std::clamp(timeout_seconds - waited, 0.0, kSpellSeconds);
    const int ready = poll(&request, 1, static_cast<int>(std::ceil(spell * 1000)));
    if (ready < 0 && errno != EINTR) throw_system_error("cannot wait for a child process");
    const double now = seconds_since_boot();
    const double elapsed = now - std::exchange(last_awake_, now);
    const bool suspended = elapsed > spell + kLongestOverrun || (ready == 0 && is_stopped(pid_));
    suspended_ = suspended_ || suspended;
    if (ready > 0) return true;
    if (suspended) continue;
    waited += std::min(elapsed, spell);
    if (waited >= timeout_seconds) return false;
  }
}

bool Child::receive(double timeout_seconds) {
  if (timed_out_ || exit_) return false;
  if (!await_output(timeout_seconds)) {
    timed_out_ = true;
    kill(pid_, SIGKILL);
    return false;
  }
  std::array<char, 1 << 14> chunk{};
  const ssize_t count = read(output_, chunk.data(), chunk.size());
  if (count < 0 && errno != EINTR) throw_system_error("cannot read from a child process");
  if (count > 0) pending_.append(chunk.data(), count);
  return count != 0;
}

std::optional<std::string> Child::read_line(double timeout_seconds) {
  size_t end = pending_.find('\n');
  while (end == std::string::npos) {
    const size_t searched = pending_.size();
    if (!receive(timeout_seconds)) return std::nullopt;
    end = pending_.find('\n', searched);
  }
  std::string line = pending_.substr(0, end);
  pending_.erase(0, end + 1);
  return line;
}

Exit Child::wait() {
  if (exit_) return *exit_;
  // A child that is blocked on a full pipe would never end.
  while (receive(HUGE_VAL)) {
  }
  const int status = reap(pid_);
  if (timed_out_) return exit_.emplace(Exit{Exit::Kind::kTimedOut, SIGKILL});
  if (WIFSIGNALED(status)) return exit_.emplace(Exit{Exit::Kind::kSignalled, WTERMSIG(status)});
  return exit_.emplace(Exit{Exit::Kind::kReturned, WEXITSTATUS(status)});
}

}  // namespace tb
