#include "variants/export.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <map>
#include <nlohmann/json.hpp>
#include <set>
#include <sstream>

#include "support/files.h"
#include "support/json.h"
#include "support/text.h"
#include "support/toml_table.h"
#include "variants/guest_module.h"
#include "variants/registry.h"

namespace tb {
namespace {

namespace fs = std::filesystem;

std::string filled(std::string text, const std::map<std::string, std::string>& words) {
  for (const auto& [name, value] : words) text = replaced(text, "@" + name + "@", value);
  return text;
}

fs::path own_sources() { return fs::canonical(data_dir() / "kernels"); }

// Makes one file of several, by putting each header in the place of its first #include. It keeps
// the comments and macros, which a compiler's own preprocessor would not.
class Amalgam {
 public:
  explicit Amalgam(const Tier& tier) : tier_(tier) {}

  void add(const fs::path& file) {
    std::ranges::copy(files_of_module(file, tier_), std::inserter(active_, active_.end()));
    active_.erase(own_sources() / "include/tierbench/kernel.h");  // which is copied beside it
    insert(file);
  }

  [[nodiscard]] const std::string& text() const { return text_; }

 private:
  // Empty unless the line includes a file that the compiler reads, and that is not the system's.
  [[nodiscard]] fs::path included_by(const std::string& line, const fs::path& file) const {
    const std::vector<std::string> parts = split(line, "\"<>");
    const std::vector<std::string> words = split(line, "# \t\"<");
    if (!trim(line).starts_with('#') || words.empty() || words[0] != "include") return {};
    const std::string name = words.size() > 1 && words[1] == "TB_TIER_HEADER"
                                 ? "tiers/" + tier_.header
                             : parts.size() > 1 ? parts[1]
                                                : "";
    for (const fs::path& folder : {file.parent_path(), own_sources(), own_sources() / "include"}) {
      if (fs::path found = (folder / name).lexically_normal(); active_.contains(found))
        return found;
    }
    return {};
  }

  // A header without `#pragma once` has guards, or is meant to be repeated.
  void insert(const fs::path& file) {
    if (!inserted_.insert(file).second) return;
    std::string content = read_file(file);
    if (content.starts_with("\xEF\xBB\xBF")) content.erase(0, 3);
    std::istringstream lines(content);
    bool once = false;
    text_ += fmt::format("/* ---- {} */\n", file.filename().string());
    for (std::string line; std::getline(lines, line);) {
      if (trim(line) == "#pragma once") {
        once = true;
      } else if (const fs::path header = included_by(line, file); header.empty()) {
        text_ += line + "\n";
      } else {
        insert(header);
      }
    }
    if (!once) inserted_.erase(file);
  }

  const Tier& tier_;
  std::set<fs::path> active_;
  std::set<fs::path> inserted_;
  std::string text_;
};

// The tier's own, as its module's manifest lists it; else the reference's.
fs::path quantizer_source(const Variant& kernel) {
  tier_module(*kernel.tier);  // builds it if need be
  const std::string header = fmt::format("\"formats/{}.h\"", kernel.activations->name);
  const std::string own_name = fmt::format("activations/{}.cpp", kernel.activations->name);
  for (const auto& [name, hash] : read_entries(module_dir() / (kernel.tier->name + ".manifest"))) {
    if (name.starts_with("activations/") &&
        (name == own_name || read_file(own_sources() / name).find(header) != std::string::npos))
      return own_sources() / name;
  }
  return own_sources() / "activations/ref.cpp";
}

class Export {
 public:
  explicit Export(std::span<const Variant> kernels) {
    std::string list;
    for (const Variant& kernel : kernels) {
      list +=
          fmt::format("- {}: `{}`, on `{}` activations from `{}`\n", markdown_escaped(kernel.id),
                      add_source(kernel.source, *kernel.tier), kernel.activations->name,
                      add_source(quantizer_source(kernel), *kernel.tier));
    }
    add_test(kernels);
    files_["tierbench/kernel.h"] = read_file(own_sources() / "include/tierbench/kernel.h");
    for (const std::string name : {"module.cpp", "module.map"})
      files_["tierbench/" + name] = read_file(own_sources() / "common" / name);
    files_["LICENSE"] = read_file(data_dir() / "LICENSE");
    files_["Makefile"] = makefile();
    files_["README.md"] = filled(text("README.md"), {{"VERSION", TB_VERSION}, {"KERNELS", list}});
  }

  [[nodiscard]] const std::map<fs::path, std::string>& files() const { return files_; }

 private:
  [[nodiscard]] std::string text(const char* name) const { return templates_[name].value_or(""); }

  // Returns its name in the folder, which is one that Make can take.
  std::string add_source(const fs::path& source, const Tier& tier) {
    std::string& name = names_[&tier][source];
    if (!name.empty()) return name;
    const bool is_ours = source.parent_path().parent_path() == own_sources();
    const std::string stem =
        is_ours ? source.parent_path().filename().string() + "-" + source.stem().string()
                : fmt::format("yours-{}", ++foreign_sources_);
    name = fmt::format("{}-{}{}", stem, tier.name, source.extension() == ".c" ? ".c" : ".cpp");
    Amalgam amalgam(tier);
    if (!is_ours) amalgam.add(own_sources() / "include/tierbench/vec_dot.h");
    amalgam.add(source);
    files_[name] = amalgam.text();
    return name;
  }

  void add_test(std::span<const Variant> kernels) {
    std::set<std::string> headers = {"q8_0_g128", "q8_ks", "rows"};
    std::string rows;
    for (const Variant& kernel : kernels) {
      headers.emplace(kernel.format->name);
      rows += fmt::format(" \\\n  X({}, {}, \"{}\", {}, {})", kernel.format->name,
                          kernel.activations->name, kernel.tier->name, Json(kernel.name).dump(),
                          fmt::join(kernel.format->half_offsets, ", "));
    }
    Amalgam formats(*find_tier("scalar"));
    for (const std::string& name : headers) formats.add(own_sources() / "formats" / (name + ".h"));
    files_["reference.h"] =
        filled(text("reference.h"), {{"FORMATS", formats.text()}, {"ROWS", rows}});
    files_["test.cpp"] = read_file(own_sources() / "templates/export/test.cpp");
  }

  [[nodiscard]] std::string makefile() const {
    std::string tests;
    std::string libraries;
    for (const auto& [tier, sources] : names_) {
      std::string objects;
      for (const auto& [source, name] : sources)
        objects += " " + fs::path(name).replace_extension(".o").string();
      tests += " test-" + tier->name;
      libraries += filled(text("library"),
                          {{"FLAGS", tier->flags}, {"OBJECTS", objects}, {"TIER", tier->name}});
    }
    std::vector<std::string> flags = shared_module_flags();
    std::erase(flags, "-fno-rtti");  // which C has no use for
    return filled(text("Makefile"), {{"FLAGS", fmt::to_string(fmt::join(flags, " "))},
                                     {"LIBRARIES", libraries},
                                     {"TESTS", tests}});
  }

  toml::table templates_ =
      parse_toml(read_file(own_sources() / "templates/export/files.toml"), "files.toml");
  std::map<const Tier*, std::map<fs::path, std::string>> names_;  // by source
  int foreign_sources_ = 0;
  std::map<fs::path, std::string> files_;
};

}  // namespace

size_t export_kernels(std::span<const Variant> kernels, const fs::path& folder) {
  if (fs::exists(folder) && (!fs::is_directory(folder) || !fs::is_empty(folder)))
    throw InputError(folder.string() + ": is not an empty folder; name a new one");
  const Export content(kernels);
  for (const auto& [name, bytes] : content.files()) {
    fs::create_directories((folder / name).parent_path());
    replace_file(folder / name, bytes);
  }
  return content.files().size();
}

}  // namespace tb
