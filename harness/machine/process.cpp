#include "machine/process.h"

#include <fmt/format.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstring>
#include <mutex>

#include "machine/affinity.h"
#include "machine/resource_limits.h"
#include "support/error.h"
#include "support/files.h"
#include "support/name_text.h"
#include "support/text.h"

namespace tb {
namespace {

// These begin the lines with which a child reports a failure of its own, and a kernel's fault.
constexpr char kExceptionMark = '\a';
constexpr char kLastWordsMark = '\b';

int line_to_parent = -1;

[[noreturn]] void end_saying(char mark, const char* message) {
  static std::mutex first_thread;
  first_thread.lock();
  if (line_to_parent < 0) fmt::print(stderr, "tierbench: a kernel {}\n", message);
  if (line_to_parent >= 0)
    write_all(line_to_parent, mark + replaced(message, "\n", " ") + "\n", "a child's last words");
  _exit(1);
}

// The message of what `body` throws; nothing if it returns.
std::optional<std::string> exception_of(const std::function<void()>& body) {
  try {
    body();
    return std::nullopt;
  } catch (const std::bad_alloc&) {
    return memory_shortage();
  } catch (const std::exception& error) {
    return error.what();
  }
}

// No exception may leave it, or the child would go on in its copy of the parent's code.
[[noreturn]] void run_and_exit(const std::function<void()>& body) {
  std::optional<std::string> error;
  try {
    error = exception_of(body);
  } catch (...) {
    error = "unknown exception in a child process";
  }
  if (error) std::fprintf(stderr, "tierbench: %s\n", error->c_str());
  std::fflush(nullptr);
  _exit(error ? 1 : 0);
}

int reap(int pid) {
  int status = 0;
  return TEMP_FAILURE_RETRY(waitpid(pid, &status, 0)) < 0 ? W_EXITCODE(1, 0) : status;
}

double seconds_on(clockid_t clock) {
  timespec now{};
  clock_gettime(clock, &now);
  return static_cast<double>(now.tv_sec) + static_cast<double>(now.tv_nsec) * 1e-9;
}

double cpu_seconds_of(int pid) {
  clockid_t clock{};
  return clock_getcpuclockid(pid, &clock) == 0 ? seconds_on(clock) : 0;
}

bool is_stopped(int pid) {
  siginfo_t change{};
  return waitid(P_PID, pid, &change, WSTOPPED | WNOHANG | WNOWAIT) == 0 && change.si_pid == pid;
}

// Whether none of its threads runs, or waits for a CPU or a disk, or is stopped.
bool is_asleep(int pid) {
  return std::ranges::all_of(threads_of(pid), [pid](int thread) {
    const auto fields =
        stat_fields(read_system_file(fmt::format("/proc/{}/task/{}/stat", pid, thread)));
    return fields.empty() || fields[0] == "S" || fields[0] == "Z";
  });
}

}  // namespace

void set_line_to_parent(int descriptor) { line_to_parent = descriptor; }
void die_saying(const char* message) { end_saying(kLastWordsMark, message); }
void give_up_saying(const char* message) { end_saying(kExceptionMark, message); }

std::string Exit::describe() const {
  if (!last_words.empty()) return last_words;
  if (kind == Kind::kTimedOut) return "timed out";
  if (kind == Kind::kReturned) return fmt::format("exited with status {}", code);
  const char* name = sigabbrev_np(code);
  return name != nullptr ? fmt::format("crashed with SIG{}", name)
                         : fmt::format("crashed with signal {}", code);
}

Pipe open_pipe() {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) throw_system_error("cannot create a pipe");
  return {Descriptor(ends[0]), Descriptor(ends[1])};
}

std::string ChildOutput::text() const {
  std::string all;
  for (const std::string& line : lines) all += line + "\n";
  return all;
}

Child::Child(Pipe pipe, const std::function<void(int)>& body)
    : output_(std::move(pipe.reader)), last_awake_(seconds_on(CLOCK_BOOTTIME)) {
  std::fflush(nullptr);  // or the child would print our buffered output again
  const pid_t parent = getpid();
  pid_ = ::fork();
  if (pid_ < 0) throw_system_error("cannot start a process");
  if (pid_ > 0) return;
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (getppid() != parent) _exit(1);  // it died before the line above
  set_affinity(original_affinity());
  output_.close();
  run_and_exit([&] { body(pipe.writer.number()); });
}

Child::~Child() {
  if (!output_ || exit_) return;
  kill(pid_, SIGKILL);
  reap(pid_);
}

// Not posix_spawn, which cannot make a child die with its parent.
void become_program(const std::vector<std::string>& command) {
  std::vector<const char*> words(command.size() + 1);
  std::ranges::transform(command, words.begin(),
                         [](const std::string& word) { return word.c_str(); });
  execvp(words[0], const_cast<char**>(words.data()));
  throw_system_error("cannot run " + command.front());
}

Child Child::spawn(const std::vector<std::string>& command, const ProgramOptions& options) {
  const std::string failure = "cannot run " + command.at(0);
  if (find_program(command[0]).empty()) {
    errno = access(command[0].c_str(), F_OK) == 0 ? EACCES : ENOENT;
    throw_system_error(failure);
  }
  return {open_pipe(), [&](int output) {
            dup2(output, STDOUT_FILENO);
            if (options.read_errors) dup2(output, STDERR_FILENO);
            if (options.prepare) options.prepare();
            become_program(command);
          }};
}

Child Child::fork(const std::function<void(int output)>& body) {
  return {open_pipe(), [&](int output) {
            const rlimit none{};
            setrlimit(RLIMIT_CORE, &none);
            dup2(STDERR_FILENO, STDOUT_FILENO);
            set_line_to_parent(output);
            body(output);
          }};
}

Child Child::watch(std::string task, const std::function<void(const Send&)>& body) {
  Child child = fork([&](int output) {
    const Send send = [&](const std::string& line) {
      write_all(output, line + "\n", "a child's progress");
    };
    if (const auto error = exception_of([&] { body(send); }))
      send(kExceptionMark + replaced(*error, "\n", " "));
  });
  child.task_ = std::move(task);
  return child;
}

// False if the time ran out first. It waits in short intervals, and takes one that lasts far too
// long for a suspension. Unlike the monotonic clock, CLOCK_BOOTTIME runs while the machine sleeps.
bool Child::await_output(double timeout_seconds) {
  constexpr double kIntervalSeconds = 0.25;
  constexpr double kLongestOverrun = 1;
  pollfd request{.fd = output_.number(), .events = POLLIN};
  bool was_asleep = false;
  for (double waited = 0;;) {
    const double interval = std::clamp(timeout_seconds - waited, 0.0, kIntervalSeconds);
    const double cpu_before = task_.empty() ? 0 : cpu_seconds_of(pid_);
    const int ready = poll(&request, 1, static_cast<int>(std::ceil(interval * 1000)));
    if (ready < 0 && errno != EINTR) throw_system_error("cannot wait for a child process");
    const double now = seconds_on(CLOCK_BOOTTIME);
    const double elapsed = now - std::exchange(last_awake_, now);
    const bool suspended = elapsed > interval + kLongestOverrun || (ready == 0 && is_stopped(pid_));
    suspended_ = suspended_ || suspended;
    if (ready > 0) return true;
    if (!task_.empty()) {
      // Asleep at the end alone, it may have been stopped or waiting for a core until just then.
      const bool asleep = ready == 0 && is_asleep(pid_);
      const bool slept = std::exchange(was_asleep, asleep) && asleep;
      waited += std::max(cpu_seconds_of(pid_) - cpu_before, slept ? interval : 0);
    } else if (!suspended) {
      waited += std::min(elapsed, interval);
    }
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
  const ssize_t count = read(output_.number(), chunk.data(), chunk.size());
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
  if (line.starts_with(kExceptionMark))
    throw std::runtime_error((task_.empty() ? "" : "cannot " + task_ + ": ") + line.substr(1));
  if (!line.starts_with(kLastWordsMark)) return line;
  last_words_ = utf8_text(line.substr(1));
  return std::nullopt;
}

Exit Child::wait() {
  if (exit_) return *exit_;
  // A child that is blocked on a full pipe would never end.
  while (receive(HUGE_VAL)) {
  }
  const int status = reap(pid_);
  if (timed_out_) return exit_.emplace(Exit{Exit::Kind::kTimedOut, SIGKILL});
  if (!WIFSIGNALED(status))
    return exit_.emplace(Exit{Exit::Kind::kReturned, WEXITSTATUS(status), last_words_});
  exit_ = {Exit::Kind::kSignalled, WTERMSIG(status)};
  if (task_.empty() || exit_->code != SIGKILL) return *exit_;
  throw std::runtime_error(
      fmt::format("cannot {}: its process was killed, perhaps because memory ran out", task_));
}

ChildOutput Child::finish(double timeout_seconds) {
  std::vector<std::string> lines;
  while (auto line = read_line(timeout_seconds)) lines.push_back(std::move(*line));
  return {wait(), std::move(lines)};
}

}  // namespace tb
