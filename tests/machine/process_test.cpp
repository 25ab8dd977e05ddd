#include "machine/process.h"

#include <gmock/gmock.h>
#include <unistd.h>

#include <csignal>

#include "machine/affinity.h"
#include "machine/thread_pool.h"
#include "support/files.h"

namespace tb {
namespace {

constexpr double kPatience = 60;

TEST(Child, GivesWholeLinesAndPassesArgumentsWithoutAShell) {
  Child child = Child::spawn({"printf", "%s\n\n%s", "$HOME; *", "unfinished"});
  EXPECT_EQ(child.read_line(kPatience), "$HOME; *");
  EXPECT_EQ(child.read_line(kPatience), "");
  EXPECT_EQ(child.read_line(kPatience), std::nullopt);
  EXPECT_TRUE(child.wait().ok());
}

TEST(RunProgram, GivesTheExitAndLinesAfterPreparingTheChildAlone) {
  const auto prepare = [] { setenv("ONLY_IN_THE_CHILD", "set", 1); };
  const ChildOutput output =
      run_program({"sh", "-c", "echo $ONLY_IN_THE_CHILD; echo error >&2; exit 3"},
                  {.read_errors = true, .prepare = prepare});
  EXPECT_EQ(output.text(), "set\nerror\n");
  EXPECT_EQ(output.exit.describe(), "exited with status 3");
  EXPECT_EQ(environment("ONLY_IN_THE_CHILD"), "");
  EXPECT_EQ(run_program({"sleep", "60"}, {}, 0.01).exit.describe(), "timed out");
}

TEST(WatchedChild, HangsAsleepOrBusyButNotWhileStopped) {
  const auto ending = [](const std::function<void()>& work) {
    return Child::watch("work", [&](const Child::Send&) { work(); }).finish(0.05).exit.describe();
  };
  EXPECT_EQ(ending([] { pause(); }), "timed out");
  EXPECT_EQ(ending([] {
              while (true) getppid();
            }),
            "timed out");
  EXPECT_EQ(ending([] {
              const int pid = getpid();
              const Child waker = Child::fork([&](int) {
                for (sleep(1); kill(pid, SIGCONT) == 0;) sleep(1);
              });
              raise(SIGSTOP);
            }),
            "exited with status 0");
}

// It is asleep at the first look, after 0.25 s, but was stopped for most of that time.
TEST(WatchedChild, ASleepJustAfterAStopIsNoHang) {
  const auto work = [](const Child::Send&) {
    const int pid = getpid();
    const Child waker = Child::fork([&](int) {
      for (usleep(200'000); kill(pid, SIGCONT) == 0;) sleep(1);
    });
    raise(SIGSTOP);
    usleep(100'000);
  };
  EXPECT_EQ(Child::watch("work", work).finish(0.25).exit.describe(), "exited with status 0");
}

TEST(WatchedChild, AnExceptionOrAKillIsOurFailure) {
  const auto expect_failure = [](const std::function<void(const Child::Send&)>& body,
                                 const char* message) {
    EXPECT_THAT([&] { Child::watch("work", body).finish(); },
                testing::ThrowsMessage<std::runtime_error>(testing::StartsWith(message)));
  };
  expect_failure([](const auto&) { throw std::logic_error("two\nlines"); },
                 "cannot work: two lines");
  expect_failure([](const auto&) { raise(SIGKILL); }, "cannot work: its process was killed");
}

TEST(Child, AMissingProgramIsNamed) {
  EXPECT_THAT([] { Child::spawn({"/no/such/program"}); },
              testing::ThrowsMessage<std::system_error>(testing::HasSubstr("/no/such/program")));
}

TEST(Child, TellsHowItEnded) {
  EXPECT_EQ(Child::fork([](int) { _exit(3); }).wait().describe(), "exited with status 3");
  EXPECT_EQ(Child::fork([](int) { raise(SIGILL); }).wait().describe(), "crashed with SIGILL");
  EXPECT_EQ(Child::fork([](int) { throw std::runtime_error("as planned"); }).wait().code, 1);
}

TEST(Child, IsKilledWhenSilent) {
  Child child = Child::fork([](int) { pause(); });
  EXPECT_EQ(child.read_line(0.01), std::nullopt);
  EXPECT_EQ(child.wait().describe(), "timed out");
}

TEST(Child, WaitDoesNotBlockOnAFullPipe) {
  const std::string line(1 << 20, 'x');
  Child child = Child::fork([&](int output) { write_all(output, line + "\n", "the pipe"); });
  EXPECT_TRUE(child.wait().ok());
  EXPECT_TRUE(child.read_line(kPatience) == line);
}

TEST(Child, IsGoneOnceDestroyed) {
  const int pid = Child::fork([](int) { pause(); }).pid();
  EXPECT_EQ(kill(pid, 0), -1);
}

// The grandchild holds the pipe open, so the output ends only when it has died.
TEST(Child, DiesWithItsParent) {
  Child parent = Child::fork([](int output) {
    const Child grandchild = Child::fork([&](int) {
      write_all(output, "alive\n", "the pipe");
      sleep(static_cast<unsigned>(2 * kPatience));
    });
    pause();
  });
  ASSERT_EQ(parent.read_line(kPatience), "alive");
  kill(parent.pid(), SIGKILL);
  EXPECT_EQ(parent.read_line(kPatience), std::nullopt);
  EXPECT_EQ(parent.wait().describe(), "crashed with SIGKILL");
}

TEST(Child, StartsWithTheFullMaskWhileWeArePinned) {
  const ThreadPool pinned({original_affinity().front()});
  Child child = Child::spawn({"sh", "-c", "echo started; exec sleep 60"});
  ASSERT_EQ(child.read_line(kPatience), "started");
  EXPECT_EQ(current_affinity(child.pid()), original_affinity());
}

}  // namespace
}  // namespace tb
