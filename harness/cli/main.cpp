#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdlib>
#include <map>

#include "cli/commands.h"
#include "machine/resource_limits.h"
#include "support/error.h"
#include "support/text.h"

namespace {

constexpr int kFailed = 1;
constexpr int kBadInput = 2;

// A new file gets the lowest free descriptor, so it would take the place of a closed standard
// stream and receive what is printed. Standard output is filled read-only: writing to it still
// fails, and the exit status says that the answer was lost.
void fill_closed_streams() {
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (fcntl(stream, F_GETFD) >= 0) continue;
    if (open("/dev/null", stream == STDERR_FILENO ? O_WRONLY : O_RDONLY) != stream)
      tb::throw_system_error("cannot open /dev/null in place of a closed standard stream");
  }
}

// CLI11 would only say that a command is required.
const tb::cli::Command& command_named(std::string_view typed) {
  std::vector<std::string> known;
  for (const tb::cli::Command& command : tb::cli::commands()) {
    if (typed == command.name) return command;
    if (*command.summary != '\0') known.emplace_back(command.name);
  }
  throw tb::InputError(
      fmt::format("unknown command '{}'; {}", typed, tb::suggestion(typed, known)));
}

int run_program(int argc, char** argv) {
  CLI::App app(
      "Is this kernel faster on this CPU, does the win survive to a whole model, and if "
      "not, why not?",
      "tierbench");
  app.set_version_flag("--version", TB_VERSION);
  app.require_subcommand(1);

  std::ranges::sort(tb::cli::commands(), {}, &tb::cli::Command::position);
  std::map<const CLI::App*, tb::cli::Action> actions;
  for (const tb::cli::Command& command : tb::cli::commands()) {
    CLI::App* parser = app.add_subcommand(command.name, command.summary);
    if (*command.summary == '\0') parser->group("");
    actions[parser] = command.define(*parser);
  }

  if (argc == 1) {
    fmt::print(stderr, "{}", app.help());
    return kBadInput;
  }
  if (argv[1][0] != '-' && command_named(argv[1]).runs_a_command) {
    char** const end = argv + argc;
    char** const dashes = std::find(argv, end, std::string_view("--"));
    if (dashes != end) tb::cli::words_after_dashes().assign(dashes + 1, end);
    argc = static_cast<int>(dashes - argv);
  }
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : kBadInput;
  }
  return actions.at(app.get_subcommands().front())();
}

}  // namespace

int main(int argc, char** argv) {
  try {
    fill_closed_streams();
    // Past `ulimit -f` a write then fails as on a full disk. Unlike SIG_IGN, this is not inherited.
    std::signal(SIGXFSZ, [](int) {});
    const int status = run_program(argc, argv);
    if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0)
      throw std::runtime_error("cannot write to standard output");
    return status;
  } catch (const tb::InputError& error) {
    std::fprintf(stderr, "tierbench: %s\n", error.what());
    return kBadInput;
  } catch (const std::bad_alloc&) {
    std::fprintf(stderr, "tierbench: %s\n", tb::memory_shortage().c_str());
    return kFailed;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "tierbench: %s\n", error.what());
    return kFailed;
  }
}
