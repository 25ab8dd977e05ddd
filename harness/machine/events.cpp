#include "machine/events.h"

#include <fmt/format.h>
#include <perfmon/pfmlib_perf_event.h>

#include <algorithm>

#include "machine/cpu.h"
#include "support/files.h"
#include "support/toml_table.h"

namespace tb {
namespace {

bool libpfm_detects(const std::string& pmu) {
  static const int status = pfm_initialize();
  if (status != PFM_SUCCESS) return false;
  for (int id = 0; id < PFM_PMU_MAX; ++id) {
    pfm_pmu_info_t info{.size = sizeof info};
    if (pfm_get_pmu_info(static_cast<pfm_pmu_t>(id), &info) == PFM_SUCCESS && pmu == info.name)
      return info.is_present != 0;
  }
  return false;
}

std::vector<EventSet> read_event_sets(const std::filesystem::path& path) {
  const toml::table root = parse_toml(read_file(path), path);
  const auto events_in = [&](const toml::table* table) {
    if (table == nullptr)
      throw InputError(path.string() + ": [generic] or a set's events are missing");
    std::map<std::string, std::string> events;
    for (const auto& entry : *table) {
      const toml::node& event = entry.second;
      events[std::string(entry.first)] =
          at_place(place_of(event.source()), [&] { return toml_text(event); });
    }
    return events;
  };
  std::vector<EventSet> sets = {{.events = events_in(root["generic"].as_table())}};
  for (size_t i = 0; const auto set = root["set"][i]; ++i) {
    sets.push_back({.events = events_in(set["events"].as_table())});
    const TomlTable table(*set.node(), {"pmus", "microarchitectures", "events"});
    table.read_list("pmus", sets.back().pmus, toml_text);
    table.read_list("microarchitectures", sets.back().microarchitectures, toml_text);
  }
  return sets;
}

const std::map<std::string, std::string>& host_events() {
  static const auto chosen = events_for(host_cpu().microarchitecture);
  return chosen;
}

}  // namespace

const std::vector<EventSet>& event_sets() {
  static const auto sets = read_event_sets(data_dir() / "scenarios/defaults/events.toml");
  return sets;
}

std::map<std::string, std::string> events_for(const std::string& microarchitecture) {
  std::map<std::string, std::string> events = event_sets().front().events;
  for (const EventSet& set : event_sets()) {
    const auto pmu = std::ranges::find_if(set.pmus, libpfm_detects);
    const bool is_raw = std::ranges::count(set.microarchitectures, microarchitecture) > 0;
    if (pmu == set.pmus.end() && !is_raw) continue;
    for (const auto& [name, event] : set.events)
      events[name] = is_raw ? event : *pmu + "::" + event;
  }
  return events;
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
  // libpfm calls the kernel's generic events the PMU "perf". They come first, because they also
  // work on a CPU that is newer than libpfm.
  if (!libpfm_detects("perf")) throw Uncountable(explain_open_failure(ENOSYS));
  perf_event_attr attributes{.size = sizeof attributes};
  pfm_perf_encode_arg_t request{.attr = &attributes, .size = sizeof request};
  const auto encode = [&](const std::string& text) {
    return pfm_get_os_event_encoding(text.c_str(), PFM_PLM3, PFM_OS_PERF_EVENT, &request);
  };
  const int status = encode("perf::" + event) == PFM_SUCCESS ? PFM_SUCCESS : encode(event);
  if (status != PFM_SUCCESS) {
    throw Uncountable(
        fmt::format("libpfm cannot encode it for this CPU ({}); check the name, or use a generic "
                    "event such as cycles",
                    pfm_strerror(status)));
  }
  // The scheduler's events happen in the kernel: counted in user mode they would read 0.
  const bool in_kernel = attributes.type == PERF_TYPE_SOFTWARE &&
                         (attributes.config == PERF_COUNT_SW_CONTEXT_SWITCHES ||
                          attributes.config == PERF_COUNT_SW_CPU_MIGRATIONS);
  attributes.exclude_kernel = in_kernel ? 0 : 1;
  attributes.exclude_hv = 1;
  attributes.exclude_guest = 1;  // Linux refuses any other event on Apple's PMU
  return attributes;
}

}  // namespace tb
