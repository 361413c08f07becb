#include "core/data/identifiers.h"

#include <functional>

#include "tests/support/tables.h"

namespace cleave {
namespace {

// Spread out without a pattern, and without repeats.
int64_t Scattered(int64_t i) { return i * i * 7919 % 1'000'003; }

TEST(LooksLikeId, TellsIdsFromMeasurements) {
  const struct {
    const char* name;
    std::function<std::string(int64_t)> cell;
    bool is_id;
  } cases[] = {
      {"row", [](int64_t i) { return absl::StrCat(i * 7 % 401); }, true},
      {"batch", [](int64_t i) { return absl::StrCat(5000 * i); }, true},
      {"phone", [](int64_t i) { return absl::StrCat(7'000'000'000 + 997 * Scattered(i)); }, true},
      {"LoanNo", [](int64_t i) { return absl::StrCat(Scattered(i)); }, true},
      {"email", [](int64_t i) { return absl::StrCat("p", i, "@example.org"); }, true},
      {"price", [](int64_t i) { return absl::StrCat(Scattered(i)); }, false},
      {"paid", [](int64_t i) { return absl::StrCat(Scattered(i)); }, false},
      {"ratio", [](int64_t i) { return absl::StrCat(i, ".5"); }, false},
      {"branch_id", [](int64_t i) { return absl::StrCat(i % 150); }, false},
      {"town", [](int64_t i) { return absl::StrCat("t", i % 150); }, false},
  };
  for (const auto& c : cases) {
    std::string csv = absl::StrCat("id,", c.name, "\n");
    for (int64_t i = 0; i < 400; ++i) absl::StrAppend(&csv, i, ",", c.cell(i), "\n");
    const Dataset dataset = Must(DatasetOf(csv));
    EXPECT_EQ(LooksLikeId(dataset, dataset.table().column(0)), c.is_id) << c.name;
  }
}

}  // namespace
}  // namespace cleave
