#include "explain/sampling.h"

#include <ucontext.h>
#include <unistd.h>

#include <csignal>
#include <ctime>

#include "support/error.h"

namespace tb {
namespace {

constexpr timespec kPeriod{.tv_nsec =
                               47'000};  // no round number, which a loop could keep step with
constexpr size_t kMostSamples = 1 << 16;

// The timer is armed anew each time, so that the work goes on however slow signals are.
struct Sampler {
  std::vector<uintptr_t> addresses;
  timer_t timer{};

  void arm() const {
    const itimerspec once{.it_value = kPeriod};
    timer_settime(timer, 0, &once, nullptr);
  }
};

void on_sample(int /*number*/, siginfo_t* signal, void* context) {
  auto& sampler = *static_cast<Sampler*>(signal->si_value.sival_ptr);
  const mcontext_t& machine = static_cast<ucontext_t*>(context)->uc_mcontext;
#ifdef __x86_64__
  sampler.addresses.push_back(machine.gregs[REG_RIP]);
#else
  sampler.addresses.push_back(machine.pc);
#endif
  if (sampler.addresses.size() < kMostSamples) sampler.arm();
}

}  // namespace

std::vector<uintptr_t> sample_addresses(const std::function<void()>& work) {
  Sampler sampler;
  sampler.addresses.reserve(kMostSamples);
  struct sigaction action = {};
  action.sa_sigaction = on_sample;
  action.sa_flags = SA_SIGINFO | SA_RESTART;
  sigevent event{};
  event.sigev_notify = SIGEV_THREAD_ID;
  event.sigev_signo = SIGPROF;
  event.sigev_value.sival_ptr = &sampler;
  event._sigev_un._tid = gettid();
  if (sigaction(SIGPROF, &action, nullptr) != 0 ||
      timer_create(CLOCK_MONOTONIC, &event, &sampler.timer) != 0)
    throw_system_error("cannot create a timer");
  sampler.arm();
  work();
  std::signal(SIGPROF, SIG_IGN);  // which also drops one that is pending
  timer_delete(sampler.timer);
  return std::move(sampler.addresses);
}

}  // namespace tb
