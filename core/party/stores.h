// The stores of a party's database. Every call goes to the database, so a running daemon sees what
// the CLI has just changed. Safe from any thread.
#pragma once

#include <functional>
#include <utility>

#include "core/party/applications.h"
#include "core/party/audit.h"
#include "core/party/dataset_store.h"
#include "core/party/deployments.h"
#include "core/party/grant_store.h"
#include "core/party/job_records.h"
#include "core/party/ledgers/usage_ledger.h"
#include "core/party/lookup_keys.h"
#include "core/party/peer_store.h"
#include "core/party/weight_store.h"

namespace cleave {

class Stores {
 public:
  // `database` must outlive this. Tables are read within `budget`.
  Stores(Database& database, Path folder, MemoryBudget budget = {})
      : database_(&database), folder_(std::move(folder)), budget_(std::move(budget)) {}

  PeerStore peers() const { return PeerStore(*database_); }
  DatasetStore datasets() const { return {*database_, budget_, folder_}; }
  WeightStore weights() const { return WeightStore(*database_); }
  GrantStore grants() const { return GrantStore(*database_); }
  JobRecords jobs() const { return {*database_, folder_}; }
  Deployments deployments() const { return Deployments(*database_); }
  Applications applications() const { return Applications(*database_); }
  LookupKeys lookup_keys() const { return LookupKeys(*database_); }
  UsageLedger usage() const { return UsageLedger(*database_); }
  AuditLog audit() const { return AuditLog(*database_); }

  Database& database() const { return *database_; }
  const Path& folder() const { return folder_; }
  const MemoryBudget& budget() const { return budget_; }

  // Makes a change through the stores that `change` is given, and records `entry` in the audit log.
  // They are one transaction: after a failure or a crash, either both are stored or neither is.
  // FAILED_PRECONDITION: the folder is a replica's.
  absl::Status Change(AuditEntry entry,
                      const std::function<absl::Status(const Stores&)>& change) const;

 private:
  Database* database_;
  Path folder_;
  MemoryBudget budget_;
};

}  // namespace cleave
