// A leader's links to all of one partner's daemons, for live scoring with one model. A question
// goes to the daemon that answered last, and on to another if that one fails or is overdue. Links
// to the others are kept open for that. The calls are PartnerConnection's. Used by one thread at a
// time.
#pragma once

#include <deque>
#include <optional>
#include <vector>

#include "server/scoring/partner_connection.h"

namespace cleave {

class PartnerPool {
 public:
  // `party` and `part` must outlive this.
  PartnerPool(const PartyFolder& party, const Part& part, size_t partner, bool private_lookups);

  void Ask(const v1::Lookup& lookup, bool insist);

  // Masks are tied to a link, so with them a question stays with the daemon that this settles on.
  bool Settle(std::chrono::milliseconds longest);
  const v1::MaskKey* mask_key() const { return daemons_[latest_].mask_key(); }

  // A failure comes once every daemon has failed, and is a refusal if one of them has refused.
  std::optional<absl::StatusOr<RowCuts>> Answer(std::chrono::milliseconds longest);
  bool overdue() const { return overdue_; }

  // Also follows the partner's card.
  void Maintain();

  const std::string& name() const { return daemons_[0].name(); }

 private:
  // What has become of the current question at one daemon.
  struct Try {
    bool pending = false;
    absl::Status failure;
  };

  void FollowCard();
  // Asks a daemon that has not had the question: one that is ready or, unless `only_ready`, any.
  // Returns whether there was one.
  bool AskAnother(bool only_ready);
  // Moves the question to a daemon that is ready, if those that have it are not about to answer.
  void PassOnIfStalled();
  // Whether a daemon other than the one that was asked last could take a question at once.
  bool AnotherIsReady();
  // Whether to go on waiting, now that every daemon has failed.
  bool AwaitsReturn(std::chrono::milliseconds longest);
  absl::Status Failure() const;
  void NoteAnswer(size_t daemon, const RowCuts& cuts);

  const PartyFolder& party_;
  const Part& part_;
  const size_t partner_;
  // Only with private lookups. The partner's daemons share their keys, so one table serves for all.
  std::optional<PrivateTableFetcher> fetcher_;
  // The primary first.
  std::deque<PartnerConnection> daemons_;
  std::vector<Try> tries_;
  Stopwatch card_read_;
  // The daemon to ask first, and the one that was asked last.
  size_t preferred_ = 0;
  size_t latest_ = 0;
  // Whether the daemons take turns, as each has only its share of the grant's limits.
  bool takes_turns_ = false;
  // The daemon that the private table came from, and how often in a row that has changed.
  size_t table_source_ = 0;
  int key_misses_ = 0;
  bool overdue_ = false;
  // Since the first question that no daemon answered. Unset after an answer.
  std::optional<Stopwatch> failing_;
  const v1::Lookup* lookup_ = nullptr;
  bool insist_ = false;
};

}  // namespace cleave
