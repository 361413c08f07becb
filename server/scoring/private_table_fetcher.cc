#include "server/scoring/private_table_fetcher.h"

#include <system_error>
#include <utility>

#include "absl/strings/escaping.h"
#include "spdlog/spdlog.h"

#include "core/base/status.h"
#include "core/serving/private_lookups.h"
#include "server/transport/dial.h"

namespace cleave {
namespace {

// After a fetch that failed.
constexpr double kRefetchSeconds = 2;

Path FileFor(const PartyFolder& party, const Part& part, const Member& partner) {
  const Digest name = Hash({partner.name, partner.dataset});
  return party.folder() / kPrivateTablesFolder / part.job_id /
         absl::BytesToHexString(AsChars(name).substr(0, 16));
}

}  // namespace

void RemovePrivateTables(const PartyFolder& party, const std::string& job_id) {
  std::error_code ignored;
  remove_all(party.folder() / kPrivateTablesFolder / job_id, ignored);
}

PrivateTableFetcher::PrivateTableFetcher(const PartyFolder& party, const Part& part, size_t partner)
    : party_(party),
      part_(part),
      partner_(partner),
      file_(FileFor(party, part, part.top.value().Partner(partner))) {}

absl::StatusOr<PrivateTableFetcher::Table> PrivateTableFetcher::Fetch(
    size_t daemon, const std::string& outdated) const {
  const Member& member = part_.top.value().Partner(partner_);
  absl::StatusOr<PrivateTable> table =
      PrivateTable::FromBytes(ReadFile(file_).value_or(""), member.cut_width);
  if (table.ok() && table->key_id() != outdated)
    return std::make_shared<const PrivateTable>(*std::move(table));
  table = absl::UnknownError("");
  ABSL_ASSIGN_OR_RETURN(const Card card, PartnerCard(party_, member.name, daemon));
  ABSL_RETURN_IF_ERROR(WithPartners(party_, {&card, 1}, stop_.get_token(), [&](Links links) {
    table = FetchPrivateTable(*links[0], part_, partner_);
    return table.status();
  }));
  absl::Status stored = MakeFolder(file_.parent_path(), Readers::kOwner);
  if (stored.ok()) stored = WriteFile(file_, table->bytes(), Readers::kOwner);
  if (!stored.ok())
    spdlog::warn("{}: {} It will be fetched again after a restart.", part_.job_id,
                 stored.message());
  return std::make_shared<const PrivateTable>(*std::move(table));
}

std::optional<absl::StatusOr<PrivateTableFetcher::Table>> PrivateTableFetcher::Await(
    size_t daemon, bool insist, std::chrono::milliseconds longest) {
  const auto usable = [&] { return state_ != v1::KEY_STATE_DESTROYED; };
  if (state_ != v1::KEY_STATE_CURRENT && !fetching_.valid() &&
      (failure_.ok() || insist || daemon != daemon_ || age_seconds() > kRefetchSeconds)) {
    daemon_ = daemon;
    fetching_ =
        std::async(std::launch::async, [this, daemon, outdated = table_ ? table_->key_id() : ""] {
          return Guard([&] { return Fetch(daemon, outdated); });
        });
  }
  if (fetching_.valid() && fetching_.wait_for(usable() ? std::chrono::milliseconds(0) : longest) ==
                               std::future_status::ready) {
    const absl::StatusOr<Table> fetched = fetching_.get();
    if (std::exchange(failure_, fetched.status()) != fetched.status() && !fetched.ok())
      spdlog::warn("{}: scoring: {}", part_.job_id, failure_.message());
    fetched_ = {};
    if (fetched.ok()) std::tie(table_, state_) = std::pair(*fetched, v1::KEY_STATE_CURRENT);
  }
  if (usable()) return table_;
  if (fetching_.valid()) return std::nullopt;
  return failure_;
}

}  // namespace cleave
