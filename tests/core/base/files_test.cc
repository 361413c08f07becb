#include "core/base/files.h"

#include "tests/support/checks.h"

namespace cleave {
namespace {

TEST(WriteFile, ReplacesAFileAndLeavesNothingElse) {
  const Scratch scratch;
  scratch.Write("key", "old");
  const Path file = scratch.Write("key", "new");
  EXPECT_EQ(Must(ReadFile(file)), "new");
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(scratch.folder()), {}), 1);
  using std::filesystem::perms;
  EXPECT_EQ(status(file).permissions(), perms::owner_read | perms::owner_write);
}

TEST(WriteFile, WritesThroughALink) {
  const Scratch scratch;
  const Path target = scratch.Write("target", "old");
  create_symlink(target, scratch.folder() / "link");
  EXPECT_TRUE(is_symlink(scratch.Write("link", "new")));
  EXPECT_EQ(Must(ReadFile(target)), "new");
}

TEST(ReadFile, SaysWhatIsWrong) {
  const Scratch scratch;
  EXPECT_THAT(ReadFile(scratch.folder() / "gone").status(), StatusIs(kNotFound, HasSubstr("gone")));
  EXPECT_THAT(ReadFile(scratch.folder()).status(), StatusIs(kInvalidArgument, HasSubstr("folder")));
  const Path five = scratch.Write("five", "12345");
  EXPECT_THAT(ReadFile(five, 5).status(), IsOk());
  EXPECT_THAT(ReadFile(five, 4).status(), StatusIs(kInvalidArgument, HasSubstr("limit of 4")));
}

TEST(LockFolder, HasOneHolderAtATime) {
  const Scratch scratch;
  {
    const Descriptor first = Must(LockFolder(scratch.folder()));
    EXPECT_THAT(LockFolder(scratch.folder()).status(), StatusIs(kUnavailable));
  }
  EXPECT_THAT(LockFolder(scratch.folder()).status(), IsOk());
}

}  // namespace
}  // namespace cleave
