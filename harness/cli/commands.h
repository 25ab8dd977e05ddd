// Each command lives in one file and registers itself with the program.
#pragma once

#include <CLI/CLI.hpp>

#include <functional>
#include <vector>

namespace tb::cli {

// Runs the parsed command and returns the exit status.
using Action = std::function<int()>;

struct Command {
  const char* name;
  const char* summary;  // empty for an internal command, which `--help` leaves out
  int position;         // in `--help`
  Action (*define)(CLI::App& app);
  bool runs_a_command = false;  // which follows "--", and is not parsed
};

inline std::vector<std::string>& words_after_dashes() {
  static std::vector<std::string> words;
  return words;
}

inline std::vector<Command>& commands() {
  static std::vector<Command> all;
  return all;
}

// An option whose value `--help` calls `type`.
template <class Target>
CLI::Option* add_value(CLI::App& app, const char* name, Target& target, const char* type,
                       const char* help) {
  return app.add_option(name, target, help)->type_name(type);
}

// An option that takes values, separated by commas or repeated.
inline CLI::Option* add_list(CLI::App& app, const char* name, std::vector<std::string>& target,
                             const char* help) {
  return add_value(app, name, target, "LIST", help)->delimiter(',')->allow_extra_args(false);
}

struct Registration {
  explicit Registration(const Command& command) { commands().push_back(command); }
};

}  // namespace tb::cli
