#include "core/party/policy.h"

#include "core/base/status.h"
#include "tests/support/checks.h"

namespace cleave {
namespace {

TEST(Authorize, AllowsWhatIsGrantedAndElseGivesTheCommand) {
  const Grant all = {"bank", "d"};
  const Grant narrow = {"bank", "d", {"Age"}, {"train"}};
  const struct {
    std::optional<Grant> grant;
    std::string_view use;
    std::vector<std::string> columns;
    // Null if allowed.
    const char* command;
  } cases[] = {
      {all, kUsePredict, {"anything"}, nullptr},
      {narrow, kUseTrain, {}, nullptr},
      {narrow, kUseTrain, {"age"}, nullptr},
      {std::nullopt, kUseTrain, {"Age"}, "grant bank d"},
      {narrow, kUsePredict, {}, "grant bank d --columns=Age --uses=train,predict"},
      {narrow, kUseTrain, {"Debt"}, "grant bank d --columns=Age,Debt --uses=train"},
      {narrow, kUseTrain, {"x'; rm y"}, R"(grant bank d --columns='Age,x'\''; rm y' --uses=train)"},
  };
  for (const auto& c : cases) {
    const absl::Status status = Authorize(c.grant, {"bank", "d", c.use, c.columns});
    if (c.command == nullptr) {
      EXPECT_THAT(status, IsOk());
    } else {
      EXPECT_THAT(status, StatusIs(kPermissionDenied, testing::EndsWith(c.command)));
      EXPECT_EQ(PeerMessage(status), status.message());
    }
  }
}

}  // namespace
}  // namespace cleave
