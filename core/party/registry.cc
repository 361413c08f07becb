#include "core/party/registry.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "absl/time/clock.h"

#include "core/base/document.h"
#include "core/base/status.h"
#include "core/base/text.h"
#include "core/nn/blob.h"
#include "core/party/certificate.h"

namespace cleave {
namespace {

std::vector<std::string> FirstColumn(const std::vector<Database::Row>& rows) {
  std::vector<std::string> values(rows.size());
  std::ranges::transform(rows, values.begin(), [](const Database::Row& row) { return row[0]; });
  return values;
}

}  // namespace

absl::Status Registry::Trust(const Card& card, Replace replace) const {
  ABSL_ASSIGN_OR_RETURN(const std::string fingerprint, Fingerprint(card.certificate));
  ABSL_ASSIGN_OR_RETURN(
      const auto clashes,
      database_.Run("SELECT name FROM peers WHERE (name = ?) != (fingerprint = ?)",
                    {card.name, fingerprint}));
  for (const Database::Row& clash : clashes) {
    if (clash[0] != card.name) {
      return Error(absl::StatusCode::kAlreadyExists, "this certificate is pinned for ", clash[0],
                   ", and cannot be ", card.name, "'s too. Ask for the card again.");
    }
    if (replace == Replace::kNo) {
      return Error(absl::StatusCode::kAlreadyExists, card.name,
                   " is pinned to another certificate. ",
                   "Check the fingerprint with its owner, then add --replace; its grants stay.");
    }
  }
  return database_
      .Run("INSERT OR REPLACE INTO peers VALUES (?, ?, ?, ?, ?)",
           {card.name, card.address, card.certificate, fingerprint, card.proxy})
      .status();
}

absl::StatusOr<Card> Registry::Peer(std::string_view name) const {
  ABSL_ASSIGN_OR_RETURN(
      const auto rows,
      database_.Run("SELECT address, certificate, proxy FROM peers WHERE name = ?", {name}));
  if (rows.empty()) return Unknown("trusted peer", name, "SELECT name FROM peers", "trust CARD");
  return Card{std::string(name), rows[0][0], rows[0][1], rows[0][2]};
}

absl::StatusOr<std::vector<std::string>> Registry::PeerNames() const {
  ABSL_ASSIGN_OR_RETURN(const auto rows, database_.Run("SELECT name FROM peers ORDER BY name"));
  return FirstColumn(rows);
}

absl::Status Registry::Untrust(std::string_view name) const {
  ABSL_RETURN_IF_ERROR(Peer(name).status());
  // The grants go first, so that none is left for a later peer of this name.
  ABSL_RETURN_IF_ERROR(database_.Run("DELETE FROM grants WHERE peer = ?", {name}).status());
  return database_.Run("DELETE FROM peers WHERE name = ?", {name}).status();
}

absl::StatusOr<std::string> Registry::Authenticate(std::string_view certificate) const {
  const std::string fingerprint = Fingerprint(certificate).value_or("none");
  ABSL_ASSIGN_OR_RETURN(
      const auto rows,
      database_.Run("SELECT name FROM peers WHERE fingerprint = ?", {fingerprint}));
  if (rows.empty()) {
    return Error(absl::StatusCode::kUnauthenticated, "its certificate is not pinned (fingerprint ",
                 fingerprint, ").");
  }
  if (const absl::Status valid = CheckValidNow(certificate); !valid.ok()) {
    return At(rows[0][0], absl::UnauthenticatedError(valid.message()));
  }
  return rows[0][0];
}

absl::StatusOr<Dataset> Registry::AddDataset(const std::string& name, const Path& file,
                                             const TableOptions& options, Replace replace) const {
  ABSL_RETURN_IF_ERROR(CheckName("dataset's name", name));
  ABSL_ASSIGN_OR_RETURN(Dataset dataset, Dataset::Read(name, file, options, budget_));
  // The last name is not resolved, so that a link to the latest export stays one.
  const Path whole = absolute(file.has_filename() ? file : file.parent_path());
  const std::string path = canonical(whole.parent_path()) / whole.filename();
  const std::string settings = options.ToJson().dump();
  ABSL_ASSIGN_OR_RETURN(
      const auto others,
      database_.Run("SELECT file FROM datasets WHERE name = ? AND (file != ? OR options != ?)",
                    {name, path, settings}));
  if (!others.empty() && replace == Replace::kNo) {
    return Error(absl::StatusCode::kAlreadyExists, "There is a dataset ", Quoted(name),
                 " already (", others[0][0],
                 "). Choose another name, or add --replace, which keeps its grants.");
  }
  ABSL_RETURN_IF_ERROR(
      database_.Run("INSERT OR REPLACE INTO datasets VALUES (?, ?, ?)", {name, path, settings})
          .status());
  return dataset;
}

absl::StatusOr<DatasetSource> Registry::Source(const std::string& name) const {
  ABSL_ASSIGN_OR_RETURN(const auto rows,
                        database_.Run("SELECT file, options FROM datasets WHERE name = ?", {name}));
  if (rows.empty()) {
    return Unknown("dataset", name, "SELECT name FROM datasets",
                   absl::StrCat("dataset add ", ShellWord(name), " FILE"));
  }
  ABSL_ASSIGN_OR_RETURN(TableOptions options, TableOptions::FromJson(Json::parse(rows[0][1])));
  return DatasetSource{rows[0][0], std::move(options)};
}

absl::StatusOr<Dataset> Registry::ReadDataset(const std::string& name) const {
  ABSL_ASSIGN_OR_RETURN(const DatasetSource source, Source(name));
  return Dataset::Read(name, source.file, source.options, budget_);
}

absl::StatusOr<Safetensors> Registry::AddWeights(const std::string& name, const Path& file,
                                                 Replace replace) const {
  // Below the largest value that SQLite stores.
  constexpr int64_t kLargest = 900'000'000;
  ABSL_RETURN_IF_ERROR(CheckName("name of weights", name));
  ABSL_ASSIGN_OR_RETURN(const std::string bytes, ReadFile(file, kLargest));
  ABSL_ASSIGN_OR_RETURN(Safetensors weights, At(file.string(), DecodeWeights(bytes)));
  ABSL_ASSIGN_OR_RETURN(const auto others,
                        database_.Run("SELECT 1 FROM weights WHERE name = ? AND file != ?",
                                      {name, Database::Bytes{bytes}}));
  if (!others.empty() && replace == Replace::kNo) {
    return Error(absl::StatusCode::kAlreadyExists, "There are weights ", Quoted(name),
                 " already. Choose another name, or add --replace, which keeps their grants.");
  }
  ABSL_RETURN_IF_ERROR(
      database_.Run("INSERT OR REPLACE INTO weights VALUES (?, ?)", {name, Database::Bytes{bytes}})
          .status());
  return weights;
}

absl::StatusOr<Safetensors> Registry::ReadWeights(const std::string& name) const {
  ABSL_ASSIGN_OR_RETURN(const auto rows,
                        database_.Run("SELECT file FROM weights WHERE name = ?", {name}));
  if (!rows.empty()) return DecodeSafetensors(rows[0][0]);
  return Unknown("file of weights", name, "SELECT name FROM weights",
                 absl::StrCat("weights add ", ShellWord(name), " FILE"));
}

absl::StatusOr<Grant> Registry::AddGrant(Grant grant) const {
  ABSL_RETURN_IF_ERROR(Peer(grant.peer).status());
  ABSL_ASSIGN_OR_RETURN(const Dataset dataset, ReadDataset(grant.dataset));
  for (const std::string& columns : std::exchange(grant.columns, {})) {
    ABSL_ASSIGN_OR_RETURN(const std::vector<size_t> found, dataset.FindAll(columns, "--columns"));
    for (const size_t column : found) grant.columns.push_back(dataset.table().names()[column]);
  }
  const std::vector<std::string> uses(std::begin(kUses), std::end(kUses));
  for (const std::string& use : grant.uses) {
    if (std::ranges::find(uses, use) != uses.end()) continue;
    return Invalid("--uses: unknown use ", Quoted(use), ". ", Suggestion(use, uses));
  }
  for (const std::string& name : grant.weights) {
    ABSL_RETURN_IF_ERROR(At("--weights", ReadWeights(name).status()));
  }
  const std::string terms = grant.Terms().dump();
  ABSL_RETURN_IF_ERROR(
      database_
          .Run("INSERT OR REPLACE INTO grants VALUES (?, ?, ?)", {grant.peer, grant.dataset, terms})
          .status());
  return grant;
}

absl::StatusOr<std::vector<Grant>> Registry::Grants() const {
  ABSL_ASSIGN_OR_RETURN(
      const auto rows,
      database_.Run("SELECT peer, dataset, terms FROM grants ORDER BY peer, dataset"));
  std::vector<Grant> grants;
  grants.reserve(rows.size());
  for (const Database::Row& row : rows)
    grants.push_back(Grant::FromTerms(row[0], row[1], Json::parse(row[2])));
  return grants;
}

absl::Status Registry::Revoke(const std::string& peer, const std::string& dataset) const {
  ABSL_ASSIGN_OR_RETURN(
      const auto removed,
      database_.Run("DELETE FROM grants WHERE peer = ? AND dataset = ? RETURNING peer",
                    {peer, dataset}));
  if (!removed.empty()) return absl::OkStatus();
  return Error(absl::StatusCode::kNotFound, Quoted(peer), " has no grant of ", Quoted(dataset),
               ". `cleave -C DIR grants` lists them.");
}

absl::StatusOr<Grant> Registry::Allow(const AccessRequest& request) const {
  ABSL_ASSIGN_OR_RETURN(std::optional<Grant> grant, FindGrant(request.peer, request.dataset));
  ABSL_RETURN_IF_ERROR(Authorize(grant, request, absl::Now()));
  return std::move(grant).value();
}

absl::StatusOr<Dataset> Registry::ReadGranted(const Grant& grant) const {
  ABSL_ASSIGN_OR_RETURN(const Dataset dataset, ReadDataset(grant.dataset));
  return grant.columns.empty() ? dataset : dataset.Restrict(grant.columns);
}

absl::StatusOr<std::optional<Grant>> Registry::FindGrant(const std::string& peer,
                                                         const std::string& dataset) const {
  ABSL_ASSIGN_OR_RETURN(
      const auto rows,
      database_.Run("SELECT terms FROM grants WHERE peer = ? AND dataset = ?", {peer, dataset}));
  if (rows.empty()) return std::nullopt;
  return Grant::FromTerms(peer, dataset, Json::parse(rows[0][0]));
}

absl::Status Registry::Unknown(std::string_view what, std::string_view name, const char* sql,
                               std::string_view command) const {
  ABSL_ASSIGN_OR_RETURN(const auto rows, database_.Run(sql));
  const std::vector<std::string> names = FirstColumn(rows);
  return Error(absl::StatusCode::kNotFound, "there is no ", what, " ", Quoted(name), ". ",
               names.empty() ? "" : Suggestion(name, names) + " ", "To add it, run: cleave -C DIR ",
               command);
}

}  // namespace cleave
