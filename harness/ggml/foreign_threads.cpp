#include "ggml/foreign_threads.h"

#include <fmt/core.h>
#include <linux/futex.h>
#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <filesystem>
#include <utility>

namespace tb {
namespace {

enum MemberState : uint8_t { kFree, kAsked, kAsleep };

void sleep_until_freed(int /*signal*/, siginfo_t* info, void* /*context*/) {
  const int interrupted_errno = errno;
  auto& state = *static_cast<std::atomic<int>*>(info->si_value.sival_ptr);
  state = kAsleep;
  while (state == kAsleep) syscall(SYS_futex, &state, FUTEX_WAIT_PRIVATE, kAsleep, nullptr);
  errno = interrupted_errno;
}

int holding_signal() {
  static const int signal = [] {
    struct sigaction action{};
    action.sa_sigaction = sleep_until_freed;
    action.sa_flags = SA_SIGINFO | SA_RESTART;
    sigaction(SIGRTMIN, &action, nullptr);
    return SIGRTMIN;
  }();
  return signal;
}

bool is_alive(int thread) { return tgkill(getpid(), thread, 0) == 0; }

}  // namespace

std::vector<int> threads_of(int pid) {
  std::vector<int> threads;
  std::error_code gone;
  for (const auto& task :
       std::filesystem::directory_iterator(fmt::format("/proc/{}/task", pid), gone))
    threads.push_back(std::stoi(task.path().filename()));
  return threads;
}

void pin_threads(const std::vector<int>& threads, const std::vector<int>& cpus) {
  for (size_t i = 0; i < threads.size(); ++i) {
    cpu_set_t mask;
    CPU_ZERO(&mask);
    for (size_t each = 0; each < cpus.size(); ++each) {
      if (each == i || threads.size() != cpus.size()) CPU_SET(cpus[each], &mask);
    }
    sched_setaffinity(threads[i], sizeof mask, &mask);  // fails only for a thread that has ended
  }
}

void ForeignThreads::recruit(const std::function<void()>& start) {
  release();
  const std::vector<int> before = threads_of(getpid());
  start();
  for (const int thread : threads_of(getpid())) {
    if (std::ranges::count(before, thread) == 0) states_[thread] = kFree;
  }
}

std::vector<int> ForeignThreads::members() const {
  std::vector<int> threads = threads_of(getpid());
  std::erase_if(threads, [&](int thread) { return !states_.contains(thread); });
  return threads;
}

void ForeignThreads::hold() {
  if (std::exchange(held_, true)) return;
  for (auto& [thread, state] : states_) {
    state = kAsked;
    siginfo_t info{};
    info.si_code = SI_QUEUE;
    info.si_value.sival_ptr = &state;
    syscall(SYS_rt_tgsigqueueinfo, getpid(), thread, holding_signal(), &info);
  }
  for (const auto& [thread, state] : states_) {
    while (state != kAsleep && is_alive(thread)) sched_yield();
  }
}

void ForeignThreads::release() {
  if (!std::exchange(held_, false)) return;
  for (auto& [thread, state] : states_) {
    state = kFree;
    syscall(SYS_futex, &state, FUTEX_WAKE_PRIVATE, 1);
  }
}

}  // namespace tb
