#include "variants/best_choice.h"

#include <mutex>
#include <sstream>

#include "machine/cpu.h"
#include "support/files.h"
#include "support/hash.h"
#include "support/toml_table.h"
#include "variants/library_cache.h"

namespace tb {
namespace {

namespace fs = std::filesystem;

// A cache may be shared by several machines.
fs::path saved_file(const std::string& cpu, const std::string& microarchitecture) {
  return cache_dir() / "best" / (hash_of(cpu + "\n" + microarchitecture) + ".toml");
}

// Such a file has a table for each microarchitecture, and in it a table for each choice.
void read_choices(const fs::path& path, const std::string& microarchitecture,
                  BestChoices& choices) {
  if (std::error_code unreadable; !fs::exists(path, unreadable)) return;
  const toml::table root = parse_toml(read_file(path, kMostTomlBytes), path);
  const toml::table* own = root[microarchitecture].as_table();
  if (own == nullptr) return;
  for (const auto& [declared, node] : *own) {
    const TomlTable table(node, {"kernel", "tier", "run", "sources"});
    BestChoice& choice = choices[std::string(declared.str())] = {};
    table.read("kernel", choice.kernel, toml_text);
    table.read("tier", choice.tier, toml_text);
    table.read("run", choice.run, toml_text);
    table.read("sources", choice.sources, toml_text);
  }
}

}  // namespace

const BestChoices& best_choices(const std::string& cpu, const std::string& microarchitecture) {
  static std::mutex mutex;
  static std::map<fs::path, BestChoices> known;
  const std::scoped_lock lock(mutex);
  const fs::path saved = saved_file(cpu, microarchitecture);
  if (known.contains(saved)) return known.at(saved);
  BestChoices choices;
  read_choices(data_dir() / "scenarios/defaults/best.toml", microarchitecture, choices);
  read_choices(saved, microarchitecture, choices);
  return known[saved] = std::move(choices);
}

fs::path save_best_choices(const BestChoices& choices) {
  const Cpu& cpu = host_cpu();
  fs::path path = saved_file(cpu.name, cpu.microarchitecture);
  BestChoices all = choices;
  BestChoices earlier;
  read_choices(path, cpu.microarchitecture, earlier);
  all.merge(earlier);
  toml::table own;
  for (const auto& [declared, choice] : all) {
    own.insert(declared, toml::table{{"kernel", choice.kernel},
                                     {"tier", choice.tier},
                                     {"run", choice.run},
                                     {"sources", choice.sources}});
  }
  std::ostringstream text;
  text << "# Saved by `tierbench recommend --measure`. Without this file, `best` is as it ships.\n"
       << toml::table{{cpu.microarchitecture, own}} << "\n";
  fs::create_directories(created_cache_dir() / "best");
  replace_file(path, text.str());
  return path;
}

}  // namespace tb
