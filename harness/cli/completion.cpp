// tierbench completion: a script for bash or zsh, which asks `tierbench complete` for the words.
#include <fmt/format.h>

#include <map>
#include <memory>
#include <set>

#include "cli/commands.h"
#include "judge/requirement.h"
#include "machine/system_files.h"
#include "model/model.h"
#include "scenario/scenario.h"
#include "support/text.h"
#include "variants/registry.h"

namespace tb::cli {
namespace {

namespace fs = std::filesystem;
using Words = std::vector<std::string>;

// Bash ends a word at ':', '=' and '@' too, and replaces only what follows.
constexpr const char* kBashScript = R"script(_tierbench() {
  local line=${COMP_LINE:0:COMP_POINT} word
  local typed=${line##* }
  local kept=${typed%"$2"}
  COMPREPLY=()
  while IFS= read -r word; do
    [[ $word == *[/:] ]] && compopt -o nospace 2>/dev/null
    printf -v word %q "${word#"$kept"}"
    COMPREPLY+=("${word//\\,/,}")
  done < <("$1" complete -- "$line" 2>/dev/null)
}
complete -o default -F _tierbench tierbench
)script";

constexpr const char* kZshScript = R"script(_tierbench() {
  local -a found
  found=(${(f)"$(${words[1]} complete -- "${words[1,CURRENT-1]} $PREFIX" 2>/dev/null)"})
  (($#found)) || { _files; return }
  compadd -S '' -- ${(M)found:#*[/:]}
  compadd -- ${found:#*[/:]}
}
compdef _tierbench tierbench
)script";

// Each begins with `kind`, and a folder ends in a slash.
Words paths_after(const std::string& kind, const std::string& typed) {
  const fs::path folder = fs::path(typed.substr(kind.size())).remove_filename();
  Words paths;
  for (const fs::path& entry : entries_of(folder.empty() ? "." : folder)) {
    std::error_code gone;
    paths.push_back(kind + (folder / entry.filename()).string() +
                    (fs::is_directory(entry, gone) ? "/" : ""));
  }
  return paths;
}

Words formats() {
  Words names;
  for (const Format& format : all_formats()) {
    if (format.has_kernels()) names.emplace_back(format.name);
  }
  return names;
}

// One part further at a time: the format, the kernel, the tier.
Words arms(const std::string& typed) {
  if (const size_t colon = typed.find(':'); colon != std::string::npos)
    return paths_after(typed.substr(0, colon + 1), typed);
  const bool has_format = typed.find('/') != std::string::npos;
  Words words = {"file:", "ggml:", "best"};
  for (const std::string& format : formats())
    words.push_back(format + (has_format ? "/best" : "/"));
  if (!has_format) return words;
  for (const Variant& variant : built_variants()) {
    if (variant.kernel == nullptr) continue;
    words.push_back(typed.find('@') != std::string::npos
                        ? variant.id
                        : fmt::format("{}/{}", variant.format->name, variant.name));
  }
  return words;
}

// For an option or a positional argument. Nothing leaves it to the shell, which offers files.
Words values_for(const std::string& name, const std::string& typed) {
  if (name == "arm" || name == "arms" || name == "base" || name == "patched" || name == "build" ||
      name == "--engine" || name == "--oracle")
    return arms(typed);
  if (name.ends_with("format") || name == "--formats") return formats();
  if (name == "--model") return shape_names();
  if (name == "scenario") {
    Words names;
    for (const fs::path& path : shipped_scenarios()) names.push_back(path.stem());
    return names;
  }
  static const std::map<std::string, Words> kChoices = {{"--budget", all_names<Budget>()},
                                                        {"--levels", all_names<Level>()},
                                                        {"--phases", all_names<Phase>()},
                                                        {"--phase", all_names<Phase>()},
                                                        {"--require", all_names<Requirement>()},
                                                        {"--language", {"cpp", "csharp"}},
                                                        {"shell", {"bash", "zsh"}}};
  return kChoices.contains(name) ? kChoices.at(name) : Words{};
}

// `before` has the words between the command's name and the one being typed.
Words words_within(const CLI::App& command, const Words& before, const std::string& typed) {
  Words options;
  std::vector<const CLI::Option*> positionals;
  std::set<std::string> take_values;
  for (const CLI::Option* option : command.get_options()) {
    if (option->get_positional()) positionals.push_back(option);
    for (const std::string& name : option->get_lnames()) {
      options.push_back("--" + name);
      if (option->get_items_expected_max() > 0) take_values.insert(options.back());
    }
  }
  if (!before.empty() && take_values.contains(before.back())) {
    const std::string earlier = typed.substr(0, typed.rfind(',') + 1);  // in a list
    Words values = values_for(before.back(), typed.substr(earlier.size()));
    for (std::string& value : values) value.insert(0, earlier);
    return values;
  }
  if (typed.starts_with('-')) return options;
  if (positionals.empty() || std::ranges::count(before, "--") > 0) return {};
  size_t given = 0;
  for (size_t i = 0; i < before.size(); ++i)
    given += before[i].starts_with('-') || (i > 0 && take_values.contains(before[i - 1])) ? 0 : 1;
  return values_for(positionals[std::min(given, positionals.size() - 1)]->get_name(), typed);
}

// `line` is what stands before the cursor.
int print_completions(const CLI::App& program, const std::string& line) {
  Words words = split(line, " ");
  if (line.ends_with(' ')) words.emplace_back();
  if (words.size() < 2) return 0;
  const std::string& typed = words.back();
  Words found;
  for (const CLI::App* command : program.get_subcommands({})) {
    if (words.size() == 2 && !command->get_group().empty()) found.push_back(command->get_name());
    if (words.size() > 2 && command->get_name() == words[1])
      found = words_within(*command, {words.begin() + 2, words.end() - 1}, typed);
  }
  for (const std::string& word : std::set(found.begin(), found.end())) {
    if (word.starts_with(typed) && word.find('\n') == std::string::npos) fmt::print("{}\n", word);
  }
  return 0;
}

Action define_complete(CLI::App& app) {
  return [&app] {
    const Words& line = words_after_dashes();
    return line.empty() ? 0 : print_completions(*app.get_parent(), line.front());
  };
}

Action define_completion(CLI::App& app) {
  const auto shell = std::make_shared<std::string>();
  app.add_option("shell", *shell, "bash or zsh")->required()->check(CLI::IsMember({"bash", "zsh"}));
  app.footer(
      "In ~/.bashrc, or in ~/.zshrc after compinit:\n  eval \"$(tierbench completion bash)\"");
  return [=] {
    fmt::print("{}", *shell == "bash" ? kBashScript : kZshScript);
    return 0;
  };
}

const Registration kComplete({"complete", "", 0, define_complete, true});
const Registration kCompletion({"completion", "Print a script that completes commands in a shell",
                                900, define_completion});

}  // namespace
}  // namespace tb::cli
