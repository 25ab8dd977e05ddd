#include "machine/energy.h"

#include <algorithm>

#include "machine/system_files.h"

namespace tb {
namespace {

std::optional<uint64_t> microjoules_in(const std::filesystem::path& file) {
  return leading_number(read_system_file(file));
}

}  // namespace

Energy::Energy(const std::filesystem::path& powercap) {
  for (const std::filesystem::path& zone : entries_of(powercap)) {
    // AMD's zones have this name too. The others overlap a package: its cores, the whole
    // platform, and the same package again as intel-rapl-mmio.
    if (zone.filename().string().starts_with("intel-rapl:") &&
        read_system_file(zone / "name").starts_with("package")) {
      packages_.push_back({zone / "energy_uj", microjoules_in(zone / "max_energy_range_uj")});
    }
  }
  start();
  if (packages_.empty()) {
    unavailable_ =
        "the system shows no RAPL energy counter, as is usual in a virtual machine and on Arm; run "
        "on x86 bare metal, with the module intel_rapl_msr loaded";
  } else if (std::ranges::any_of(packages_, [](const Package& p) { return !p.at_start; })) {
    unavailable_ =
        "the system forbids reading RAPL; as root, make the powercap files energy_uj readable";
  }
}

void Energy::start() {
  for (Package& package : packages_) package.at_start = microjoules_in(package.counter);
}

std::optional<double> Energy::stop() const {
  if (!unavailable_.empty()) return {};
  uint64_t total = 0;
  for (const Package& package : packages_) {
    const std::optional<uint64_t> now = microjoules_in(package.counter);
    if (!now || !package.at_start) return {};
    const bool wrapped = *now < *package.at_start;
    if (wrapped && package.range < package.at_start) return {};
    total += *now + (wrapped ? *package.range : 0) - *package.at_start;
  }
  return static_cast<double>(total) / 1e6;
}

}  // namespace tb
