#include "core/owner/sharing.h"

#include <algorithm>
#include <ranges>
#include <utility>
#include <vector>

#include "absl/cleanup/cleanup.h"

#include "core/base/status.h"
#include "core/base/text.h"
#include "core/base/unicode.h"
#include "core/views/grant.h"

namespace cleave {

namespace {

// The copy of a source that no dataset has is of no more use, and holds personal data.
void DropUnusedSnapshots(const DatasetStore& store) {
  const absl::StatusOr<std::map<std::string, DatasetSource>> all = store.List();
  if (!all.ok()) return;
  const auto sources = std::views::values(*all);
  store.snapshots().KeepOnly(std::vector(sources.begin(), sources.end()));
}

absl::Status CheckUnused(const Stores& stores, const std::string& self, const std::string& name) {
  ABSL_ASSIGN_OR_RETURN(const std::vector<Grant> grants, stores.grants().List());
  if (const auto grant = std::ranges::find(grants, name, &Grant::dataset); grant != grants.end()) {
    return Refused(name, " is granted to ", grant->peer, ". First run: cleave -C DIR revoke ",
                   grant->peer, " ", name);
  }
  ABSL_ASSIGN_OR_RETURN(const std::vector<v1::Deployment> aliases, stores.deployments().Current());
  for (const v1::Deployment& use : aliases) {
    if (!use.datasets().contains(self) || use.datasets().at(self) != name) continue;
    return Refused(use.alias(), " scores from ", name,
                   ". Move that first, or run: cleave -C DIR deploy --remove --as ", use.alias());
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<Dataset> AddDataset(const PartyFolder& party, const std::string& name,
                                   const DatasetSource& source, Replace replace) {
  const absl::Cleanup tidy = [&] { DropUnusedSnapshots(party.datasets()); };
  ABSL_ASSIGN_OR_RETURN(Dataset dataset, party.datasets().ReadNew(name, source));
  ABSL_RETURN_IF_ERROR(party.Change(
      {.action = "dataset add", .dataset = name, .detail = Printable(source.file.string())},
      [&](const Stores& stores) { return stores.datasets().Put(name, source, replace); }));
  return dataset;
}

absl::Status RemoveDataset(const PartyFolder& party, const std::string& name) {
  ABSL_RETURN_IF_ERROR(
      party.Change({.action = "dataset remove", .dataset = name}, [&](const Stores& stores) {
        const absl::Status unused = CheckUnused(stores, party.name(), name);
        return unused.ok() ? stores.datasets().Remove(name) : unused;
      }));
  DropUnusedSnapshots(party.datasets());
  return absl::OkStatus();
}

absl::Status AddWeights(const PartyFolder& party, const std::string& name, std::string_view bytes,
                        Replace replace) {
  return party.Change({.action = "weights add", .detail = name}, [&](const Stores& stores) {
    return stores.weights().Put(name, bytes, replace);
  });
}

absl::StatusOr<Grant> ResolveGrant(const Stores& stores, Grant grant) {
  ABSL_RETURN_IF_ERROR(stores.peers().Get(grant.peer).status());
  ABSL_ASSIGN_OR_RETURN(const Dataset dataset, stores.datasets().Read(grant.dataset));
  for (const std::string& columns : std::exchange(grant.columns, {})) {
    ABSL_ASSIGN_OR_RETURN(const std::vector<size_t> found, dataset.FindAll(columns, "--columns"));
    for (const size_t column : found) grant.columns.push_back(dataset.table().names()[column]);
  }
  const std::vector<std::string> uses(std::begin(kUses), std::end(kUses));
  for (const std::string& use : grant.uses) {
    if (std::ranges::find(uses, use) != uses.end()) continue;
    return Invalid("--uses: unknown use ", Quoted(use), ". ", Suggestion(use, uses));
  }
  if (grant.is_protected() && !grant.weights.empty()) {
    return Invalid("--weights: under a ", LevelName(grant.level),
                   " grant, a job cannot choose its starting weights. Leave it out.");
  }
  if (grant.level == Level::kSealed && !(grant.bottom.is_null() && grant.optimizer.is_null())) {
    return Invalid("--level: a sealed grant fits a scorecard, so it has no use for --bottom or ",
                   "--optimizer. Grant it without those and without --amend, or use guarded.");
  }
  for (const std::string& name : grant.weights) {
    ABSL_RETURN_IF_ERROR(At("--weights", stores.weights().Get(name).status()));
  }
  return grant;
}

absl::StatusOr<Grant> CheckGrant(const PartyFolder& party, const Grant& grant) {
  if (const Level least = party.config().protect.level; grant.level < least) {
    return Invalid("--level: party.yaml's protect.level requires at least ", LevelName(least),
                   ". Grant at that level.");
  }
  return ResolveGrant(party, grant);
}

absl::StatusOr<Grant> AddGrant(const PartyFolder& party, const Grant& grant) {
  ABSL_ASSIGN_OR_RETURN(Grant resolved, CheckGrant(party, grant));
  ABSL_RETURN_IF_ERROR(
      party.Change({.action = "grant", .dataset = grant.dataset, .detail = GrantText(resolved)},
                   [&](const Stores& stores) -> absl::Status {
                     // The peer may have been removed while the table was read.
                     ABSL_RETURN_IF_ERROR(stores.peers().Get(grant.peer).status());
                     return stores.grants().Put(resolved);
                   }));
  return resolved;
}

absl::Status RevokeGrant(const PartyFolder& party, const std::string& peer,
                         const std::string& dataset) {
  return party.Change({.action = "revoke", .dataset = dataset, .detail = "from " + peer},
                      [&](const Stores& stores) { return stores.grants().Remove(peer, dataset); });
}

}  // namespace cleave
