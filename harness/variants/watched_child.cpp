#include "variants/watched_child.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <ctime>
#include <filesystem>
#include <utility>

#include "machine/address_space.h"
#include "machine/system_files.h"
#include "support/error.h"
#include "support/files.h"
#include "support/text.h"

namespace tb {
namespace {

constexpr int kWatchMilliseconds = 100;
constexpr char kOwnFailureMark = '\a';  // begins a line that the body did not send

double cpu_seconds_of(int pid) {
  clockid_t clock{};
  timespec time{};
  if (clock_getcpuclockid(pid, &clock) != 0 || clock_gettime(clock, &time) != 0) return 0;
  return static_cast<double>(time.tv_sec) + 1e-9 * static_cast<double>(time.tv_nsec);
}

// Whether none of its threads runs, or waits for a CPU or a disk, or is stopped.
bool is_asleep(int pid) {
  std::error_code gone;
  for (std::filesystem::directory_iterator thread(fmt::format("/proc/{}/task", pid), gone), end;
       thread != end; thread.increment(gone)) {
    const std::string status = read_system_file(thread->path() / "stat");
    const size_t state = status.rfind(')') + 2;
    if (state < status.size() && status[state] != 'S' && status[state] != 'Z') return false;
  }
  return true;
}

}  // namespace

WatchedChild::WatchedChild(std::string task, const std::function<void(const Send&)>& body)
    : task_(std::move(task)) {
  // A pipe of its own, because Child's is read against the clock on the wall.
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) throw_system_error("cannot create a pipe");
  lines_.emplace(ends[0]);
  const Descriptor writer(ends[1]);
  child_.emplace(Child::fork([&](int /*output*/) {
    const Send send = [&](const std::string& line) {
      write_all(writer.number(), line + "\n", "a child's progress");
    };
    try {
      body(send);
    } catch (const std::bad_alloc&) {
      send(kOwnFailureMark + memory_shortage());
    } catch (const std::exception& error) {
      send(kOwnFailureMark + replaced(error.what(), "\n", " "));
    }
  }));
}

bool WatchedChild::await_output(double seconds) {
  pollfd request{.fd = lines_->number(), .events = POLLIN};
  double cpu = cpu_seconds_of(child_->pid());
  for (double spent = 0; spent < seconds;) {
    const int ready = poll(&request, 1, kWatchMilliseconds);
    if (ready > 0) return true;
    if (ready < 0 && errno != EINTR) throw_system_error("cannot wait for a child process");
    const double before = std::exchange(cpu, cpu_seconds_of(child_->pid()));
    const bool slept = ready == 0 && is_asleep(child_->pid());
    spent += std::max(cpu - before, slept ? kWatchMilliseconds / 1000.0 : 0);
  }
  return false;
}

std::optional<std::string> WatchedChild::read_line(double seconds) {
  while (pending_.find('\n') == std::string::npos) {
    if (!await_output(seconds)) {
      hung_ = true;
      kill(child_->pid(), SIGKILL);
      return std::nullopt;
    }
    std::array<char, 4096> chunk{};
    const ssize_t count = read(lines_->number(), chunk.data(), chunk.size());
    if (count == 0) return std::nullopt;
    if (count < 0 && errno != EINTR) throw_system_error("cannot read from a child process");
    if (count > 0) pending_.append(chunk.data(), count);
  }
  std::string line = pending_.substr(0, pending_.find('\n'));
  pending_.erase(0, line.size() + 1);
  if (line.starts_with(kOwnFailureMark))
    throw std::runtime_error(fmt::format("cannot {}: {}", task_, line.substr(1)));
  return line;
}

Exit WatchedChild::wait() {
  const Exit exit = child_->wait();
  if (hung_) return {Exit::Kind::kTimedOut, SIGKILL};
  if (exit.kind == Exit::Kind::kSignalled && exit.code == SIGKILL) {
    throw std::runtime_error(
        fmt::format("cannot {}: its process was killed, perhaps because memory ran out", task_));
  }
  return exit;
}

}  // namespace tb
