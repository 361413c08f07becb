// Where each alias points, and where it did before. Safe from any thread.
#pragma once

#include <string>
#include <vector>

#include "cleave/v1/admin.pb.h"
#include "core/party/database.h"

namespace cleave {

// A name, or two with @ between them.
absl::Status CheckAlias(std::string_view alias);

class Deployments {
 public:
  explicit Deployments(Database& database) : database_(database) {}

  // The latest of each alias, in order of alias.
  absl::StatusOr<std::vector<v1::Deployment>> Current() const;
  // The latest first. NOT_FOUND: there is no such alias.
  absl::StatusOr<std::vector<v1::Deployment>> History(const std::string& alias) const;

  absl::Status Push(const v1::Deployment& deployment) const;
  // Forgets the latest, or all.
  absl::Status Pop(const std::string& alias) const;
  absl::Status Remove(const std::string& alias) const;

 private:
  Database& database_;
};

}  // namespace cleave
