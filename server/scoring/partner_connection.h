// A leader's standing link to one daemon of a partner, for live scoring with one model. It dials in
// the background, and while the partner is known to be away, nobody waits for it. Used by one
// thread at a time.
#pragma once

#include <future>
#include <memory>
#include <optional>
#include <stop_token>

#include "core/base/stopwatch.h"
#include "core/serving/lookups.h"
#include "server/scoring/private_table_fetcher.h"
#include "server/transport/dial.h"
#include "server/transport/trust_watch.h"

namespace cleave {

// The answer to a question without keys, while a private table is being replaced. The old one still
// scores.
absl::Status StillFetching();

class PartnerConnection {
 public:
  // `party`, `part` and `fetcher` must outlive this. `daemon` is as in Card. `fetcher` is null
  // unless lookups are private.
  PartnerConnection(const PartyFolder& party, const Part& part, size_t partner, size_t daemon,
                    PrivateTableFetcher* fetcher)
      : party_(party), part_(part), partner_(partner), daemon_(daemon), fetcher_(fetcher) {}
  PartnerConnection(const PartnerConnection&) = delete;
  PartnerConnection& operator=(const PartnerConnection&) = delete;
  ~PartnerConnection();

  // Gives up on any earlier question. `lookup` must outlive the calls of Answer. With `insist`, it
  // waits even for a partner that has been away.
  void Ask(const v1::Lookup& lookup, bool insist);
  // Whether it is known by now if there is a link to ask on. Nothing is sent before Answer.
  bool Settle(std::chrono::milliseconds longest) { return away_ || FinishDialling(longest); }
  // With masks: the key of that link. Null if there is none.
  const v1::MaskKey* mask_key() const {
    return connection_ ? &connection_->lookups.mask_key() : nullptr;
  }

  // Nothing if it needs more time than `longest`.
  std::optional<absl::StatusOr<RowCuts>> Answer(std::chrono::milliseconds longest);

  // Whether the answer to the current question is so late that later ones should not wait for it.
  bool overdue() const;

  bool linked() const { return connection_.has_value(); }
  // Why it is not.
  absl::Status failure() const;
  // Whether a question could be sent at once, as far as is known by now.
  bool Ready();

  // Between questions, a few times a second: notices a lost link, and dials again.
  void Maintain();
  // Dials even if there are no questions. After refusals, it waits longer each time.
  void KeepOpen();
  // Asks about no id, so that an idle leader hears of a new private table.
  void PollKey();

  const std::string& name() const { return part_.top.value().Partner(partner_).name; }

 private:
  struct Connection {
    GrpcLink* bare;
    std::unique_ptr<Link> link;
    Lookups lookups;
    // Fails the link once the pinned card changes. It is destroyed first.
    std::unique_ptr<TrustWatch> watch;
  };
  struct Dialled {
    absl::StatusOr<Connection> connection;
    // Whether the partner answered, if only to refuse.
    bool reached = false;
  };

  std::optional<absl::StatusOr<RowCuts>> TryAnswer(std::chrono::milliseconds longest);
  // Sends the lookup, or nothing yet if it needs more time than `longest` for a private table.
  std::optional<absl::Status> Send(std::chrono::milliseconds longest);
  Dialled Dial() const;
  void StartDialling();
  // Returns whether the dialling has ended.
  bool FinishDialling(std::chrono::milliseconds longest);
  absl::Status Drop(const absl::Status& why);
  // Takes an answer that nobody waits for any more, or drops a link that has failed.
  void CheckIdleLink();
  // Whether the owed answer is here, so that Collect will not wait.
  bool Arrived(std::chrono::milliseconds longest);
  absl::StatusOr<RowCuts> Collect();
  void StopOpening();

  const PartyFolder& party_;
  const Part& part_;
  const size_t partner_;
  const size_t daemon_;
  PrivateTableFetcher* const fetcher_;
  std::stop_source stop_;
  std::optional<Connection> connection_;
  std::future<Dialled> dialling_;
  // Under Paillier an answer takes an exchange, which has the link to itself while this is valid.
  std::future<absl::StatusOr<RowCuts>> opening_;
  // Why there is no connection, whether the partner is away and has not just refused, and since
  // when.
  absl::Status failure_;
  bool away_ = false;
  Stopwatch failed_;
  // How long KeepOpen waits after a refusal.
  double reopen_seconds_ = 0;
  Stopwatch asked_;
  // Since the latest dial began.
  Stopwatch dialled_;
  const v1::Lookup* lookup_ = nullptr;
  bool insist_ = false;
  bool sent_ = false;
  // How often the current question has been sent again.
  int repeats_ = 0;
  // The rows of the lookup that is on its way, which may be an earlier question's, and since when.
  std::optional<int64_t> owed_;
  Stopwatch owing_;
  // The private table that it is for.
  PrivateTableFetcher::Table owed_table_;
};

}  // namespace cleave
