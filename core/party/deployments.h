// Stores the model that each alias points to, and each alias's history. Safe from any thread.
#pragma once

#include <string>
#include <vector>

#include "cleave/v1/admin.pb.h"
#include "core/party/database.h"

namespace cleave {

// An alias is a name, or two names with @ between them.
absl::Status CheckAlias(std::string_view alias);

class Deployments {
 public:
  explicit Deployments(Database& database) : database_(database) {}

  // The latest deployment of each alias, in order of alias.
  absl::StatusOr<std::vector<v1::Deployment>> Current() const;
  // The latest first. NOT_FOUND: there is no such alias.
  absl::StatusOr<std::vector<v1::Deployment>> History(const std::string& alias) const;

  absl::Status Push(const v1::Deployment& deployment) const;
  // Pop removes the alias's latest deployment, and Remove removes all of them.
  absl::Status Pop(const std::string& alias) const;
  absl::Status Remove(const std::string& alias) const;

 private:
  Database& database_;
};

}  // namespace cleave
