// Machines that hwloc makes up from a description, with the sizes that their makers publish.
#pragma once

#include <hwloc.h>

#include <numeric>
#include <stdexcept>
#include <string>

#include "machine/placement.h"

namespace tb::test {

class SyntheticMachine {
 public:
  explicit SyntheticMachine(const std::string& text) {
    hwloc_topology_init(&machine_);
    const int status = hwloc_topology_set_synthetic(machine_, text.c_str());
    if (status != 0 || hwloc_topology_load(machine_) != 0) throw std::invalid_argument(text);
  }
  ~SyntheticMachine() { hwloc_topology_destroy(machine_); }
  SyntheticMachine(const SyntheticMachine&) = delete;
  SyntheticMachine& operator=(const SyntheticMachine&) = delete;

  void mark(int cpu, std::string name, std::string value) {
    hwloc_bitmap_t cpus = hwloc_bitmap_alloc();
    hwloc_bitmap_only(cpus, cpu);
    hwloc_info_s info{name.data(), value.data()};
    hwloc_cpukinds_register(machine_, cpus, -1, 1, &info, 0);
    hwloc_bitmap_free(cpus);
  }

  Topology read(const std::vector<int>& allowed) { return read_topology(machine_, allowed); }

  Topology read() {
    std::vector<int> all(hwloc_get_nbobjs_by_type(machine_, HWLOC_OBJ_PU));
    std::iota(all.begin(), all.end(), 0);
    return read(all);
  }

  std::vector<int> classes(const std::vector<int>& allowed) {
    std::vector<int> result;
    for (const LogicalCpu& cpu : read(allowed).cpus) result.push_back(cpu.core_class);
    return result;
  }

 private:
  hwloc_topology* machine_ = nullptr;
};

// Twelve CCDs in each socket. Linux numbers the second siblings after all the cores.
inline constexpr const char* kTwoEpyc9654 =
    "pack:2 [numa] l3:12(size=33554432) l2:8(size=1048576) l1d:1(size=32768) core:1 "
    "pu:2(indexes=2*192:1*2)";

// With sub-NUMA clustering, four nodes lie under one L3.
inline constexpr const char* kXeon8480InSnc4 =
    "pack:1 l3:1(size=110100480) group:4 [numa] l2:14(size=2097152) l1d:1(size=49152) core:1 "
    "pu:2(indexes=2*56:1*2)";

inline constexpr const char* kGraviton3 =
    "pack:1 [numa] l3:1(size=33554432) l2:64(size=1048576) l1d:1(size=65536) core:1 pu:1";

// Eight P-cores of two siblings, and sixteen E-cores of which each four share an L2. A synthetic
// description has no room for unlike cores, so this takes the CPUs that exist from a larger one.
inline Topology core_i9_13900k() {
  SyntheticMachine machine(
      "pack:1 [numa] l3:1(size=37748736) l2:12(size=2097152) l1d:4(size=49152) core:1 pu:2");
  std::vector<int> cpus;
  for (int cpu = 0; cpu < 96; ++cpu) {
    const bool is_p_core = cpu < 64;
    if (is_p_core ? cpu % 8 >= 2 : cpu % 2 == 1) continue;
    machine.mark(cpu, "CoreType", is_p_core ? "IntelCore" : "IntelAtom");
    cpus.push_back(cpu);
  }
  return machine.read(cpus);
}

}  // namespace tb::test
