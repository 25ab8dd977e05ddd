// The machine as `probe` prints it and as a run records it. It holds no host or user name.
#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

namespace tb {

struct CoreClass {
  std::string name;
  int logical_cpus = 0;

  bool operator==(const CoreClass&) const = default;
};

struct CpuDescription {
  std::string cpu;
  std::string folder;  // under results/
  std::string architecture;
  std::string microarchitecture;
  std::set<std::string> features;
  std::set<std::string> disabled_features;  // the OS does not save their registers
  std::string hypervisor;
  std::vector<CoreClass> core_classes;  // empty unless the CPU is hybrid
};

struct CacheSizes {
  size_t l1 = 0, l2 = 0, l3 = 0;
  bool assumed = false;  // the system does not tell

  bool operator==(const CacheSizes&) const = default;
};

// Asks for energy in a list of events.
inline constexpr const char* kEnergyEvent = "joules";

// Why there is no count for an event whose group ran for less time than it was enabled.
inline constexpr const char* kSharedCounter =
    "it had a hardware counter for only part of the time; stop other profilers, and turn off "
    "kernel.nmi_watchdog with sysctl";
inline constexpr const char* kDeadCounter =
    "it opens but counts nothing; turn on the hypervisor's virtual PMU";

inline constexpr const char* kEmulatedSpeeds =
    "The CPU is emulated, so the run shows only what is correct, and its speeds mean nothing.";

struct CounterState {
  bool available = false;
  std::string reason;  // why not
  std::string event;   // what its name stands for on this CPU, if it is available
};

struct Machine : CpuDescription {
  int cores = 0;
  int logical_cpus = 0;
  std::optional<double> cpu_quota;
  CacheSizes caches;
  size_t memory_bytes = 0;
  size_t available_memory_bytes = 0;
  std::vector<int> memory_nodes;  // that it may use; empty if the machine has one
  bool emulated = false;          // so its times say nothing about any CPU
  std::string os;
  std::map<std::string, CounterState> counters;  // by event
  std::vector<std::string> disabled_tiers;       // by TIERBENCH_DISABLE
};

}  // namespace tb
