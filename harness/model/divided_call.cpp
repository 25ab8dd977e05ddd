#include "model/divided_call.h"

#include <sys/mman.h>
#include <ucontext.h>

#include <algorithm>
#include <cmath>
#include <exception>
#include <utility>

#include "machine/memory.h"
#include "support/error.h"
#include "support/stopwatch.h"

namespace tb {

struct DividedCall::State {
  static constexpr size_t kStackBytes = size_t{8} << 20;  // as much as a thread's
  static constexpr size_t kGuardBytes = size_t{64} << 10;
  static inline thread_local State* running = nullptr;

  static void enter() {
    try {
      running->call();
    } catch (...) {
      running->error = std::current_exception();
    }
    running->finished = true;
  }

  void resume() {
    running = this;
    swapcontext(&outside, &inside);
    running = nullptr;
  }

  Buffer stack{kStackBytes};
  ucontext_t outside{};
  ucontext_t inside{};
  std::function<void()> call;
  std::exception_ptr error;
  bool finished = true;
  int parts_left = 0;
  double part_macs = 0;
  double macs_left = 0;  // in this part; an overrun is taken off the next
  double suspended = 0;
};

DividedCall::DividedCall() : state_(std::make_unique<State>()) {
  if (mprotect(state_->stack.data(), State::kGuardBytes, PROT_NONE) != 0) {
    throw_system_error("cannot guard a stack");
  }
  // Or the first divided call would fault in the pages that it uses.
  constexpr size_t kUsualBytes = size_t{64} << 10;
  std::fill_n(state_->stack.data() + State::kStackBytes - kUsualBytes, kUsualBytes, std::byte{1});
}

DividedCall::~DividedCall() {
  state_->parts_left = 0;
  if (!state_->finished) state_->resume();
}

void DividedCall::begin(std::function<void()> call, double macs, int parts) {
  State& state = *state_;
  state.call = std::move(call);
  state.finished = false;
  state.parts_left = parts;
  state.part_macs = macs / parts;
  state.macs_left = state.suspended = 0;
  getcontext(&state.inside);
  state.inside.uc_stack = {.ss_sp = state.stack.data(), .ss_size = state.stack.size()};
  state.inside.uc_link = &state.outside;
  makecontext(&state.inside, State::enter, 0);
}

void DividedCall::run_part() {
  if (state_->finished) return;
  --state_->parts_left;
  state_->macs_left += state_->part_macs;
  state_->resume();
  if (state_->error) std::rethrow_exception(std::exchange(state_->error, nullptr));
}

int parts_filled_by(double macs) {
  const DividedCall::State* call = DividedCall::State::running;
  return call == nullptr ? 1 : std::max(static_cast<int>(std::lround(macs / call->part_macs)), 1);
}

void count_work(double macs) {
  DividedCall::State* call = DividedCall::State::running;
  if (call == nullptr) return;
  call->macs_left -= macs;
  // The part goes on if another step of this size would end nearer to its end than this one did.
  if (call->parts_left == 0 || call->macs_left > macs / 2) return;
  const Stopwatch stopwatch;
  swapcontext(&call->inside, &call->outside);
  call->suspended += stopwatch.seconds();
}

double suspended_seconds() {
  const DividedCall::State* call = DividedCall::State::running;
  return call == nullptr ? 0 : call->suspended;
}

}  // namespace tb
