// Party, Registry and JobStore as earlier releases had them, on top of PartyFolder and its stores.
#pragma once

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "core/align/alignment_store.h"
#include "core/base/status.h"
#include "core/owner/identity.h"
#include "core/owner/sharing.h"
#include "core/part/stored.h"
#include "core/party/warnings.h"
#include "core/session/peer_signer.h"

namespace cleave {

class JobStore : public JobRecords {
 public:
  using JobRecords::JobRecords;

  absl::StatusOr<Part> LoadPart(std::string_view job_id) const {
    return cleave::LoadPart(*this, job_id);
  }
};

// Unlike the functions of core/owner/, it writes nothing to the audit log.
class Registry {
 public:
  Registry(Database& database, MemoryBudget budget) : stores_(database, {}, std::move(budget)) {}

  absl::Status Trust(const Card& card, Replace replace) const {
    return stores_.peers().Put(card, replace);
  }
  absl::StatusOr<Card> Peer(std::string_view name) const { return stores_.peers().Get(name); }
  absl::StatusOr<std::vector<std::string>> PeerNames() const { return stores_.peers().Names(); }
  absl::Status Untrust(std::string_view name) const { return stores_.peers().Remove(name); }
  absl::StatusOr<std::string> Authenticate(std::string_view certificate) const {
    return stores_.peers().Authenticate(certificate);
  }

  absl::StatusOr<Dataset> AddDataset(const std::string& name, const Path& file,
                                     const TableOptions& options, Replace replace) const {
    ABSL_ASSIGN_OR_RETURN(Dataset dataset, stores_.datasets().ReadNew(name, {file, options}));
    ABSL_RETURN_IF_ERROR(stores_.datasets().Put(name, {file, options}, replace));
    return dataset;
  }
  absl::StatusOr<DatasetSource> Source(const std::string& name) const {
    return stores_.datasets().Source(name);
  }
  absl::StatusOr<Dataset> ReadDataset(const std::string& name) const {
    return stores_.datasets().Read(name);
  }
  absl::StatusOr<Dataset> ReadGranted(const Grant& grant) const {
    return stores_.datasets().ReadGranted(grant);
  }

  absl::StatusOr<Safetensors> AddWeights(const std::string& name, const Path& file,
                                         Replace replace) const {
    ABSL_ASSIGN_OR_RETURN(WeightsFile read, WeightsFile::Read(file));
    ABSL_RETURN_IF_ERROR(stores_.weights().Put(name, read.bytes, replace));
    return std::move(read.weights);
  }
  absl::StatusOr<Safetensors> ReadWeights(const std::string& name) const {
    return LoadWeights(stores_.weights(), name);
  }

  absl::StatusOr<Grant> AddGrant(Grant grant) const {
    ABSL_ASSIGN_OR_RETURN(grant, ResolveGrant(stores_, std::move(grant)));
    ABSL_RETURN_IF_ERROR(stores_.grants().Put(grant));
    return grant;
  }
  absl::StatusOr<std::vector<Grant>> Grants() const { return stores_.grants().List(); }
  absl::StatusOr<std::optional<Grant>> FindGrant(const std::string& peer,
                                                 const std::string& dataset) const {
    return stores_.grants().Find(peer, dataset);
  }
  absl::Status Revoke(const std::string& peer, const std::string& dataset) const {
    return stores_.grants().Remove(peer, dataset);
  }
  absl::StatusOr<Grant> Allow(const AccessRequest& request) const {
    return stores_.grants().Allow(request);
  }

 private:
  Stores stores_;
};

// NOLINTBEGIN(bugprone-derived-method-shadowing-base-method): these give the released types.
class Party : public PartyFolder {
 public:
  static absl::StatusOr<Party> Create(const Path& folder, const Config& config, const Key& secret,
                                      const std::optional<Identity>& identity = {}) {
    return From(CreateParty(folder, config, secret, identity));
  }
  static absl::StatusOr<Party> ReplaceIdentity(const Path& folder,
                                               const std::optional<Identity>& identity) {
    return From(cleave::ReplaceIdentity(folder, identity));
  }
  static absl::StatusOr<Party> Open(const Path& folder) { return From(PartyFolder::Open(folder)); }
  static absl::StatusOr<Config> ConfigIn(const Path& folder) { return ReadFolderConfig(folder); }

  Registry registry() const { return {database(), budget()}; }
  AlignmentStore alignments() const { return AlignmentStore(database()); }
  JobStore jobs() const { return {database(), folder()}; }
  PeerSigner notary() const { return SignerFor(*this); }
  std::vector<std::string> ExposedFiles() const { return cleave::ExposedFiles(folder()); }

 private:
  explicit Party(PartyFolder folder) : PartyFolder(std::move(folder)) {}

  static absl::StatusOr<Party> From(absl::StatusOr<PartyFolder> folder) {
    ABSL_RETURN_IF_ERROR(folder.status());
    return Party(*std::move(folder));
  }
};
// NOLINTEND(bugprone-derived-method-shadowing-base-method)

}  // namespace cleave
