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

// Under the cache, which several machines may share.
fs::path saved_name(const std::string& cpu, const std::string& microarchitecture) {
  return fs::path("best") / (hash_of(cpu + "\n" + microarchitecture) + ".toml");
}

// Empty where there is no cache, which our own kernels do not need.
fs::path saved_file(const std::string& cpu, const std::string& microarchitecture) try {
  return cache_dir() / saved_name(cpu, microarchitecture);
} catch (const InputError&) {
  return {};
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
  static std::map<std::pair<fs::path, std::string>, BestChoices> known;
  const std::scoped_lock lock(mutex);
  const fs::path saved = saved_file(cpu, microarchitecture);
  const std::pair key(saved, microarchitecture);
  if (known.contains(key)) return known.at(key);
  BestChoices choices;
  read_choices(data_dir() / "scenarios/defaults/best.toml", microarchitecture, choices);
  read_choices(saved, microarchitecture, choices);
  return known[key] = std::move(choices);
}

fs::path save_best_choices(const BestChoices& choices) {
  const Cpu& cpu = host_cpu();
  fs::path path = created_cache_dir() / saved_name(cpu.name, cpu.microarchitecture);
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
  fs::create_directories(path.parent_path());
  replace_file(path, text.str());
  return path;
}

}  // namespace tb
