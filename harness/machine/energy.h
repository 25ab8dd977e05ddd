// The energy that the CPU's packages use, from RAPL through the kernel's powercap files.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace tb {

inline constexpr const char* kPowercapFolder = "/sys/class/powercap";

class Energy {
 public:
  explicit Energy(const std::filesystem::path& powercap = kPowercapFolder);

  // The reason and the remedy; empty if energy can be read.
  [[nodiscard]] const std::string& unavailable() const { return unavailable_; }

  void start();

  // The joules of all packages since start(), whatever ran on them. Nothing if one cannot be read.
  [[nodiscard]] std::optional<double> stop() const;

 private:
  struct Package {
    std::filesystem::path counter;
    std::optional<uint64_t> range;  // at which the counter wraps around
    std::optional<uint64_t> at_start;
  };

  std::vector<Package> packages_;
  std::string unavailable_;
};

}  // namespace tb
