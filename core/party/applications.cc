#include "core/party/applications.h"

#include "core/base/status.h"
#include "core/base/text.h"
#include "core/party/certificate.h"

namespace cleave {

absl::StatusOr<Application> Applications::Add(const std::string& name,
                                              std::string_view certificate) const {
  ABSL_RETURN_IF_ERROR(CheckName("application's name", name));
  ABSL_ASSIGN_OR_RETURN(const std::string fingerprint, Fingerprint(certificate));
  ABSL_RETURN_IF_ERROR(CheckValidNow(certificate));
  ABSL_RETURN_IF_ERROR(CheckTlsAccepts(certificate));
  ABSL_ASSIGN_OR_RETURN(
      const auto added,
      database_.Run("INSERT OR IGNORE INTO applications VALUES (?, ?) RETURNING name",
                    {name, fingerprint}));
  if (!added.empty()) return Application{name, fingerprint};
  return AlreadyExists("An application has the name ", name,
                       " or this certificate already. Choose another, or --remove that one first.");
}

absl::Status Applications::Remove(const std::string& name) const {
  ABSL_ASSIGN_OR_RETURN(
      const auto removed,
      database_.Run("DELETE FROM applications WHERE name = ? RETURNING name", {name}));
  if (!removed.empty()) return absl::OkStatus();
  return NotFound("there is no application ", Quoted(name),
                  ". `cleave -C DIR application` lists them.");
}

absl::StatusOr<std::vector<Application>> Applications::List() const {
  ABSL_ASSIGN_OR_RETURN(const auto rows, database_.Run("SELECT * FROM applications ORDER BY name"));
  std::vector<Application> applications;
  applications.reserve(rows.size());
  for (const Database::Row& row : rows) applications.push_back({row[0], row[1]});
  return applications;
}

absl::Status Applications::Authenticate(std::string_view certificate) const {
  const std::string fingerprint = Fingerprint(certificate).value_or("none");
  ABSL_ASSIGN_OR_RETURN(
      const auto rows,
      database_.Run("SELECT 1 FROM applications WHERE fingerprint = ?", {fingerprint}));
  if (!rows.empty() && CheckValidNow(certificate).ok()) return absl::OkStatus();
  return Error(absl::StatusCode::kUnauthenticated, "the certificate ", fingerprint,
               rows.empty() ? " is no application's." : " is out of date.");
}

}  // namespace cleave
