#include "core/base/quotas.h"

#include <map>

#include "tests/support/checks.h"

namespace cleave {
namespace {

TEST(CpuQuota, IsTheSmallestOnTheWayUpInEitherVersion) {
  const struct {
    const char* groups;
    std::map<std::string, std::string> files;
    std::optional<int> want;
  } cases[] = {
      {"0::/\n", {{"cpu.max", "max 100000\n"}}, std::nullopt},
      {"0::/\n", {{"cpu.max", "250000 100000\n"}}, 2},
      {"0::/\n", {{"cpu.max", "50000 100000\n"}}, 1},
      {"0::/a/b\n", {{"a/cpu.max", "300000 100000\n"}, {"a/b/cpu.max", "800000 100000\n"}}, 3},
      {"5:memory:/x\n4:cpu,cpuacct:/pod/1\n",
       {{"cpu,cpuacct/cpu.cfs_quota_us", "400000\n"},
        {"cpu,cpuacct/cpu.cfs_period_us", "100000\n"}},
       4},
      {"4:cpu:/\n",
       {{"cpu/cpu.cfs_quota_us", "-1\n"}, {"cpu/cpu.cfs_period_us", "100000\n"}},
       std::nullopt},
  };
  for (const auto& c : cases) {
    const Scratch root;
    create_directories(root.folder() / "proc/self");
    root.Write("proc/self/cgroup", c.groups);
    for (const auto& [file, contents] : c.files) {
      create_directories((root.folder() / "sys/fs/cgroup" / file).parent_path());
      root.Write("sys/fs/cgroup/" + file, contents);
    }
    EXPECT_EQ(CpuQuota(root.folder()), c.want) << c.files.begin()->second;
  }
}

}  // namespace
}  // namespace cleave
