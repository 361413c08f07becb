#include "server/scoring/partner_pool.h"

#include <algorithm>
#include <cmath>
#include <thread>
#include <utility>

#include "core/base/status.h"

namespace cleave {
namespace {

// When one daemon has just come back and the next one goes, its link needs a moment to open.
constexpr double kReturnSeconds = 1;
// For the key of a private table to reach all of the partner's daemons.
constexpr double kKeySharingSeconds = 2;
// Each miss in a row makes that wait four times as long.
constexpr int kMostKeyMisses = 5;

bool IsOverLimit(v1::Outcome outcome) {
  return outcome == v1::OUTCOME_OVER_RATE || outcome == v1::OUTCOME_OVER_PEOPLE ||
         outcome == v1::OUTCOME_OVER_LOOKUPS;
}

}  // namespace

PartnerPool::PartnerPool(const PartyFolder& party, const Part& part, size_t partner,
                         bool private_lookups)
    : party_(party), part_(part), partner_(partner) {
  if (private_lookups) fetcher_.emplace(party, part, partner);
  FollowCard();
}

void PartnerPool::FollowCard() {
  card_read_ = {};
  const absl::StatusOr<Card> card = party_.peers().Get(part_.top.value().Partner(partner_).name);
  const size_t count = card.ok() ? DaemonsOf(*card) : 1;
  while (daemons_.size() > count) daemons_.pop_back();
  while (daemons_.size() < count)
    daemons_.emplace_back(party_, part_, partner_, daemons_.size(),
                          fetcher_ ? &*fetcher_ : nullptr);
  if (preferred_ >= count) preferred_ = 0;
}

void PartnerPool::Maintain() {
  if (card_read_.seconds() > 0.5) FollowCard();
  for (PartnerConnection& daemon : daemons_) {
    daemon.Maintain();
    if (daemons_.size() > 1) daemon.KeepOpen();
  }
  daemons_[preferred_].PollKey();
}

void PartnerPool::Ask(const v1::Lookup& lookup, bool insist) {
  lookup_ = &lookup;
  insist_ = insist;
  overdue_ = false;
  tries_.assign(daemons_.size(), {});
  AskAnother(/*only_ready=*/false);
}

bool PartnerPool::AskAnother(bool only_ready) {
  std::vector<size_t> untried;
  for (size_t step = 0; step < tries_.size(); ++step) {
    const size_t i = (preferred_ + step) % tries_.size();
    if (!tries_[i].pending && tries_[i].failure.ok()) untried.push_back(i);
  }
  if (untried.empty()) return false;
  auto chosen = untried.begin();
  if (only_ready || untried.size() > 1) {
    chosen = std::ranges::find_if(untried, [&](size_t i) { return daemons_[i].Ready(); });
    if (chosen == untried.end() && only_ready) return false;
  }
  latest_ = chosen == untried.end() ? untried[0] : *chosen;
  tries_[latest_].pending = true;
  daemons_[latest_].Ask(*lookup_, insist_);
  return true;
}

void PartnerPool::PassOnIfStalled() {
  const size_t asked = latest_;
  const bool linked = daemons_[asked].linked();
  if (tries_.size() == 1 || (linked && !daemons_[asked].overdue())) return;
  for (PartnerConnection& daemon : daemons_) daemon.KeepOpen();
  // Without a link nothing has been sent, and so nobody is counted twice.
  if (AskAnother(/*only_ready=*/true) && !linked) tries_[asked].pending = false;
}

bool PartnerPool::AnotherIsReady() {
  for (size_t i = 0; i < daemons_.size(); ++i) {
    if (i == latest_) continue;
    // Maintain does not run while a question waits.
    daemons_[i].KeepOpen();
    if (daemons_[i].Ready()) return true;
  }
  return false;
}

bool PartnerPool::Settle(std::chrono::milliseconds longest) {
  if (tries_[latest_].pending) {
    PartnerConnection& asked = daemons_[latest_];
    if (!asked.Settle(longest)) {
      PassOnIfStalled();
      return false;
    }
    if (asked.Ready() || (asked.linked() && !asked.overdue())) return true;
    tries_[latest_] = {.failure = asked.failure()};
  }
  return !AskAnother(/*only_ready=*/false) && !AwaitsReturn(longest);
}

std::optional<absl::StatusOr<RowCuts>> PartnerPool::Answer(std::chrono::milliseconds longest) {
  overdue_ = false;
  for (size_t i = 0; i < tries_.size(); ++i) {
    if (!tries_[i].pending) continue;
    std::optional<absl::StatusOr<RowCuts>> answer =
        daemons_[i].Answer(i == latest_ ? longest : std::chrono::milliseconds(0));
    if (!answer) continue;
    if (answer->ok()) NoteAnswer(i, **answer);
    if (answer->ok() || answer->status() == StillFetching()) return answer;
    tries_[i] = {.failure = answer->status()};
  }
  const bool may_move = !part_.encryption.traits().sums_partners;
  if (const auto pending = std::ranges::find_if(tries_, &Try::pending); pending != tries_.end()) {
    if (!tries_[latest_].pending) latest_ = pending - tries_.begin();
    if (may_move) PassOnIfStalled();
    overdue_ = daemons_[latest_].overdue();
    // The question cannot move, but a retry of it can.
    if (!may_move && overdue_ && AnotherIsReady()) return Late(name());
    return std::nullopt;
  }
  if (may_move && (AskAnother(/*only_ready=*/false) || AwaitsReturn(longest))) return std::nullopt;
  return Failure();
}

bool PartnerPool::AwaitsReturn(std::chrono::milliseconds longest) {
  if (!failing_) failing_.emplace();
  if (tries_.size() == 1 || !IsBreak(Failure()) || failing_->seconds() > kReturnSeconds)
    return false;
  std::this_thread::sleep_for(longest);
  for (size_t i = 0; i < tries_.size(); ++i) {
    daemons_[i].KeepOpen();
    if (daemons_[i].Ready()) tries_[i] = {};
  }
  AskAnother(/*only_ready=*/true);
  return true;
}

absl::Status PartnerPool::Failure() const {
  absl::Status first;
  for (const Try& own : tries_) {
    if (!own.failure.ok() && !IsBreak(own.failure)) return own.failure;
    first.Update(own.failure);
  }
  return first;
}

void PartnerPool::NoteAnswer(size_t daemon, const RowCuts& cuts) {
  failing_.reset();
  preferred_ = daemon;
  if (daemons_.size() == 1) return;
  takes_turns_ |= std::ranges::any_of(cuts.outcomes, IsOverLimit);
  if (fetcher_) {
    // A daemon that needed a table of its own may be cut off from the others' keys.
    if (fetcher_->source() != daemon) {
      key_misses_ = 0;
    } else if (std::exchange(table_source_, daemon) != daemon) {
      key_misses_ = std::min(key_misses_ + 1, kMostKeyMisses);
    }
  }
  // Keys pass between the daemons through their primary.
  const bool keys_shared =
      !fetcher_ || (daemons_[0].linked() &&
                    fetcher_->age_seconds() > kKeySharingSeconds * std::pow(4, key_misses_));
  if (takes_turns_ && keys_shared) preferred_ = (daemon + 1) % daemons_.size();
}

}  // namespace cleave
