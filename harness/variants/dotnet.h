// The .NET SDK of this machine, and what it makes of C# files.
#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "machine/process.h"
#include "variants/tiers.h"

namespace tb {

inline constexpr const char* kNoDotnet =
    "C# needs the .NET SDK, version 8 or later. Install it, as with `sudo apt-get install "
    "dotnet-sdk-8.0` on Ubuntu or `conda install -c conda-forge dotnet-sdk`, and put `dotnet` on "
    "the PATH or its folder in DOTNET_ROOT";

// The newest of each part.
struct Dotnet {
  std::filesystem::path program;
  std::filesystem::path sdk;
  std::filesystem::path runtime;
  std::filesystem::path references;

  [[nodiscard]] std::string version() const { return runtime.filename(); }
};

// In DOTNET_ROOT if that is set, and otherwise by the PATH.
const std::optional<Dotnet>& installed_dotnet();

using Variables = std::map<std::string, std::string>;

// The variables under which the runtime compiles each method once, fully optimized, and with no
// vector instructions beyond the tier's. Without a tier it uses all that the CPU has.
Variables jit_variables(const Tier* tier);

// The sources with kernels/foreign/*.cs, as an assembly in the cache. Throws InputError.
std::filesystem::path compile_assembly(const std::vector<std::filesystem::path>& sources);

// Runs its Tierbench.Entries.Main.
ChildOutput run_assembly(const std::filesystem::path& assembly, const Tier* tier,
                         const std::vector<std::string>& arguments = {});

struct DotnetSupport {
  std::string name;          // of the class of intrinsics that the tier is for: "AvxVnni"
  std::string is_supported;  // "True", "False", or "absent" from this version
};

// By the name of each of this architecture's tiers that has such a class.
std::map<std::string, DotnetSupport> dotnet_support();

}  // namespace tb
