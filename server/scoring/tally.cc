#include "server/scoring/tally.h"

#include <utility>

#include "absl/time/clock.h"
#include "spdlog/spdlog.h"

#include "core/base/status.h"
#include "server/runtime/metrics.h"
#include "server/runtime/periodic.h"

namespace cleave {

Tally::Tally(PeerCall& call, std::string_view use)
    : call_(call),
      use_(use),
      hash_(PersonHasher::OfKeys(call.party.secret(), call.audit.entry().dataset)),
      thread_(Every(absl::Seconds(1), [this] {
        RecordUsage();
        if (call_.audit.entry().rows == rows_) return;
        UpdateEntry();
        call_.audit.Record().IgnoreError();
      })) {}

Tally::~Tally() {
  thread_ = {};
  UpdateEntry();
  RecordUsage();
  if (const int64_t lost = unrecorded_.Copy().rows; lost > 0)
    spdlog::error("{} rows for {} could not be added to the usage", lost, call_.leader.peer());
}

void Tally::Add(int64_t rows, int64_t bytes, std::span<const Asked> people) {
  rows_ += rows;
  bytes_ = bytes;
  unrecorded_.With([&](Unrecorded& own) {
    own.rows += rows;
    for (const Asked& person : people) own.people.push_back(hash_(person.id));
  });
  CountAnswered(call_.audit.entry().who, call_.audit.entry().dataset, rows);
}

void Tally::UpdateEntry() {
  AuditEntry& entry = call_.audit.entry();
  entry.rows = rows_;
  entry.bytes = bytes_;
  if (with_reasons_ && !entry.detail.ends_with(kWithReasons)) entry.detail += kWithReasons;
}

void Tally::RecordUsage() {
  Unrecorded due = unrecorded_.With([](Unrecorded& own) { return std::exchange(own, {}); });
  due.people = Distinct(std::move(due.people));
  const AuditEntry& entry = call_.audit.entry();
  const UsageKey key = {DayText(absl::Now()), entry.who, entry.dataset, entry.job, use_};
  if (Guard([&] { return call_.party.usage().Add(key, due.rows, due.people); }).ok()) return;
  unrecorded_.With([&](Unrecorded& own) {
    own.rows += due.rows;
    own.people.insert(own.people.end(), due.people.begin(), due.people.end());
  });
}

}  // namespace cleave
