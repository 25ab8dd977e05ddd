// On a busy machine, or with one CPU, threads may never be inside their calls together. So a timer
// stops each thread again and again wherever it is, and lets the others run meanwhile. The check
// lasts for a number of such pauses, however long they take to come.
#include "proof/concurrency.h"

#include <dlfcn.h>
#include <fmt/format.h>
#include <link.h>
#include <unistd.h>

#include <csignal>
#include <cstring>
#include <future>

#include "machine/thread_pool.h"
#include "proof/parity_data.h"
#include "proof/parity_oracle.h"
#include "support/error.h"
#include "variants/foreign_code.h"

namespace tb {
namespace {

constexpr int kThreads = 3;
constexpr int kPausesWithoutState = 10;
constexpr int kPausesWithState = 200;
// For a kernel that is seen to write its static data. Its race may be a few instructions wide.
constexpr int kPausesWithWrites = 5000;
constexpr timespec kBetweenPauses{.tv_nsec = 40'000};
constexpr timespec kPause{.tv_nsec = 10'000};  // the system adds about 50 microseconds

// What the threads of one round share.
struct Round {
  int pauses_wanted = 0;
  std::atomic<int> threads_left = kThreads;  // that have had fewer pauses

  void abandon() { threads_left = 0; }
  [[nodiscard]] bool over() const { return threads_left <= 0; }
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
    if (++pauses_ == round_.pauses_wanted) --round_.threads_left;
    if (!round_.over()) arm();
    errno = saved;
  }

  Round& round_;
  timer_t timer_{};
  int pauses_ = 0;
};

// One thread's work: some rows of a product, with prepared activations and scratch of its own.
class ThreadWork {
 public:
  ThreadWork(const tb_kernel& kernel, Operands operands)
      : operands_(std::move(operands)),
        expected_(expected_results(kernel, operands_)),
        tolerance_(KernelFormats(kernel).has_exact_sums() ? 0 : rounding_tolerance(operands_.k)),
        call_(kernel, 0) {
    call_.load(operands_);
    prepared_alone_.assign(call_.prepared.begin(), call_.prepared.end());
  }

  // Takes over the rows from `first` on. The other has the same operands.
  void take_rows_from(ThreadWork& other, int64_t first) {
    call_.product.weights = other.call_.product.weights;
    call_.product.tokens = other.call_.product.tokens;
    call_.product.out = other.call_.product.out;
    call_.product.row_begin = other.call_.product.row_end = first;
    if (!call_.prepared.empty()) call_.prepare_unchecked();
  }

  void call_once() {
    if (!call_.prepared.empty()) call_.prepare_unchecked();
    multiply("");
  }

  // `prepare` is brief beside `multiply`, so it gets a round of its own. If it writes other bytes
  // than it did alone, those may be padding, so the product decides.
  void run(Round& round, bool prepare_only) try {
    const Pauser pauser(round);
    do {
      if (prepare_only) call_.prepare_unchecked();
      const bool as_alone =
          prepare_only &&
          std::memcmp(call_.prepared.data(), prepared_alone_.data(), prepared_alone_.size()) == 0;
      if (!as_alone) multiply(prepare_only ? "after prepare, " : "");
    } while (!round.over());
  } catch (...) {
    round.abandon();
    throw;
  }

 private:
  void multiply(const char* when) {
    call_.multiply_unchecked();
    const tb_product& product = call_.product;
    for (int64_t t = 0; t < product.tokens.count; ++t) {
      for (int64_t r = product.row_begin; r < product.row_end; ++r) {
        const float result = std::exchange(product.out[t * product.out_stride + r], NAN);
        const Expected& right = expected_[operands_.tokens.order[t]][operands_.weights.order[r]];
        if (std::fabs(result - right.reference) <= tolerance_ * right.magnitude) continue;
        throw ProofFailure(Failure::kRace,
                           fmt::format("{}row {} of token {} is {}; the reference gives {}", when,
                                       r, t, result, right.reference));
      }
    }
  }

  Operands operands_;
  ExpectedResults expected_;
  double tolerance_;
  GuardedCall call_;
  Row prepared_alone_;
};

// The writable segments of the library that holds this code.
std::string static_data_beside(const void* code) {
  struct Search {
    Dl_info library{};
    std::string bytes;
  } search;
  dladdr(code, &search.library);
  const auto copy = [](dl_phdr_info* each, size_t /*size*/, void* argument) {
    auto& [library, bytes] = *static_cast<Search*>(argument);
    if (each->dlpi_addr != reinterpret_cast<uintptr_t>(library.dli_fbase)) return 0;
    for (const auto& segment : std::span(each->dlpi_phdr, each->dlpi_phnum)) {
      if (segment.p_type == PT_LOAD && (segment.p_flags & PF_W) != 0)
        bytes.append(static_cast<const char*>(library.dli_fbase) + segment.p_vaddr,
                     segment.p_memsz);
    }
    return 1;
  };
  dl_iterate_phdr(copy, &search);
  return search.bytes;
}

// Tables that are filled on first use do not count.
bool writes_static_data(const tb_kernel& kernel, ThreadWork& first, ThreadWork& second) {
  if (foreign_code_of(kernel) != nullptr) return true;  // its data lies elsewhere
  const auto* code = reinterpret_cast<const void*>(kernel.multiply);
  first.call_once();
  const std::string before = static_data_beside(code);
  second.call_once();
  return static_data_beside(code) != before;
}

void run_round(std::span<ThreadWork> works, int pauses, bool prepare_only) {
  Round round{.pauses_wanted = pauses};
  std::vector<std::future<void>> threads;
  threads.reserve(works.size());
  try {
    for (ThreadWork& work : works)
      threads.push_back(std::async(std::launch::async, [&] { work.run(round, prepare_only); }));
  } catch (const std::exception&) {
    round.abandon();
    throw std::runtime_error(kNoThreadMessage);
  }
  for (std::future<void>& thread : threads) thread.get();
}

}  // namespace

void check_on_threads(const tb_kernel& kernel, uint64_t seed, bool may_have_state,
                      const Announce& announce) {
  // Each thread gets whole granules, and two of them a part of one too.
  const int64_t rows = 2 * int64_t{std::max(kernel.row_granule, 4)} + 3;
  const int64_t tokens = kernel.tile_tokens + 1;
  const int64_t k = 3 * length_step(KernelFormats(kernel).shortest_row());
  std::vector<ParityCase> shapes = {{DataKind::kExactSums, rows, k, 1},
                                    {DataKind::kExactSums, rows, k, tokens}};
  if (may_have_state) {
    shapes.push_back({DataKind::kExactSums, rows + 128, 4096, 1});
    shapes.push_back({DataKind::kExactSums, rows + 128, 1024, tokens + 64});
  }
  OperandSource source(kernel, derive_seed(seed, "threads"));
  for (const ParityCase& shape : shapes) {
    run_step(announce, fmt::format("{}, on {} threads at once", shape.describe(), kThreads), [&] {
      // Two threads divide one product, as in a dense layer. The third has another, as among
      // experts.
      const Operands divided = source.make(shape);
      std::array<ThreadWork, kThreads> works = {
          {{kernel, divided}, {kernel, divided}, {kernel, source.make(shape)}}};
      works[1].take_rows_from(works[0], shape.rows / 2 / kernel.row_granule * kernel.row_granule);
      int pauses = may_have_state ? kPausesWithState : kPausesWithoutState;
      // The shortest calls spend the largest share of their time in such a race.
      if (may_have_state && &shape == shapes.data() &&
          writes_static_data(kernel, works[0], works[2]))
        pauses = kPausesWithWrites;
      run_round(works, pauses, false);
      if (kernel.prepare != nullptr) run_round(works, pauses, true);
    });
  }
}

}  // namespace tb
