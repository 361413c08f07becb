// The pinned certificates of applications, which may request live scores on the scoring port and do
// nothing else. Every call goes to the database. Safe from any thread.
#pragma once

#include <string>
#include <vector>

#include "core/party/database.h"

namespace cleave {

struct Application {
  std::string name;
  std::string fingerprint;
};

class Applications {
 public:
  explicit Applications(Database& database) : database_(database) {}

  // ALREADY_EXISTS: the name or the certificate is taken.
  absl::StatusOr<Application> Add(const std::string& name, std::string_view certificate) const;
  // NOT_FOUND: there is no such application.
  absl::Status Remove(const std::string& name) const;
  // In order of name.
  absl::StatusOr<std::vector<Application>> List() const;

  // UNAUTHENTICATED: this PEM certificate is not pinned, or is out of date.
  absl::Status Authenticate(std::string_view certificate) const;

 private:
  Database& database_;
};

}  // namespace cleave
