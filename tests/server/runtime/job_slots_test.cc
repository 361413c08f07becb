#include "server/runtime/job_slots.h"

#include <memory>

#include "tests/support/checks.h"

namespace cleave {
namespace {

std::unique_ptr<JobSlots::Ticket> TicketAt(JobSlots& slots, int64_t second) {
  google::protobuf::Timestamp created;
  created.set_seconds(second);
  return std::make_unique<JobSlots::Ticket>(slots, created);
}

TEST(JobSlots, GivesAFreedSlotToTheOldestJobThatWaits) {
  JobSlots slots(1);
  auto running = TicketAt(slots, 5);
  const auto newer = TicketAt(slots, 9);
  auto older = TicketAt(slots, 1);
  EXPECT_TRUE(running->Await({}));
  EXPECT_FALSE(older->Await({}));

  running.reset();
  EXPECT_TRUE(older->Await({}));
  EXPECT_FALSE(newer->Await({}));
  older.reset();
  EXPECT_TRUE(newer->Await({}));
}

TEST(JobSlots, FreesNothingWhenAWaitingJobLeaves) {
  JobSlots slots(1);
  const auto running = TicketAt(slots, 1);
  const auto last = TicketAt(slots, 3);
  TicketAt(slots, 2).reset();
  EXPECT_FALSE(last->Await({}));
}

TEST(JobSlots, StopsNoJobWhenItShrinks) {
  JobSlots slots(1);
  auto first = TicketAt(slots, 1);
  auto second = TicketAt(slots, 2);
  const auto third = TicketAt(slots, 3);
  slots.Resize(2);
  EXPECT_TRUE(second->Await({}));

  slots.Resize(1);
  first.reset();
  EXPECT_TRUE(second->Await({}));
  EXPECT_FALSE(third->Await({}));
  second.reset();
  EXPECT_TRUE(third->Await({}));
}

}  // namespace
}  // namespace cleave
