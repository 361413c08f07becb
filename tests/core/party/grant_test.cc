#include "core/party/grant.h"

#include "core/base/status.h"
#include "core/session/model_admission.h"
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
      {Grant{.peer = "bank", .dataset = "d", .expires = absl::UnixEpoch()},
       kUseTrain,
       {},
       "--expires=DATE --amend"},
      {Grant{.peer = "bank", .dataset = "d", .expires = absl::FromUnixSeconds(1)},
       kUseTrain,
       {},
       nullptr},
      {std::nullopt, kUseTrain, {"Age"}, "grant bank d"},
      {narrow, kUsePredict, {}, "grant bank d --uses=train,predict --amend"},
      {narrow, kUseTrain, {"Debt"}, "grant bank d --columns=Age,Debt --amend"},
      {narrow, kUseTrain, {"x'; rm y"}, R"(grant bank d --columns='Age,x'\''; rm y' --amend)"},
  };
  for (const auto& c : cases) {
    const absl::Status status =
        Authorize(c.grant, {"bank", "d", c.use, c.columns}, absl::UnixEpoch());
    if (c.command == nullptr) {
      EXPECT_THAT(status, IsOk());
    } else {
      EXPECT_THAT(status, StatusIs(kPermissionDenied, testing::EndsWith(c.command)));
      EXPECT_EQ(PeerMessage(status), status.message());
    }
  }
}

TEST(AdmitBottom, RefusesEveryPathThatMeetsNoSecretWeights) {
  const std::string linear = "{layer: Linear, out_features: 4}";
  const auto initialized = [](const char* how) {
    return absl::StrCat("[{layer: Linear, out_features: 4, initializer: {weight: {init_func: ", how,
                        "}}}]");
  };
  const std::string steps = "{op: Unsqueeze, dim: 1}, ";
  const struct {
    std::string layers;
    // Null if admitted.
    const char* path;
  } cases[] = {
      {"[]", "(no layers)"},
      {"[{layer: Identity}, {layer: BatchNorm1d}, {layer: PReLU}]",
       "(Identity, BatchNorm1d, PReLU)"},
      {"[{layer: Residual, layers: [" + linear + "]}]", "(Residual)"},
      {"[{layer: Parallel, branches: [[" + linear + "], [{layer: Tanh}]]}]", "(Parallel, Tanh)"},
      {initialized("eye"), "fixed initializer"},
      {initialized("constant, param: {val: 2}"), "fixed initializer"},
      {initialized("normal, param: {mean: 1, std: 0}"), "fixed initializer"},
      {initialized("uniform, param: {a: 1, b: 1}"), "fixed initializer"},
      {"[" + steps + "{layer: TransformerEncoderLayer, nhead: 1}, {layer: Flatten}]",
       "TransformerEncoderLayer"},
      {"[" + steps + "{layer: LayerNorm, normalized_shape: [1, 4]}, {layer: Flatten}]",
       "LayerNorm"},
      {"[" + linear + ", {layer: Residual, layers: [{layer: ReLU}]}]", nullptr},
      {"[{layer: Residual, layers: [" + linear + "], shortcut: [" + linear + "]}]", nullptr},
      {"[" + steps + "{layer: GRU, hidden_size: 2}, {op: Index, index: 0}, {layer: Flatten}]",
       nullptr},
      {initialized("orthogonal"), nullptr},
      {initialized("kaiming_normal"), nullptr},
  };
  for (const auto& c : cases) {
    SCOPED_TRACE(c.layers);
    const Network bottom = Must(Network::Plan(Yaml(c.layers), {{kBatch, 4}}, "bottom"));
    EXPECT_THAT(AdmitBottom({}, bottom, 0),
                c.path == nullptr ? IsOk() : StatusIs(kPermissionDenied, HasSubstr(c.path)));
    EXPECT_THAT(AdmitBottom({.allow_exposure = true}, bottom, 0), IsOk());
  }
}

}  // namespace
}  // namespace cleave
