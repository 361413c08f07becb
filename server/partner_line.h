// A leader's standing link to one partner, for live scoring with one model. It dials in the
// background, and while the partner is known to be away, nobody waits for it.
// Used by one thread at a time.
#pragma once

#include <future>
#include <memory>
#include <optional>
#include <stop_token>

#include "core/base/stopwatch.h"
#include "core/protocol/lookups.h"
#include "server/dial.h"

namespace cleave {

class PartnerLine {
 public:
  // `party` must outlive this.
  PartnerLine(const Party& party, std::string job_id, Member partner);
  PartnerLine(const PartnerLine&) = delete;
  PartnerLine& operator=(const PartnerLine&) = delete;
  ~PartnerLine();

  // Gives up on any earlier question. `keys` must outlive the calls of Answer. With `insist`, it
  // waits even for a partner that has been away.
  void Ask(std::span<const std::string> keys, bool insist);

  // Nothing if it needs more time than `longest`.
  std::optional<absl::StatusOr<RowCuts>> Answer(std::chrono::milliseconds longest);

  // Between questions, a few times a second: notices a lost link or a changed card, and dials
  // again.
  void Tend();

  const std::string& name() const { return partner_.name; }

 private:
  struct Connection {
    Card card;
    GrpcLink* bare;
    std::unique_ptr<Link> link;
  };
  struct Dialled {
    absl::StatusOr<Connection> connection;
    // Whether the partner answered, if only to refuse.
    bool reached = false;
  };

  Dialled Dial() const;
  void StartDialling();
  // Returns whether the dialling has ended.
  bool FinishDialling(std::chrono::milliseconds longest);
  absl::Status Drop(const absl::Status& why);
  absl::StatusOr<RowCuts> Collect();

  const Party& party_;
  const std::string job_id_;
  const Member partner_;
  std::stop_source stop_;
  std::optional<Connection> connection_;
  std::future<Dialled> dialling_;
  // Why there is no connection, whether the partner is away and has not just refused, and since
  // when.
  absl::Status failure_;
  bool away_ = false;
  Stopwatch failed_;
  Stopwatch asked_;
  std::span<const std::string> keys_;
  bool sent_ = false;
  // The rows of the lookup that is on its way, which may be an earlier question's, and since when.
  std::optional<int64_t> owed_;
  Stopwatch owing_;
};

}  // namespace cleave
