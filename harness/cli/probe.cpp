// tierbench probe: the machine, and why each tier is usable or not.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <array>
#include <map>
#include <optional>
#include <utility>

#include "cli/commands.h"
#include "machine/description.h"
#include "machine/dump.h"
#include "machine/placement.h"
#include "records/run_json.h"
#include "support/text.h"
#include "variants/dotnet.h"
#include "variants/tiers.h"

namespace tb::cli {
namespace {

// A name that both architectures have stands for this CPU's tier.
Json probe_tiers(const Cpu& cpu, bool is_host) {
  Json tiers;
  for (const Tier& tier : all_tiers()) {
    if (tier.architecture != cpu.architecture && tiers.contains(tier.name)) continue;
    const std::string obstacle = is_host ? unusable_reason(tier) : missing_for(tier, cpu);
    const std::string support =
        tier.features.empty() ? "runs on every " + tier.architecture + " CPU"
                              : fmt::format("this CPU has {}", fmt::join(tier.features, ", "));
    tiers[tier.name] = {{"usable", obstacle.empty()},
                        {"reason", obstacle.empty() ? support : obstacle},
                        {"architecture", tier.architecture},
                        {"flags", tier.flags}};
  }
  return tiers;
}

// Adds to each tier what .NET says of it. Returns its version, or why it has said nothing.
std::string add_dotnet(Json& tiers) {
  if (!installed_dotnet()) return {};
  try {
    for (const auto& [tier, support] : dotnet_support())
      tiers[tier]["dotnet"] = {{"class", support.name}, {"is_supported", support.is_supported}};
  } catch (const InputError& error) {
    return installed_dotnet()->version() + ", which cannot be asked: " + error.what();
  }
  return installed_dotnet()->version();
}

std::string dotnet_column(const Json& tier) {
  if (!tier.contains("dotnet")) return "-";
  return tier["dotnet"]["class"].get<std::string>() + ": " +
         lower_case(tier["dotnet"]["is_supported"].get<std::string>());
}

void print_fact(std::string_view label, const std::string& text) {
  constexpr size_t kWidth = 84;
  std::string line;
  for (const std::string& word : split(text, " ")) {
    if (!line.empty() && line.size() + word.size() >= kWidth) {
      fmt::print("{:<14}{}\n", std::exchange(label, ""), std::exchange(line, ""));
    }
    line += line.empty() ? word : " " + word;
  }
  if (!line.empty()) fmt::print("{:<14}{}\n", label, line);
}

void print_cpu_facts(const CpuDescription& cpu) {
  const std::string& core = cpu.microarchitecture;
  print_fact("CPU", fmt::format("{} ({}{})", cpu.cpu, core == cpu.cpu ? "" : core + ", ",
                                cpu.architecture));
  print_fact("Hypervisor", cpu.hypervisor);
  std::string classes;
  for (const auto& [name, count] : cpu.core_classes)
    classes += fmt::format("{}{} {}", classes.empty() ? "" : " and ", count, name);
  if (!classes.empty()) print_fact("Hybrid", classes + " logical CPUs");
  print_fact("Features", fmt::to_string(fmt::join(cpu.features, " ")));
  print_fact("OS disabled", fmt::to_string(fmt::join(cpu.disabled_features, " ")));

  const auto families =
      cpu.architecture == "x86_64" ? std::array{"AVX10", "AMX"} : std::array{"SVE", "SME"};
  for (const char* family : families) {
    std::set<std::string> found = cpu.features;
    std::erase_if(found,
                  [&](const std::string& name) { return !name.starts_with(lower_case(family)); });
    print_fact(family,
               found.empty() ? "no" : fmt::format("{} (no tier uses it)", fmt::join(found, " ")));
  }
}

void print_host_facts(const Machine& machine) {
  const std::optional<double> quota = machine.cpu_quota;
  print_fact("Cores",
             fmt::format("{} with {} logical CPUs{}", machine.cores, machine.logical_cpus,
                         quota ? fmt::format(", limited to {:g} by a quota", *quota) : ""));
  const auto size = [](size_t bytes) {
    const double kib = static_cast<double>(bytes) / 1024;
    if (kib == 0) return std::string("none");
    return kib < 1024 ? fmt::format("{:g} KiB", kib) : fmt::format("{:g} MiB", kib / 1024);
  };
  const auto [l1, l2, l3, assumed] = machine.caches;
  print_fact("Caches", fmt::format("L1 {}, L2 {}, L3 {}{}", size(l1), size(l2), size(l3),
                                   assumed ? " (assumed: the system does not tell)" : ""));
  print_fact("Memory", fmt::format("{}, of which {} available", format_bytes(machine.memory_bytes),
                                   format_bytes(machine.available_memory_bytes)));
  print_fact("NUMA nodes", fmt::to_string(fmt::join(machine.memory_nodes, ", ")));
  print_fact("Threads", fmt::format("{} by default", default_team().threads));
  print_fact("OS", machine.os);
  if (machine.emulated) print_fact("Emulated", "yes, so speeds mean nothing here");

  std::map<std::string, std::vector<std::string>> events_by_state;
  for (const auto& [event, state] : machine.counters)
    events_by_state[state.available ? "available" : "unavailable: " + state.reason].push_back(
        event);
  for (const auto& [state, events] : events_by_state)
    print_fact("Counters", fmt::format("{} {}", fmt::join(events, ", "), state));
}

int probe(const std::optional<std::string>& dump, bool as_json) {
  const auto [cpu, warning] = dump ? read_dump(*dump) : Dump{host_cpu()};
  if (!warning.empty()) fmt::print(stderr, "Warning: {}\n", warning);
  const Machine machine = dump ? Machine{describe_cpu(cpu)} : describe_host(disabled_tiers());
  Json tiers = probe_tiers(cpu, !dump);
  const std::string dotnet = dump ? "" : add_dotnet(tiers);
  if (as_json) {
    Json json = dump ? Json(describe_cpu(cpu)) : Json(machine);
    json["tiers"] = tiers;
    if (!dotnet.empty()) json["dotnet"] = dotnet;
    fmt::print("{}\n", json.dump(2));
    return 0;
  }
  print_cpu_facts(machine);
  if (!dump) print_host_facts(machine);
  print_fact(".NET", dotnet);
  const auto print_row = [&](const std::string& name, const char* usable,
                             const std::string& in_dotnet, const std::string& why) {
    fmt::print("{:<15}{:<8}{}{}\n", name, usable,
               dotnet.empty() ? "" : fmt::format("{:<21}", in_dotnet), why);
  };
  fmt::print("\n");
  print_row("Tier", "Usable", ".NET IsSupported", "Why");
  for (const auto& [name, tier] : tiers.items()) {
    if (tier["architecture"] == cpu.architecture)
      print_row(name, tier["usable"] ? "yes" : "no", dotnet_column(tier), tier["reason"]);
  }
  return 0;
}

Action define_probe(CLI::App& app) {
  const CLI::Option* from =
      app.add_option("--from",
                     "Describe another machine, from its /proc/cpuinfo, lscpu or cpuid -r")
          ->type_name("DUMP");
  const CLI::Option* json = app.add_flag("--json")->description("Print JSON");
  return [=] {
    return probe(from->count() > 0 ? std::optional(from->as<std::string>()) : std::nullopt,
                 json->count() > 0);
  };
}

const Registration kProbeCommand({"probe",
                                  "Describe the machine, and say why each tier is usable or not",
                                  10, define_probe});

}  // namespace
}  // namespace tb::cli
