#include "machine/counters.h"

#include <fmt/core.h>
#include <perfmon/pfmlib_perf_event.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <array>
#include <list>
#include <stdexcept>

#include "machine/affinity.h"
#include "machine/pmu.h"

namespace tb {
namespace {

// Says why an event cannot be counted, and what to do about it.
class Uncountable : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

struct GenericEvent {
  std::string_view name;
  uint32_t type;
  uint64_t config;
};

// The kernel maps these itself, so they also work on a CPU that is newer than libpfm.
constexpr auto kGenericEvents = std::to_array<GenericEvent>({
    {"cycles", PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES},
    {"instructions", PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS},
    {"cache-misses", PERF_TYPE_HARDWARE, PERF_COUNT_HW_CACHE_MISSES},
    {"branch-misses", PERF_TYPE_HARDWARE, PERF_COUNT_HW_BRANCH_MISSES},
    {"task-clock", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_TASK_CLOCK},
    {"page-faults", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS},
    {"context-switches", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CONTEXT_SWITCHES},
    {"cpu-migrations", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_MIGRATIONS},
});

perf_event_attr encode_event(const std::string& name) {
  perf_event_attr attributes{};
  attributes.size = sizeof attributes;
  for (const GenericEvent& event : kGenericEvents) {
    if (event.name != name) continue;
    attributes.type = event.type;
    attributes.config = event.config;
    return attributes;
  }
  static const int initialized = pfm_initialize();
  pfm_perf_encode_arg_t request{.attr = &attributes, .size = sizeof request};
  const int status =
      initialized != PFM_SUCCESS
          ? initialized
          : pfm_get_os_event_encoding(name.c_str(), PFM_PLM3, PFM_OS_PERF_EVENT, &request);
  if (status != PFM_SUCCESS) {
    throw Uncountable(
        fmt::format("libpfm cannot encode it for this CPU ({}); check the name, or use a generic "
                    "event such as cycles",
                    pfm_strerror(status)));
  }
  return attributes;
}

// On a hybrid CPU an event counts only on the cores of the PMU that it was opened for.
void select_pmu(perf_event_attr& attributes, const std::vector<int>& thread_ids) {
  static const std::vector<CorePmu> pmus = hybrid_pmus("/sys/bus/event_source/devices");
  if (pmus.empty() || attributes.type == PERF_TYPE_SOFTWARE) return;
  std::vector<int> cpus;
  for (const int thread : thread_ids) {
    for (const int cpu : current_affinity(thread)) cpus.push_back(cpu);
  }
  const std::optional<uint32_t> pmu = pmu_covering(pmus, cpus);
  if (!pmu) {
    throw Uncountable(
        "the threads span core classes, whose counts do not add up; place them on one class");
  }
  if (attributes.type == PERF_TYPE_HARDWARE || attributes.type == PERF_TYPE_HW_CACHE) {
    attributes.config |= uint64_t{*pmu} << 32;
  }
}

perf_event_attr attributes_for(const std::string& name, const std::vector<int>& thread_ids) {
  perf_event_attr attributes = encode_event(name);
  select_pmu(attributes, thread_ids);
  // The scheduler's events happen in the kernel: counted in user mode they would read 0.
  const bool in_kernel = attributes.type == PERF_TYPE_SOFTWARE &&
                         (attributes.config == PERF_COUNT_SW_CONTEXT_SWITCHES ||
                          attributes.config == PERF_COUNT_SW_CPU_MIGRATIONS);
  attributes.exclude_kernel = in_kernel ? 0 : 1;
  attributes.exclude_hv = 1;
  attributes.disabled = 1;
  attributes.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
  return attributes;
}

// One event on one thread.
class ThreadCounter {
 public:
  ThreadCounter(perf_event_attr attributes, int thread_id)
      : descriptor_(perf_event_open(&attributes, thread_id, -1, -1, PERF_FLAG_FD_CLOEXEC)),
        never_zero_(attributes.type == PERF_TYPE_HARDWARE &&
                    static_cast<uint32_t>(attributes.config) <= PERF_COUNT_HW_INSTRUCTIONS) {
    if (descriptor_ < 0) throw Uncountable(explain_open_failure(errno));
  }
  ~ThreadCounter() { close(descriptor_); }
  ThreadCounter(const ThreadCounter&) = delete;
  ThreadCounter& operator=(const ThreadCounter&) = delete;

  void enable() const {
    ioctl(descriptor_, PERF_EVENT_IOC_RESET, 0);
    ioctl(descriptor_, PERF_EVENT_IOC_ENABLE, 0);
  }
  void disable() const { ioctl(descriptor_, PERF_EVENT_IOC_DISABLE, 0); }

  // Whether a thread that ran at all must have a count.
  [[nodiscard]] bool never_zero() const { return never_zero_; }

  [[nodiscard]] uint64_t count() const {
    std::array<uint64_t, 3> reading{};
    const ssize_t bytes = read(descriptor_, reading.data(), sizeof reading);
    const auto [value, time_enabled, time_running] = reading;
    if (bytes != sizeof reading || time_running != time_enabled) {
      throw Uncountable(
          "it had a hardware counter for only part of the time; count fewer events at once, and "
          "stop other profilers");
    }
    return value;
  }

 private:
  int descriptor_;
  bool never_zero_;
};

double total_count(const std::list<ThreadCounter>& threads) {
  uint64_t total = 0;
  for (const ThreadCounter& counter : threads) total += counter.count();
  if (total == 0 && threads.front().never_zero()) {
    throw Uncountable("it opens but counts nothing; turn on the hypervisor's virtual PMU");
  }
  return static_cast<double>(total);
}

}  // namespace

struct Counters::State {
  std::map<std::string, std::list<ThreadCounter>> open;
  std::map<std::string, std::string> unavailable;
};

Counters::Counters(const std::vector<std::string>& events, const std::vector<int>& thread_ids)
    : state_(std::make_unique<State>()) {
  if (thread_ids.empty()) throw std::invalid_argument("counters need a thread");
  for (const std::string& name : events) {
    try {
      const perf_event_attr attributes = attributes_for(name, thread_ids);
      std::list<ThreadCounter> threads;
      for (const int thread : thread_ids) threads.emplace_back(attributes, thread);
      state_->open[name] = std::move(threads);
    } catch (const Uncountable& why) {
      state_->unavailable[name] = why.what();
    }
  }
}

Counters::~Counters() = default;

void Counters::start() {
  for (const auto& [name, threads] : state_->open) {
    for (const ThreadCounter& counter : threads) counter.enable();
  }
}

std::map<std::string, double> Counters::stop() {
  for (const auto& [name, threads] : state_->open) {
    for (const ThreadCounter& counter : threads) counter.disable();
  }
  std::map<std::string, double> counts;
  for (const auto& [name, threads] : state_->open) {
    try {
      counts.emplace(name, total_count(threads));
    } catch (const Uncountable& why) {
      state_->unavailable[name] = why.what();
    }
  }
  for (const auto& [name, why] : state_->unavailable) state_->open.erase(name);
  return counts;
}

const std::map<std::string, std::string>& Counters::unavailable() const {
  return state_->unavailable;
}

}  // namespace tb
