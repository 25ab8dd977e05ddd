// On a busy machine, or with one CPU, threads may never be inside their calls together. So a timer
// stops each thread again and again wherever it is, and lets the others run meanwhile. The check
// lasts for a number of such pauses, however long they take to come.
#include "proof/concurrency.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cmath>
#include <csignal>
#include <cstring>
#include <ctime>
#include <deque>
#include <thread>
#include <utility>

#include "machine/thread_pool.h"
#include "proof/parity_data.h"
#include "proof/parity_oracle.h"
#include "support/error.h"

namespace tb {
namespace {

constexpr int kLanes = 3;
constexpr int kPausesWithoutState = 10;
constexpr int kPausesWithState = 200;
constexpr timespec kBetweenPauses{.tv_nsec = 40'000};
constexpr timespec kPause{.tv_nsec = 10'000};  // the system adds about 50 microseconds

// What the threads of one round share.
struct Round {
  int pauses_wanted = 0;
  std::atomic<int> lanes_left = kLanes;  // that have had fewer
  std::atomic<bool> abandoned = false;

  [[nodiscard]] bool over() const { return lanes_left == 0 || abandoned; }
};

// Pauses the thread that makes it, until the round is over.
class Pauser {
 public:
  explicit Pauser(Round& round) : round_(round) {
    struct sigaction action = {};
    action.sa_sigaction = on_alarm;
    action.sa_flags = SA_SIGINFO | SA_RESTART;
    sigevent event{};
    event.sigev_notify = SIGEV_THREAD_ID;
    event.sigev_signo = SIGALRM;
    event.sigev_value.sival_ptr = this;
    event._sigev_un._tid = gettid();
    if (sigaction(SIGALRM, &action, nullptr) != 0 ||
        timer_create(CLOCK_MONOTONIC, &event, &timer_) != 0) {
      throw_system_error("cannot create a timer");
    }
    mask_alarm(SIG_UNBLOCK);
    arm();
  }
  ~Pauser() {
    mask_alarm(SIG_BLOCK);
    timer_delete(timer_);
  }
  Pauser(const Pauser&) = delete;
  Pauser& operator=(const Pauser&) = delete;

 private:
#ifdef __x86_64__
  [[gnu::force_align_arg_pointer]]  // qemu-user 7 enters a handler with its stack misaligned
#endif
  static void
  on_alarm(int /*number*/, siginfo_t* signal, void* /*context*/) {
    static_cast<Pauser*>(signal->si_value.sival_ptr)->pause();
  }

  static void mask_alarm(int how) {
    sigset_t alarm;
    sigemptyset(&alarm);
    sigaddset(&alarm, SIGALRM);
    pthread_sigmask(how, &alarm, nullptr);
  }

  void arm() {
    const itimerspec once{.it_value = kBetweenPauses};
    timer_settime(timer_, 0, &once, nullptr);
  }

  void pause() {
    const int saved = errno;
    nanosleep(&kPause, nullptr);
    if (++pauses_ == round_.pauses_wanted) --round_.lanes_left;
    if (!round_.over()) arm();
    errno = saved;
  }

  Round& round_;
  timer_t timer_{};
  int pauses_ = 0;
};

// One thread's work: some rows of a product, with prepared activations and scratch of its own.
class Lane {
 public:
  Lane(const tb_kernel& kernel, Operands operands)
      : kernel_(kernel),
        operands_(std::move(operands)),
        expected_(expected_results(kernel, operands_)),
        call_(kernel, 0) {
    call_.load(operands_);
    const size_t prepared_bytes = call_.prepare().size();
    product_ = call_.product();
    if (kernel.prepare == nullptr) return;
    prepared_ = writable_.place(prepared_bytes, 64, Position::kAtEnd);
    product_.prepared = prepared_.data();
    prepare();
    prepared_alone_.assign(prepared_.begin(), prepared_.end());
  }

  // The other lane has the same operands.
  void take_rows_from(Lane& other, int64_t first) {
    product_.weights = other.product_.weights;
    product_.tokens = other.product_.tokens;
    product_.out = other.product_.out;
    product_.row_begin = other.product_.row_end = first;
    prepare();
  }

  // `prepare` is brief beside `multiply`, so it gets a round of its own. Other bytes than before
  // may be mere padding, and only the product can tell.
  void run(Round& round, bool prepare_only) {
    const Pauser pauser(round);
    do {
      if (prepare_only) prepare();
      const bool as_alone = prepare_only && std::memcmp(prepared_.data(), prepared_alone_.data(),
                                                        prepared_.size()) == 0;
      if (!as_alone) multiply();
      if (!fault.empty()) round.abandoned = true;
    } while (!round.over());
  }

  std::string fault;
  std::exception_ptr thrown;

 private:
  void prepare() {
    if (kernel_.prepare == nullptr) return;
    call_kernel("prepare", [&] {
      kernel_.prepare(product_.tokens, product_.k, 0, product_.tokens.count, prepared_.data());
    });
  }

  void multiply() {
    call_kernel("multiply", [&] { kernel_.multiply(&product_); });
    for (int64_t t = 0; t < product_.tokens.count; ++t) {
      const std::vector<Expected>& of_token = expected_[operands_.tokens.order[t]];
      for (int64_t r = product_.row_begin; r < product_.row_end; ++r) {
        const float result = std::exchange(product_.out[t * product_.out_stride + r], NAN);
        const float right = of_token[operands_.weights.order[r]].reference;
        if (result == right) continue;
        fault =
            fmt::format("row {} of token {} is {}; the reference gives {}", r, t, result, right);
        return;
      }
    }
  }

  const tb_kernel& kernel_;
  Operands operands_;
  std::vector<std::vector<Expected>> expected_;
  GuardedCall call_;
  GuardedBuffer writable_;
  Bytes prepared_;
  Row prepared_alone_;
  tb_product product_{};
};

void run_round(std::deque<Lane>& lanes, int pauses, bool prepare_only) {
  Round round{.pauses_wanted = pauses};
  std::vector<std::jthread> threads;
  threads.reserve(lanes.size());
  try {
    for (Lane& lane : lanes) {
      threads.emplace_back([&round, prepare_only, own = &lane] {
        try {
          own->run(round, prepare_only);
        } catch (...) {
          own->thrown = std::current_exception();
          round.abandoned = true;
        }
      });
    }
  } catch (const std::exception&) {
    round.abandoned = true;
    throw std::runtime_error(kNoThreadMessage);
  }
}

// Two threads divide one product, as in a dense layer, while a third has another, as among experts.
std::string race_on(const tb_kernel& kernel, OperandSource& source, const ParityCase& shape,
                    int pauses) {
  std::deque<Lane> lanes;
  const Operands divided = source.make(shape);
  lanes.emplace_back(kernel, divided);
  lanes.emplace_back(kernel, divided);
  lanes.emplace_back(kernel, source.make(shape));
  lanes[1].take_rows_from(lanes[0], shape.rows / 2 / kernel.row_granule * kernel.row_granule);
  for (const bool prepare_only : {false, true}) {
    if (prepare_only && kernel.prepare == nullptr) break;
    run_round(lanes, pauses, prepare_only);
    for (const Lane& lane : lanes) {
      if (lane.thrown) std::rethrow_exception(lane.thrown);
      if (!lane.fault.empty()) return (prepare_only ? "after prepare, " : "") + lane.fault;
    }
  }
  return {};
}

}  // namespace

std::string find_race(const tb_kernel& kernel, uint64_t seed, bool may_have_state,
                      const std::function<void(const std::string&)>& announce) {
  // Each thread gets whole granules, and two of them a part of one too.
  const int64_t rows = 2 * int64_t{std::max(kernel.row_granule, 4)} + 3;
  const int64_t tokens = kernel.tile_tokens + 1;
  const int64_t k = 3 * shortest_row(kernel);
  std::vector<ParityCase> shapes = {{DataKind::kExactSums, rows, k, 1},
                                    {DataKind::kExactSums, rows, k, tokens}};
  if (may_have_state) {
    shapes.push_back({DataKind::kExactSums, rows + 128, 4096, 1});
    shapes.push_back({DataKind::kExactSums, rows + 128, 1024, tokens + 64});
  }
  OperandSource source(kernel, derive_seed(seed, "threads"));
  for (const ParityCase& shape : shapes) {
    const std::string where = fmt::format("{}, on {} threads at once", shape.describe(), kLanes);
    announce(where);
    const std::string fault =
        race_on(kernel, source, shape, may_have_state ? kPausesWithState : kPausesWithoutState);
    if (!fault.empty()) return fmt::format("{}: {}", where, fault);
  }
  return {};
}

}  // namespace tb
