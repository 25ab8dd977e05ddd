#include "ggml/foreign_threads.h"

#include <linux/futex.h>
#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <utility>

#include "machine/affinity.h"
#include "machine/system_files.h"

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

// .NET stops its threads with the first.
int hold_signal() { return SIGRTMIN + 1; }

bool is_alive(int thread) { return tgkill(getpid(), thread, 0) == 0; }

}  // namespace

void pin_threads(const std::vector<int>& threads, const std::vector<int>& cpus) {
  // It fails only for a thread that has ended.
  for (size_t i = 0; i < threads.size(); ++i)
    set_affinity(threads.size() == cpus.size() ? std::vector{cpus[i]} : cpus, threads[i]);
}

void ForeignThreads::add_started_by(const std::function<void()>& start) {
  struct sigaction action{};
  action.sa_sigaction = sleep_until_freed;
  action.sa_flags = SA_SIGINFO | SA_RESTART;
  sigaction(hold_signal(), &action, nullptr);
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
    syscall(SYS_rt_tgsigqueueinfo, getpid(), thread, hold_signal(), &info);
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
