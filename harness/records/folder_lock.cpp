#include "records/folder_lock.h"

#include <fmt/format.h>
#include <sys/file.h>

#include <chrono>
#include <map>
#include <thread>

#include "records/run_folder.h"
#include "support/descriptor.h"

namespace tb {
namespace {

namespace fs = std::filesystem;

// The children of a killed holder share its lock, and take a moment to end.
bool stays_locked(const Descriptor& folder) {
  constexpr int kTries = 20;
  for (int tries = 0; tries < kTries; ++tries) {
    // A file system without locks must still take runs.
    if (flock(folder.number(), LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK) return false;
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
  }
  return true;
}

[[noreturn]] void refuse_creation(const fs::path& folder, const std::error_code& error) {
  throw InputError(fmt::format("{}: cannot be created: {}; name another folder with --out",
                               folder.string(), error.message()));
}

}  // namespace

void hold_run_folder(const fs::path& folder) {
  static std::map<fs::path, Descriptor> held;
  Descriptor descriptor(folder / ".", O_RDONLY | O_DIRECTORY);
  if (!descriptor) return;  // reading or writing it will say why
  const fs::path name = fs::canonical(folder / ".");
  if (held.contains(name)) return;
  if (stays_locked(descriptor))
    throw InputError(folder.string() + ": another tierbench is writing a run there");
  held.emplace(name, std::move(descriptor));
}

void create_run_folder(const fs::path& folder) {
  std::error_code error;
  fs::create_directories(folder, error);
  if (error) refuse_creation(folder, error);
  hold_run_folder(folder);
  if (holds_part_of_run(folder))
    throw InputError(folder.string() + ": already holds a run; name another folder");
  remove_working_files(folder);  // of a start that was cut short
}

fs::path create_dated_folder(const fs::path& parent, std::string time, const std::string& name) {
  constexpr size_t kLongestName = 100;
  std::erase_if(time, [](char c) { return c == '-' || c == ':'; });
  const fs::path wanted = parent / (time + "-" + name.substr(0, kLongestName));
  std::error_code error;
  fs::create_directories(parent, error);
  for (int copy = 1; !error; ++copy) {
    fs::path folder = wanted.string() + (copy == 1 ? "" : fmt::format("-{}", copy));
    if (fs::create_directory(folder, error)) return folder;
  }
  refuse_creation(parent, error);
}

}  // namespace tb
