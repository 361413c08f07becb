#include "server/scoring/private_lookup_service.h"

#include <algorithm>

#include "absl/time/clock.h"

#include "core/base/status.h"
#include "core/party/ledgers/lookup_quota.h"
#include "core/serving/private_lookups.h"
#include "server/scoring/tally.h"

namespace cleave {
namespace {

// How long a key outlasts its table at most, so that the leader can fetch the new one.
constexpr absl::Duration kLongestGrace = absl::Hours(1);
constexpr absl::Duration kConfirmInterval = absl::Minutes(1);

LookupScope ScopeOf(const ServedPart& served) {
  return {served.grant().peer, served.grant().dataset, served.part().job_id};
}

// What a key's version ends with. The records of an earlier key have people who are forgotten.
std::string ErasuresSuffix(ServedPart& served) {
  const int64_t erasures = served.table().forgotten().version();
  return erasures == 0 ? "" : absl::StrCat("/", erasures);
}

// Follows the key that a leader's lookups name, and destroys those that are out of date.
class KeyInUse {
 public:
  KeyInUse(LookupKeys store, ServedPart& served) : store_(store), served_(served) {}

  absl::StatusOr<v1::KeyState> StateFor(const v1::PrivateLookup& lookup) {
    ABSL_ASSIGN_OR_RETURN(const bool rechecked, served_.Recheck(lookup.latest()));
    const bool fresh = !key_ || key_->id != lookup.key_id();
    const std::string replaced = fresh && key_ ? key_->id : "";
    if (fresh || rechecked) ABSL_RETURN_IF_ERROR(Load(lookup.key_id()));
    if (!key_) return v1::KEY_STATE_DESTROYED;
    ABSL_ASSIGN_OR_RETURN(const LiveTable* table, served_.table().Current());
    // A new key may be for a version that this call has yet to read.
    const auto version = [&] { return table->version() + ErasuresSuffix(served_); };
    if (lookup.latest() || (fresh && key_->version != version())) {
      ABSL_ASSIGN_OR_RETURN(table, served_.table().Latest());
    }
    if (fresh) confirmed_ = key_->confirmed;
    if (key_->version != version() || key_->reasons != served_.gives_reasons())
      return Outdated(*key_);
    confirmed_ = absl::Now();
    // Any other key that is within its grace may be in use by another of the leader's daemons.
    if (fresh) {
      ABSL_RETURN_IF_ERROR(store_.DestroyOutdated(ScopeOf(served_), *key_, replaced,
                                                  confirmed_ - kLongestGrace - kConfirmInterval));
    }
    if (confirmed_ - key_->confirmed > kConfirmInterval)
      ABSL_RETURN_IF_ERROR(store_.Confirm(key_->id, key_->confirmed = confirmed_));
    return v1::KEY_STATE_CURRENT;
  }

  const Scalar& secret() const { return secret_; }

 private:
  absl::Status Load(const std::string& id) {
    ABSL_ASSIGN_OR_RETURN(key_, store_.Find(ScopeOf(served_), id));
    if (!key_) return absl::OkStatus();
    key_->secret.copy(reinterpret_cast<char*>(secret_.data()), secret_.size());
    // A damaged key would find nobody.
    if (KeyIdOf(secret_) != id) key_.reset();
    return absl::OkStatus();
  }

  // The grace runs from before the change, however late the leader comes with the key.
  absl::StatusOr<v1::KeyState> Outdated(const LookupKey& key) {
    const absl::Duration grace = std::min(kLongestGrace, served_.table().options().max_stale);
    const bool shows_too_much = (key.reasons && !served_.gives_reasons()) ||
                                !key.version.ends_with(ErasuresSuffix(served_));
    if (!shows_too_much && absl::Now() - confirmed_ < grace) return v1::KEY_STATE_SUPERSEDED;
    ABSL_RETURN_IF_ERROR(store_.Destroy(key.id));
    key_.reset();
    return v1::KEY_STATE_DESTROYED;
  }

  LookupKeys store_;
  ServedPart& served_;
  std::optional<LookupKey> key_;
  Scalar secret_ = {};
  // As in the key, but to the latest lookup. It is stored once a minute.
  absl::Time confirmed_;
};

}  // namespace

absl::Status ServePrivateTable(PeerCall& call, ServedPart& served) {
  ABSL_ASSIGN_OR_RETURN(const LiveTable* const table, served.table().Current());
  const std::string version = table->version() + ErasuresSuffix(served);
  const absl::Time started = absl::Now();
  const Scalar key = FreshScalar();
  const bool reasons = served.gives_reasons();
  if (reasons) call.audit.entry().detail += kWithReasons;
  const auto store = [&]() -> absl::Status {
    const LookupKeys keys = call.party.lookup_keys();
    const std::string id = KeyIdOf(key);
    ABSL_RETURN_IF_ERROR(
        keys.Add(ScopeOf(served), {id, std::string(AsChars(key)), version, reasons, started}));
    // The grant may have been revoked while the table was encrypted.
    const absl::Status allowed = served.Recheck(true).status();
    if (!allowed.ok()) keys.Destroy(id).IgnoreError();
    return allowed;
  };
  return SendPrivateTable(call.leader, *table, key, reasons, store);
}

absl::Status ServePrivateLookups(PeerCall& call, ServedPart& served, RateLimiter& rate_limiter) {
  KeyInUse key(call.party.lookup_keys(), served);
  LookupQuota quota(call.party.database());
  Tally tally(call, kUsePrivateLookups);
  const auto permit = [&](const v1::PrivateLookup& lookup,
                          int64_t points) -> absl::StatusOr<LookupPermit> {
    ABSL_ASSIGN_OR_RETURN(const v1::KeyState state, key.StateFor(lookup));
    if (state == v1::KEY_STATE_DESTROYED) return LookupPermit{state};
    const int64_t in_rate =
        rate_limiter.Take(served.grant(), points, call.party.replication().daemons());
    ABSL_ASSIGN_OR_RETURN(const int64_t taken, quota.Take(served.grant(), in_rate, absl::Now()));
    tally.Add(taken, call.leader.traffic().sent + taken * static_cast<int64_t>(kPointBytes));
    return LookupPermit{state, key.secret(), static_cast<size_t>(taken),
                        taken < in_rate ? v1::OUTCOME_OVER_LOOKUPS : v1::OUTCOME_OVER_RATE};
  };
  return PartnerPrivateLookups(call.leader, served.part(), permit);
}

}  // namespace cleave
