#include "machine/events.h"

#include <fmt/core.h>
#include <perfmon/pfmlib_perf_event.h>
#include <toml++/toml.h>

#include <algorithm>
#include <array>

#include "support/error.h"
#include "support/files.h"

namespace tb {
namespace {

struct GenericEvent {
  std::string_view name;
  uint32_t type;
  uint64_t config;
};

constexpr uint64_t kLoadMisses = PERF_COUNT_HW_CACHE_OP_READ << 8 | PERF_COUNT_HW_CACHE_RESULT_MISS
                                                                        << 16;

// The kernel maps these itself, so they also work on a CPU that is newer than libpfm.
constexpr auto kGenericEvents = std::to_array<GenericEvent>({
    {"cycles", PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES},
    {"instructions", PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS},
    {"cache-misses", PERF_TYPE_HARDWARE, PERF_COUNT_HW_CACHE_MISSES},
    {"branch-misses", PERF_TYPE_HARDWARE, PERF_COUNT_HW_BRANCH_MISSES},
    {"stalled-cycles-backend", PERF_TYPE_HARDWARE, PERF_COUNT_HW_STALLED_CYCLES_BACKEND},
    {"L1-dcache-load-misses", PERF_TYPE_HW_CACHE, PERF_COUNT_HW_CACHE_L1D | kLoadMisses},
    {"LLC-load-misses", PERF_TYPE_HW_CACHE, PERF_COUNT_HW_CACHE_LL | kLoadMisses},
    {"dTLB-load-misses", PERF_TYPE_HW_CACHE, PERF_COUNT_HW_CACHE_DTLB | kLoadMisses},
    {"task-clock", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_TASK_CLOCK},
    {"page-faults", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS},
    {"context-switches", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CONTEXT_SWITCHES},
    {"cpu-migrations", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_MIGRATIONS},
});

int libpfm_status() {
  static const int status = pfm_initialize();
  return status;
}

bool libpfm_detects(const std::string& pmu) {
  if (libpfm_status() != PFM_SUCCESS) return false;
  for (int id = 0; id < PFM_PMU_MAX; ++id) {
    pfm_pmu_info_t info{};
    info.size = sizeof info;
    if (pfm_get_pmu_info(static_cast<pfm_pmu_t>(id), &info) == PFM_SUCCESS && pmu == info.name)
      return info.is_present != 0;
  }
  return false;
}

class EventFile {
 public:
  [[nodiscard]] std::vector<EventSet> read() const {
    const toml::table root = parse();
    std::vector<EventSet> sets(1);
    sets.front().events = events_in(root["generic"]);
    for (size_t i = 0; root["set"][i]; ++i) {
      const View set = root["set"][i];
      sets.emplace_back().events = events_in(set["events"]);
      for (size_t p = 0; set["pmus"][p]; ++p) sets.back().pmus.push_back(text_of(set["pmus"][p]));
    }
    return sets;
  }

 private:
  using View = toml::node_view<const toml::node>;

  [[noreturn]] void fail(const toml::source_region& place, std::string_view cause) const {
    throw InputError(fmt::format("{}:{}: {}", path_, place.begin.line, cause));
  }

  [[nodiscard]] toml::table parse() const {
    try {
      return toml::parse(read_file(path_));
    } catch (const toml::parse_error& error) {
      fail(error.source(), error.description());
    }
  }

  [[nodiscard]] std::string text_of(View value) const {
    if (!value.is_string()) fail(value.node()->source(), "expected a name in quotes");
    return value.ref<std::string>();
  }

  [[nodiscard]] std::map<std::string, std::string> events_in(View table) const {
    if (!table.is_table()) throw InputError(path_ + ": [generic] or a set's events are missing");
    std::map<std::string, std::string> events;
    for (const auto& [name, event] : *table.as_table())
      events[std::string(name.str())] = text_of(View(event));
    return events;
  }

  std::string path_ = data_dir() / "scenarios/defaults/events.toml";
};

const std::map<std::string, std::string>& host_events() {
  static const auto chosen = [] {
    std::map<std::string, std::string> events = event_sets().front().events;
    for (const EventSet& set : event_sets()) {
      const auto pmu = std::ranges::find_if(set.pmus, libpfm_detects);
      if (pmu == set.pmus.end()) continue;
      for (const auto& [name, event] : set.events) events[name] = *pmu + "::" + event;
    }
    return events;
  }();
  return chosen;
}

void encode_with_libpfm(const std::string& event, perf_event_attr& attributes) {
  pfm_perf_encode_arg_t request{.attr = &attributes, .size = sizeof request};
  const int status =
      libpfm_status() != PFM_SUCCESS
          ? libpfm_status()
          : pfm_get_os_event_encoding(event.c_str(), PFM_PLM3, PFM_OS_PERF_EVENT, &request);
  if (status != PFM_SUCCESS) {
    throw Uncountable(
        fmt::format("libpfm cannot encode it for this CPU ({}); check the name, or use a generic "
                    "event such as cycles",
                    pfm_strerror(status)));
  }
}

}  // namespace

const std::vector<EventSet>& event_sets() {
  static const std::vector<EventSet> sets = EventFile().read();
  return sets;
}

std::vector<std::string> usual_events() {
  std::vector<std::string> events = {"cycles", "instructions"};
  for (const auto& [name, event] : host_events()) {
    if (std::ranges::count(events, name) == 0) events.push_back(name);
  }
  return events;
}

std::string native_event(const std::string& name) {
  const auto found = host_events().find(name);
  return found == host_events().end() ? name : found->second;
}

perf_event_attr encode_event(const std::string& name) {
  const std::string event = native_event(name);
  perf_event_attr attributes{};
  attributes.size = sizeof attributes;
  const auto* generic = std::ranges::find(kGenericEvents, event, &GenericEvent::name);
  if (generic == kGenericEvents.end()) {
    encode_with_libpfm(event, attributes);
  } else {
    attributes.type = generic->type;
    attributes.config = generic->config;
  }
  // The scheduler's events happen in the kernel: counted in user mode they would read 0.
  const bool in_kernel = attributes.type == PERF_TYPE_SOFTWARE &&
                         (attributes.config == PERF_COUNT_SW_CONTEXT_SWITCHES ||
                          attributes.config == PERF_COUNT_SW_CPU_MIGRATIONS);
  attributes.exclude_kernel = in_kernel ? 0 : 1;
  attributes.exclude_hv = 1;
  return attributes;
}

}  // namespace tb
