#include "variants/export.h"

#include <fmt/format.h>

#include <map>
#include <nlohmann/json.hpp>
#include <set>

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

bool lies_in(const fs::path& folder, const fs::path& file) {
  return *file.lexically_relative(folder).begin() != "..";
}

class Export {
 public:
  explicit Export(std::span<const Variant> kernels) : kernels_(kernels) {
    for (const Variant& kernel : kernels) {
      add_source(kernel.source, *kernel.tier);
      add_source(quantizer_source(kernel), *kernel.tier);
    }
    add_test();
    for (const char* name : {"common/module.cpp", "common/module.map"}) copy(own_ / name);
    files_["LICENSE"] = read_file(data_dir() / "LICENSE");
    files_["Makefile"] = makefile();
    std::string list;
    for (const Variant& kernel : kernels) {
      list += fmt::format("- {}: {}, with {} activations\n", markdown_escaped(kernel.id),
                          markdown_escaped(places_.at(kernel.source).string()),
                          kernel.activations->name);
    }
    files_["README.md"] = filled(text("README.md"), {{"VERSION", TB_VERSION}, {"KERNELS", list}});
  }

  [[nodiscard]] const std::map<fs::path, std::string>& files() const { return files_; }

 private:
  [[nodiscard]] std::string text(const char* name) const { return templates_[name].value_or(""); }

  void copy(const fs::path& file) {
    files_["kernels" / file.lexically_relative(own_)] = read_file(file);
  }

  // The tier's own, as its module's manifest lists it; else the reference's.
  [[nodiscard]] fs::path quantizer_source(const Variant& kernel) const {
    tier_module(*kernel.tier);
    const std::string header = fmt::format("\"formats/{}.h\"", kernel.activations->name);
    const std::string own_name = fmt::format("activations/{}.cpp", kernel.activations->name);
    for (const auto& [name, hash] :
         read_entries(module_dir() / (kernel.tier->name + ".manifest"))) {
      if (name.starts_with("activations/") &&
          (name == own_name || read_file(own_ / name).find(header) != std::string::npos))
        return own_ / name;
    }
    return own_ / "activations/ref.cpp";
  }

  // A user's files keep their places relative to each other, under a folder for each source.
  void add_source(const fs::path& source, const Tier& tier) {
    sources_[&tier].insert(source);
    std::vector<fs::path> others;
    for (const fs::path& file : files_of_module(source, tier)) {
      if (lies_in(own_, file)) {
        copy(file);
      } else {
        others.push_back(file);
      }
    }
    if (lies_in(own_, source)) {
      places_[source] = "kernels" / source.lexically_relative(own_);
      return;
    }
    fs::path top = source.parent_path();
    for (const fs::path& file : others) {
      while (!lies_in(top, file)) top = top.parent_path();
    }
    const fs::path folder =
        folders_.try_emplace(source, fmt::format("yours-{}", folders_.size() + 1)).first->second;
    for (const fs::path& file : others) {
      if (file != source) files_[folder / file.lexically_relative(top)] = read_file(file);
    }
    // Make takes no name with a space in it.
    const fs::path place =
        (folder / source.lexically_relative(top))
            .replace_filename(source.extension() == ".c" ? "kernel.c" : "kernel.cpp");
    if (shell_quoted(place.string()) != place)
      throw InputError(source.string() + ": a Makefile cannot name it; use a plainer folder");
    files_[places_[source] = place] = read_file(source);
  }

  void add_test() {
    std::set<std::string> headers;
    std::string rows;
    for (const Variant& kernel : kernels_) {
      headers.insert(fmt::format("formats/{}.h", kernel.format->name));
      rows += fmt::format(" \\\n  X({}, {}, \"{}\", {}, {})", kernel.format->name,
                          kernel.activations->name, kernel.tier->name, Json(kernel.name).dump(),
                          fmt::join(kernel.format->half_offsets, ", "));
    }
    std::string includes;
    for (const std::string& header : headers) includes += "#include \"" + header + "\"\n";
    files_["kernels.h"] = filled(text("kernels.h"), {{"INCLUDES", includes}, {"ROWS", rows}});
    files_["test.cpp"] = read_file(own_ / "templates/export/test.cpp");
    headers.insert({"formats/q8_0_g128.h", "formats/q8_ks.h", "formats/rows.h"});
    for (const std::string& header : headers) {
      for (const fs::path& file : files_of_module(own_ / header, *kernels_.front().tier))
        copy(file);
    }
  }

  [[nodiscard]] std::string makefile() const {
    std::string tests;
    std::string libraries;
    for (const auto& [tier, sources] : sources_) {
      std::vector<std::string> names;
      std::string commands;
      for (const fs::path& source : sources) {
        names.push_back(places_.at(source));
        commands +=
            filled(text("command"),
                   {{"LANGUAGE", source.extension() == ".c" ? "-x c" : "-std=c++20 -fno-rtti"},
                    {"TIER_FLAGS", tier->flags},
                    {"HEADER", tier->header},
                    {"SOURCE", names.back()},
                    {"NUMBER", std::to_string(names.size())}});
      }
      tests += (tests.empty() ? "test-" : " test-") + tier->name;
      libraries += filled(text("library"), {{"COMMANDS", commands},
                                            {"SOURCES", fmt::to_string(fmt::join(names, " "))},
                                            {"TIER", tier->name}});
    }
    std::vector<std::string> flags = shared_module_flags();
    std::erase(flags, "-fno-rtti");  // which C has no use for
    return filled(
        text("Makefile"),
        {{"FLAGS", fmt::format("{} -fPIC -fvisibility=hidden -Wno-psabi", fmt::join(flags, " "))},
         {"LIBRARIES", libraries},
         {"TESTS", tests}});
  }

  std::span<const Variant> kernels_;
  fs::path own_ = fs::canonical(data_dir() / "kernels");
  toml::table templates_ =
      parse_toml(read_file(own_ / "templates/export/files.toml"), "files.toml");
  std::map<const Tier*, std::set<fs::path>> sources_;
  std::map<fs::path, fs::path> places_;   // of the sources, in the folder
  std::map<fs::path, fs::path> folders_;  // of a user's sources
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
