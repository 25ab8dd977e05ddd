// Holding CPU n is a POSIX record lock on byte n of a file that all users may open. The kernel can
// name a lock's holder, and releases it when that process ends. Children do not inherit it.
#include "machine/cpu_lock.h"

#include <fmt/format.h>
#include <sys/stat.h>

#include <algorithm>

#include "machine/affinity.h"
#include "machine/system_files.h"
#include "support/error.h"
#include "support/files.h"
#include "support/text.h"

namespace tb {
namespace {

// Not under TMPDIR, which differs from user to user.
std::filesystem::path cpu_lock_path() {
  const std::string chosen = environment("TIERBENCH_LOCK_DIR");
  const std::filesystem::path folder = chosen.empty() ? "/tmp" : chosen;
  std::error_code ignored;
  std::filesystem::create_directories(folder, ignored);
  return folder / "tierbench-cpus.lock";
}

Descriptor open_for_all_users(const std::filesystem::path& path) {
  constexpr int kFlags = O_RDWR | O_NOFOLLOW;
  const mode_t mask = umask(0);
  Descriptor created(path, kFlags | O_CREAT | O_EXCL);
  umask(mask);
  // In /tmp, Linux may refuse O_CREAT on another user's file.
  return created || errno != EEXIST ? std::move(created) : Descriptor(path, kFlags);
}

struct flock byte_of(int cpu) {
  return {.l_type = F_WRLCK, .l_whence = SEEK_SET, .l_start = cpu, .l_len = 1};
}

// False if another process holds the CPU.
bool lock_cpu(const Descriptor& file, int cpu, int command) {
  struct flock range = byte_of(cpu);
  if (fcntl(file.number(), command, &range) == 0) return true;
  if (errno == EAGAIN || errno == EACCES || errno == EINTR) return false;
  throw_system_error("cannot lock it");
}

void unlock_cpus(const Descriptor& file) {
  struct flock all = {.l_type = F_UNLCK, .l_whence = SEEK_SET};
  fcntl(file.number(), F_SETLK, &all);
}

std::string describe_holder(pid_t pid) {
  if (pid <= 0) return "a process of another container or machine";
  const std::string folder = fmt::format("/proc/{}", pid);
  struct stat status{};
  if (stat(folder.c_str(), &status) != 0) return fmt::format("process {}", pid);
  std::string command = read_system_file(folder + "/cmdline");
  std::ranges::replace_if(command, [](unsigned char c) { return std::iscntrl(c) != 0; }, ' ');
  return fmt::format("process {} of user {} ({})", pid, status.st_uid, trim(command));
}

// It holds no CPU while it waits, so that others can use the idle ones meanwhile.
void await_cpus(const Descriptor& file, const std::vector<int>& cpus) {
  const auto take = [&](int cpu) { return lock_cpu(file, cpu, F_SETLK); };
  pid_t named = -1;
  for (auto busy = cpus.end(); (busy = std::ranges::find_if_not(cpus, take)) != cpus.end();) {
    unlock_cpus(file);
    struct flock holder = byte_of(*busy);
    if (fcntl(file.number(), F_GETLK, &holder) == 0 && holder.l_type != F_UNLCK &&
        std::exchange(named, holder.l_pid) != holder.l_pid) {
      fmt::print(stderr, "Waiting for {}, which is measuring on CPU {}\n",
                 describe_holder(holder.l_pid), *busy);
    }
    lock_cpu(file, *busy, F_SETLKW);
  }
}

}  // namespace

Descriptor hold_cpus(const std::vector<int>& cpus) {
  const std::filesystem::path path = cpu_lock_path();
  Descriptor file = open_for_all_users(path);
  try {
    if (!file) throw_system_error("cannot open it");
    futimens(file.number(), nullptr);  // old files are cleared from /tmp
    await_cpus(file, cpus);
  } catch (const std::system_error& error) {
    fmt::print(stderr,
               "Warning: {}: {}, so nothing keeps another campaign off these CPUs; set "
               "TIERBENCH_LOCK_DIR\n",
               path.string(), error.what());
  }
  return file;
}

void hold_own_cpus() { static const Descriptor held = hold_cpus(original_affinity()); }

}  // namespace tb
