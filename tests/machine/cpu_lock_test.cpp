// The CPUs here are only numbers, so the machine need not have them.
#include "machine/cpu_lock.h"

#include <fmt/format.h>
#include <gmock/gmock.h>
#include <sys/stat.h>

#include <csignal>

#include "helpers/fixtures.h"
#include "machine/process.h"
#include "support/error.h"
#include "support/files.h"

namespace tb {
namespace {

class CpuLock : public testing::Test {
 protected:
  CpuLock() { std::filesystem::permissions(dir_.path(), std::filesystem::perms{01777}); }

  // Its lines are what the lock says, and then "held". Only root can be another `user`.
  [[nodiscard]] Child contender(const std::vector<int>& cpus, uid_t user = getuid()) const {
    return Child::fork([&](int output) {
      dup2(output, STDERR_FILENO);
      setenv("TIERBENCH_LOCK_DIR", dir_.path().c_str(), 1);
      umask(077);
      if (setuid(user) != 0) throw_system_error("cannot change the user");
      const Descriptor held = hold_cpus(cpus);
      write_all(output, "held\n", "a line");
      pause();
    });
  }

  static std::string next_line(Child& child) { return child.read_line(120).value_or("silence"); }

  test::TempDir dir_;
};

TEST_F(CpuLock, ASecondWaitsForTheHolderByNameUntilThatIsKilled) {
  Child first = contender({1, 2});
  ASSERT_EQ(next_line(first), "held");
  Child second = contender({0, 2});
  EXPECT_THAT(
      next_line(second),
      testing::AllOf(testing::StartsWith(fmt::format("Waiting for process {} ", first.pid())),
                     testing::EndsWith("CPU 2")));
  {
    Child elsewhere = contender({0, 3});  // a process that waits holds nothing
    EXPECT_EQ(next_line(elsewhere), "held");
  }
  kill(first.pid(), SIGKILL);
  EXPECT_EQ(next_line(second), "held");
}

TEST_F(CpuLock, ItHoldsBetweenOrdinaryUsers) {
  const bool root = getuid() == 0;
  Child first = contender({0}, root ? 65534 : getuid());
  ASSERT_EQ(next_line(first), "held");
  EXPECT_EQ(std::filesystem::status(dir_.path() / "tierbench-cpus.lock").permissions(),
            std::filesystem::perms{0666});
  Child second = contender({0}, root ? 65533 : getuid());
  EXPECT_THAT(next_line(second), testing::HasSubstr(fmt::format("process {}", first.pid())));
}

TEST_F(CpuLock, ALinkInItsPlaceIsNotFollowedAndStopsNothing) {
  std::filesystem::create_symlink(dir_.path() / "other", dir_.path() / "tierbench-cpus.lock");
  Child only = contender({0});
  EXPECT_THAT(next_line(only), testing::StartsWith("Warning: "));
  EXPECT_EQ(next_line(only), "held");
  EXPECT_FALSE(std::filesystem::exists(dir_.path() / "other"));
}

}  // namespace
}  // namespace tb
