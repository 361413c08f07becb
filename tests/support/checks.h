// Assertions on statuses, and files for a test to read.
#pragma once

#include <cstdlib>
#include <stdexcept>
#include <string>
#include <utility>

#include "gmock/gmock.h"
#include "gtest/gtest.h"

#include "core/base/document.h"
#include "core/base/files.h"
#include "core/base/status.h"

namespace cleave {

using absl::StatusCode::kAlreadyExists;
using absl::StatusCode::kCancelled;
using absl::StatusCode::kDataLoss;
using absl::StatusCode::kDeadlineExceeded;
using absl::StatusCode::kFailedPrecondition;
using absl::StatusCode::kInvalidArgument;
using absl::StatusCode::kNotFound;
using absl::StatusCode::kOk;
using absl::StatusCode::kOutOfRange;
using absl::StatusCode::kPermissionDenied;
using absl::StatusCode::kResourceExhausted;
using absl::StatusCode::kUnauthenticated;
using absl::StatusCode::kUnavailable;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

// Matchers of a Status. Abseil's own are in a library that conda-forge does not build for it.
inline auto StatusIs(absl::StatusCode code,
                     const testing::Matcher<std::string>& message = testing::_) {
  const auto text = [](const absl::Status& status) { return std::string(status.message()); };
  return testing::Matcher<absl::Status>(
      testing::AllOf(testing::Property("code", &absl::Status::code, code),
                     testing::ResultOf("message", text, message)));
}

inline auto IsOk() { return StatusIs(kOk); }

inline auto IsInvalid(const std::string& part) {
  return StatusIs(kInvalidArgument, HasSubstr(part));
}

// The value. An error fails the test, with its message.
template <typename T>
T Must(absl::StatusOr<T> result) {
  return std::move(result).value();
}

inline Json Yaml(std::string_view text) { return Must(ParseDocument(text)); }

// A fresh folder, removed with this object.
class Scratch {
 public:
  Scratch() {
    std::string name = testing::TempDir() + "cleave-XXXXXX";
    if (mkdtemp(name.data()) == nullptr) throw std::runtime_error("cannot make " + name);
    folder_ = name;
  }
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch() {
    std::error_code ignored;
    remove_all(folder_, ignored);
  }

  const Path& folder() const { return folder_; }

  Path Write(const std::string& name, std::string_view contents) const {
    EXPECT_THAT(WriteFile(folder_ / name, contents, Readers::kOwner), IsOk());
    return folder_ / name;
  }

 private:
  Path folder_;
};

}  // namespace cleave
