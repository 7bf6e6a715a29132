#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>

#include "tests/store/samples.hpp"

namespace prodstream::detail {
namespace {

using LockTest = InFolder;

TEST_F(LockTest, AForkedChildDoesNotKeepTheLockOfAKilledJob) {
  const std::filesystem::path path = folder / "locked";
  std::array<int, 2> started{};
  std::array<int, 2> released{};
  ASSERT_EQ(pipe(started.data()) + pipe(released.data()), 0);
  char byte = 0;
  const pid_t job = fork();
  if (job == 0) {
    close(released[1]);
    const File file(path, O_RDWR | O_CREAT);
    if (!file.try_lock()) _exit(1);
    if (fork() == 0 && write(started[1], &byte, 1) != 1) _exit(1);
    _exit(static_cast<int>(read(released[0], &byte, 1)));
  }
  close(started[1]);
  ASSERT_EQ(read(started[0], &byte, 1), 1);
  EXPECT_FALSE(File(path, O_RDWR).try_lock());
  kill(job, SIGKILL);
  waitpid(job, nullptr, 0);
  EXPECT_TRUE(File(path, O_RDWR).try_lock());
  for (const int end : {started[0], released[0], released[1]}) close(end);
}

TEST_F(LockTest, ItEndsWithItsFileThoughTheDescriptorHasACopy) {
  const std::filesystem::path path = folder / "locked";
  int copy = -1;
  {
    const File file(path, O_RDWR | O_CREAT);
    ASSERT_TRUE(file.try_lock());
    copy = dup(file.descriptor());
  }
  EXPECT_TRUE(File(path, O_RDWR).try_lock());
  close(copy);
}

}  // namespace
}  // namespace prodstream::detail
