// A dispatch costs two cache-line transfers per worker and no system call: the caller publishes
// the job on one line, and each worker answers on a line of its own.
#include "machine/thread_pool.h"

#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <climits>
#include <set>
#include <stdexcept>
#include <thread>

#include "machine/affinity.h"
#include "support/error.h"

namespace tb {
namespace {

// Far longer than the gap between two dispatches, so that a pool with CPUs to itself never yields.
constexpr int kSpinsBeforeYield = 1 << 16;

void relax_cpu() {
#ifdef __x86_64__
  __builtin_ia32_pause();
#else
  asm volatile("isb");
#endif
}

void futex(std::atomic<uint32_t>& word, int operation, uint32_t value) {
  syscall(SYS_futex, &word, operation, value, nullptr, nullptr, 0);
}

// Pins the calling thread. Pools may end in any order; the newest one alive decides the mask.
class CallerPin {
 public:
  explicit CallerPin(int cpu) : cpu_(cpu) {
    if (alive_.empty()) unpinned_ = current_affinity();
    alive_.push_back(this);
  }
  ~CallerPin() {
    std::erase(alive_, this);
    set_affinity(alive_.empty() ? unpinned_ : std::vector{alive_.back()->cpu_});
  }
  CallerPin(const CallerPin&) = delete;
  CallerPin& operator=(const CallerPin&) = delete;

 private:
  static inline thread_local std::vector<const CallerPin*> alive_;
  static inline thread_local std::vector<int> unpinned_;
  int cpu_;
};

}  // namespace

struct ThreadPool::State {
  enum class Order : uint8_t { kWork, kPark, kStop };

  struct alignas(kApart) Job {
    std::atomic<uint32_t> number = 0;  // raised once the rest is written
    Order order = Order::kWork;
    void (*work)(const void*, int) = nullptr;
    const void* context = nullptr;
  };

  struct alignas(kApart) Worker {
    std::atomic<uint32_t> finished = 0;  // the number of its last job
    std::thread thread;
  };

  explicit State(const std::vector<int>& cpus)
      : workers(cpus.size() - 1),
        pin(cpus.front()),
        // Threads that share a CPU can only get on by yielding it.
        spins(std::set(cpus.begin(), cpus.end()).size() < cpus.size() ? 0 : kSpinsBeforeYield) {}

  ~State() {
    publish(Order::kStop);
    for (Worker& worker : workers) {
      if (worker.thread.joinable()) worker.thread.join();
    }
  }

  void spin_until(const std::atomic<uint32_t>& word, uint32_t value) const {
    for (int left = spins; word.load(std::memory_order_acquire) != value;) {
      if (left > 0) {
        --left;
        relax_cpu();
      } else {
        std::this_thread::yield();
      }
    }
  }

  void publish(Order order) {
    job.order = order;
    job.number.store(++published, std::memory_order_release);
    if (parked) futex(job.number, FUTEX_WAKE_PRIVATE, INT_MAX);
    parked = order == Order::kPark;
  }

  void await_workers() const {
    for (const Worker& worker : workers) spin_until(worker.finished, published);
  }

  void serve(int thread) {
    std::atomic<uint32_t>& finished = workers[thread - 1].finished;
    for (uint32_t number = 1;; ++number) {
      spin_until(job.number, number);
      const Order order = job.order;
      if (order == Order::kStop) return;
      if (order == Order::kWork) job.work(job.context, thread);
      finished.store(number, std::memory_order_release);
      while (order == Order::kPark && job.number.load(std::memory_order_relaxed) == number) {
        futex(job.number, FUTEX_WAIT_PRIVATE, number);
      }
    }
  }

  Job job;
  std::vector<Worker> workers;
  CallerPin pin;
  int spins;

  // Only the calling thread uses these.
  alignas(kApart) uint32_t published = 0;
  bool parked = false;
};

ThreadPool::ThreadPool(const std::vector<int>& cpus) : thread_ids_(cpus.size()) {
  if (cpus.empty()) throw std::invalid_argument("a thread pool needs a CPU");
  state_ = std::make_unique<State>(cpus);
  for (int thread = 1; thread < size(); ++thread) {
    try {
      state_->workers[thread - 1].thread = std::thread(&State::serve, state_.get(), thread);
    } catch (const std::system_error&) {
      throw std::runtime_error(kNoThreadMessage);
    }
  }
  std::vector<int> errors(cpus.size());
  run([&](int thread) {
    thread_ids_[thread] = gettid();
    if (!set_affinity({cpus[thread]})) errors[thread] = errno;
  });
  for (int thread = 0; thread < size(); ++thread) {
    errno = errors[thread];
    if (errno != 0)
      throw_system_error("cannot pin a thread to CPU " + std::to_string(cpus[thread]));
  }
  park();
}

ThreadPool::~ThreadPool() = default;

void ThreadPool::park() {
  if (state_->parked) return;
  state_->publish(State::Order::kPark);
  state_->await_workers();
}

void ThreadPool::dispatch(void (*work)(const void*, int), const void* context) {
  state_->job.work = work;
  state_->job.context = context;
  state_->publish(State::Order::kWork);
  work(context, 0);
  state_->await_workers();
}

}  // namespace tb
