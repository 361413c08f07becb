// The receipt for an erasure, as text and JSON. It holds no id.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/base/document.h"
#include "core/party/audit.h"
#include "core/party/ledgers/audit_chain.h"

namespace cleave {

struct AffectedModel {
  std::string job;
  std::string name;
  std::string leader;
  // False if this party has no record of the job's people under today's id rule.
  bool certain;
  // This party's part has been deleted. The other parties may still have theirs.
  bool deleted;
};

struct ErasureReceipt {
  std::string party;
  std::string dataset;
  int64_t people = 0;
  // How many of them the table has. Nothing if it could not be read.
  std::optional<int64_t> found;
  // The places of the others among the given ids, from 1.
  std::vector<int64_t> not_found;
  // The erasure's entry in the audit log, and the chain's head with that entry.
  AuditEntry entry;
  ChainHead head;
  // The models that were trained on any of them, oldest first.
  std::vector<AffectedModel> models;
  // The jobs that had read the table before, and have not ended.
  std::vector<std::string> unfinished;
};

std::string ReceiptText(const ErasureReceipt& receipt);
Json ReceiptJson(const ErasureReceipt& receipt);

}  // namespace cleave
