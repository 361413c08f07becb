#include "server/scoring/partner_connection.h"

#include <algorithm>
#include <utility>

#include "spdlog/spdlog.h"

#include "core/base/status.h"
#include "core/link/frames.h"
#include "core/serving/score_batch.h"
#include "server/runtime/metrics.h"

namespace cleave {
namespace {

// Between two tries after a refusal, each of which the partner audits.
constexpr double kRefusalSeconds = 0.25;
// From one dial to the next, while the partner is away.
constexpr double kRedialSeconds = 1;
// After this long, nobody waits behind an answer that is still owed.
constexpr double kOverdueSeconds = 1;
// For a model that nobody has asked about for this long, nothing is dialled.
constexpr double kForgottenSeconds = 60;
constexpr double kPollSeconds = 1;
constexpr double kLongestReopenSeconds = 600;
// One for a new link, one for a stored table that is out of date, and one for a new table.
constexpr int kMostRepeats = 3;

}  // namespace

absl::Status StillFetching() {
  return absl::UnavailableError("a new private table is still on its way.");
}

PartnerConnection::~PartnerConnection() {
  stop_.request_stop();
  if (dialling_.valid()) dialling_.wait();
  StopOpening();
  if (!connection_) return;
  if (connection_->lookups.End().ok()) connection_->bare->Ready(std::chrono::milliseconds(200));
  connection_->link->Cancel();
  connection_->link->Close({});
}

PartnerConnection::Dialled PartnerConnection::Dial() const {
  Dialled dialled;
  dialled.connection = Guard([&]() -> absl::StatusOr<Connection> {
    ABSL_ASSIGN_OR_RETURN(const Card card, PartnerCard(party_, name(), daemon_));
    ABSL_ASSIGN_OR_RETURN(PinnedLink opened_link, DialPartner(party_, card, stop_.get_token()));
    GrpcLink* const bare = opened_link.link.get();
    std::unique_ptr<Link> metered = Metered(std::move(opened_link.link));
    const std::stop_callback on_stop(stop_.get_token(), [bare] { bare->Cancel(); });
    auto watch = std::make_unique<TrustWatch>([bare](const absl::Status& why) { bare->Fail(why); });
    watch->Add(DialledPeerCheck(party_, card, opened_link.certificate));
    absl::StatusOr<Lookups> opened = Lookups::Open(*metered, part_, partner_, fetcher_ != nullptr);
    dialled.reached = !IsBreak(opened.status());
    if (opened.ok())
      return Connection{bare, std::move(metered), *std::move(opened), std::move(watch)};
    CloseLink(*metered, opened.status());
    return opened.status();
  });
  return dialled;
}

void PartnerConnection::StartDialling() {
  if (connection_ || dialling_.valid()) return;
  dialled_ = {};
  dialling_ = std::async(std::launch::async, &PartnerConnection::Dial, this);
}

bool PartnerConnection::FinishDialling(std::chrono::milliseconds longest) {
  if (!dialling_.valid()) return true;
  if (dialling_.wait_for(longest) != std::future_status::ready) return false;
  Dialled dialled = dialling_.get();
  if (dialled.connection.ok()) {
    connection_ = *std::move(dialled.connection);
    failure_ = absl::OkStatus();
    reopen_seconds_ = 0;
  } else {
    if (dialled.reached)
      reopen_seconds_ = std::clamp(2 * reopen_seconds_, 1.0, kLongestReopenSeconds);
    Drop(dialled.connection.status()).IgnoreError();
  }
  away_ = !dialled.reached;
  return true;
}

absl::Status PartnerConnection::Drop(const absl::Status& why) {
  if (why != failure_) spdlog::warn("{}: scoring: {}", part_.job_id, why.message());
  StopOpening();
  connection_.reset();
  owed_.reset();
  failed_ = {};
  // After a change of card, the partner is most likely there, and the next question waits for it.
  const bool changed = RootCause(why) == Cause::kTrustChanged;
  away_ = IsBreak(why) && !changed;
  failure_ = changed ? absl::OkStatus() : why;
  return why;
}

void PartnerConnection::Ask(const v1::Lookup& lookup, bool insist) {
  lookup_ = &lookup;
  insist_ = insist;
  repeats_ = 0;
  sent_ = false;
  FinishDialling({});
  if (!owed_) CheckIdleLink();
  if (insist || asked_.seconds() > kForgottenSeconds) away_ = false;
  asked_ = {};
  const bool due = away_ ? dialled_.seconds() > kRedialSeconds
                         : failure_.ok() || failed_.seconds() > kRefusalSeconds;
  if (insist || due) StartDialling();
}

void PartnerConnection::StopOpening() {
  if (!opening_.valid() || !connection_) return;
  connection_->bare->Cancel();
  opening_.wait();
  opening_ = {};
}

bool PartnerConnection::Arrived(std::chrono::milliseconds longest) {
  if (!opening_.valid()) {
    if (!connection_.value().bare->Ready(longest)) return false;
    if (!part_.encryption.traits().shares_weights) return true;
    opening_ = std::async(std::launch::async,
                          [&lookups = connection_.value().lookups, rows = owed_.value()] {
                            return Guard([&] { return lookups.AwaitFound(rows); });
                          });
  }
  return opening_.wait_for(longest) == std::future_status::ready;
}

absl::StatusOr<RowCuts> PartnerConnection::Collect() {
  const int64_t rows = std::exchange(owed_, std::nullopt).value();
  absl::StatusOr<RowCuts> cuts =
      opening_.valid() ? opening_.get() : connection_.value().lookups.AwaitFound(rows);
  if (fetcher_ && cuts.ok()) fetcher_->Note(std::exchange(owed_table_, {}), cuts->key_state);
  return cuts.ok() ? std::move(cuts) : Drop(cuts.status());
}

std::optional<absl::StatusOr<RowCuts>> PartnerConnection::Answer(
    std::chrono::milliseconds longest) {
  std::optional<absl::StatusOr<RowCuts>> answer = TryAnswer(longest);
  if (!answer) return answer;
  const v1::KeyState key = answer->ok() ? answer->value().key_state : v1::KEY_STATE_UNSPECIFIED;
  if (key == v1::KEY_STATE_SUPERSEDED && lookup_->keys().empty())
    return fetcher_->failure().ok() ? StillFetching() : fetcher_->failure();
  // A link that ends with its old certificate costs no request. Masks are tied to their links.
  const bool needs_link = RootCause(answer->status()) == Cause::kTrustChanged &&
                          !part_.encryption.traits().sums_partners;
  if ((key == v1::KEY_STATE_DESTROYED || needs_link) && repeats_++ < kMostRepeats) {
    sent_ = false;
    StartDialling();
    return std::nullopt;
  }
  if (key == v1::KEY_STATE_DESTROYED) return Refused(name(), " keeps changing its private table.");
  return answer;
}

std::optional<absl::Status> PartnerConnection::Send(std::chrono::milliseconds longest) {
  Lookups& lookups = connection_.value().lookups;
  const auto& keys = lookup_->keys();
  absl::Status status;
  if (fetcher_) {
    const auto table = fetcher_->Await(daemon_, keys.empty(), longest);
    if (!table) return std::nullopt;
    ABSL_RETURN_IF_ERROR(table->status());
    owed_table_ = table->value();
    status = lookups.SendPrivate(owed_table_, {keys.begin(), keys.end()}, keys.empty());
  } else {
    status = lookups.Send(*lookup_);
  }
  if (!status.ok()) return Drop(status);
  sent_ = true;
  owed_ = keys.size();
  owing_ = {};
  return absl::OkStatus();
}

void PartnerConnection::PollKey() {
  if (!fetcher_ || !connection_ || owed_ || owing_.seconds() < kPollSeconds) return;
  const auto table = fetcher_->Await(daemon_, false, {});
  if (!table || !table->ok()) return;
  owed_ = 0;
  owed_table_ = table->value();
  owing_ = {};
  if (const absl::Status sent = connection_->lookups.SendPrivate(owed_table_, {}, false);
      !sent.ok())
    Drop(sent).IgnoreError();
}

std::optional<absl::StatusOr<RowCuts>> PartnerConnection::TryAnswer(
    std::chrono::milliseconds longest) {
  if (!Settle(longest)) return std::nullopt;
  if (!connection_) return failure();
  if (owed_ && !sent_) {
    const bool overdue = owing_.seconds() > kOverdueSeconds;
    if (!Arrived(overdue ? std::chrono::milliseconds(0) : longest)) {
      return overdue ? std::optional<absl::StatusOr<RowCuts>>(Late(name())) : std::nullopt;
    }
    if (absl::Status stale = Collect().status(); !stale.ok()) return stale;
  }
  if (!sent_) {
    const std::optional<absl::Status> sent = Send(longest);
    if (!sent) return std::nullopt;
    if (!sent->ok()) return *sent;
  }
  if (!Arrived(longest)) return std::nullopt;
  return Collect();
}

bool PartnerConnection::overdue() const {
  // Reading a new table for `deploy` takes time, and so does Paillier.
  return owed_ && owing_.seconds() > kOverdueSeconds && !insist_ &&
         !part_.encryption.traits().shares_weights;
}

void PartnerConnection::CheckIdleLink() {
  if (owed_) {
    if (Arrived({})) Collect().IgnoreError();
  } else if (connection_ && connection_->bare->Ready({})) {
    const absl::Status end = connection_->link->Receive().status();
    Drop(end.ok() ? Violation(*connection_->link, "a frame that was not asked for") : end)
        .IgnoreError();
  }
}

absl::Status PartnerConnection::failure() const { return failure_.ok() ? Late(name()) : failure_; }

bool PartnerConnection::Ready() {
  FinishDialling({});
  CheckIdleLink();
  return connection_ && (!owed_ || owing_.seconds() < 0.1);
}

void PartnerConnection::KeepOpen() {
  if (away_ ? dialled_.seconds() > kRedialSeconds : failed_.seconds() >= reopen_seconds_)
    StartDialling();
}

void PartnerConnection::Maintain() {
  FinishDialling({});
  CheckIdleLink();
  if (away_ && asked_.seconds() < kForgottenSeconds && dialled_.seconds() > kRedialSeconds)
    StartDialling();
}

}  // namespace cleave
