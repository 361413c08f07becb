#include "core/serving/private_lookups.h"

#include <algorithm>
#include <array>
#include <utility>

#include "core/base/status.h"
#include "core/job/plan.h"
#include "core/link/frames.h"
#include "core/session/handshake.h"

namespace cleave {
namespace {

OprfQuery FreshQuery(std::vector<std::string> keys) {
  std::vector<Scalar> blinds(keys.size());
  std::ranges::generate(blinds, FreshScalar);
  return {std::move(keys), std::move(blinds)};
}

}  // namespace

absl::Status CheckPrivateLookups(const Part& part) {
  if (part.encryption.traits().encrypts) {
    return Shareable(
        Invalid("--private: this model has encryption: ", part.encryption.traits().name,
                ", which needs fresh values for each request. Use a model without it."));
  }
  const bool events = part.top ? std::ranges::any_of(part.top->Partners(), &Member::events)
                               : !part.bottom.value().events.empty();
  if (!events) return absl::OkStatus();
  return Shareable(Invalid("--private: a partner of this model has a table of events, whose ",
                           "activations depend on each request's time. Use a model without one."));
}

absl::StatusOr<PrivateTable> FetchPrivateTable(Link& link, const Part& part, size_t partner) {
  const Top& top = part.top.value();
  v1::Invitation invitation;
  invitation.set_job_id(part.job_id);
  invitation.mutable_private_table()->set_dataset(top.Partner(partner).dataset);
  ABSL_RETURN_IF_ERROR(Invite(top.members[top.leader].name, std::array{&link}, {&invitation, 1},
                              {&kPrivateLookups, 1}));
  return PrivateTable::Receive(link, top.Partner(partner).cut_width);
}

PrivateQuery::PrivateQuery(std::shared_ptr<const PrivateTable> table, std::vector<std::string> keys)
    : table_(std::move(table)), query_(FreshQuery(std::move(keys))) {}

absl::Status PrivateQuery::Send(Link& partner, bool latest) const {
  Frame frame;
  v1::PrivateLookup& lookup = *frame.mutable_private_lookup();
  lookup.set_key_id(table_->key_id());
  lookup.set_points(query_.points());
  lookup.set_latest(latest);
  return partner.Send(frame);
}

absl::StatusOr<RowCuts> PrivateQuery::AwaitAnswer(Link& partner) const {
  ABSL_ASSIGN_OR_RETURN(const Frame frame, Await(partner, Frame::kPrivateAnswer));
  const v1::PrivateAnswer& answer = frame.private_answer();
  if (answer.key_state() < v1::KEY_STATE_CURRENT || answer.key_state() > v1::KeyState_MAX)
    return Violation(partner, "an unknown state of its key");
  const absl::StatusOr<std::vector<OprfOutput>> outputs = query_.Finalize(answer.points());
  if (!outputs.ok()) return Violation(partner, outputs.status().message());
  ABSL_ASSIGN_OR_RETURN(
      RowCuts cuts,
      table_->Open(partner, static_cast<int64_t>(query_.points().size() / kPointBytes), *outputs,
                   answer.refusal() == v1::OUTCOME_OVER_RATE ? v1::OUTCOME_OVER_RATE
                                                             : v1::OUTCOME_OVER_LOOKUPS));
  cuts.key_state = answer.key_state();
  return cuts;
}

absl::Status PartnerPrivateLookups(
    Link& leader, const Part& part,
    const std::function<absl::StatusOr<LookupPermit>(const v1::PrivateLookup&, int64_t)>& permit) {
  ABSL_RETURN_IF_ERROR(SendNumber(leader, Frame::kCutWidth, part.bottom.value().width()));
  while (true) {
    ABSL_ASSIGN_OR_RETURN(const Frame frame, leader.Receive());
    if (frame.has_finished()) return absl::OkStatus();
    const std::string_view points = frame.private_lookup().points();
    if (!frame.has_private_lookup() || points.size() % kPointBytes != 0 ||
        points.size() > kScoringBatchRows * kPointBytes) {
      return Violation(leader, "other than a private lookup of a batch of ids");
    }
    ABSL_ASSIGN_OR_RETURN(
        const LookupPermit allowed,
        permit(frame.private_lookup(), static_cast<int64_t>(points.size() / kPointBytes)));
    absl::StatusOr<std::string> keyed =
        PointsTimes(allowed.key, points.substr(0, allowed.points * kPointBytes));
    if (!keyed.ok()) return Violation(leader, keyed.status().message());
    Frame reply;
    v1::PrivateAnswer& answer = *reply.mutable_private_answer();
    answer.set_key_state(allowed.key_state);
    answer.set_points(*std::move(keyed));
    answer.set_refusal(allowed.refusal);
    ABSL_RETURN_IF_ERROR(leader.Send(reply));
  }
}

}  // namespace cleave
