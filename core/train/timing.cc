#include "core/train/timing.h"

#include <algorithm>
#include <numeric>

#include "absl/strings/str_cat.h"

namespace cleave {

std::string NetworkAdvice(double seconds, double network, int64_t steps,
                          const PipelineConfig& pipeline, int64_t steps_per_epoch, Cipher cipher) {
  constexpr double kLeastRoundTrip = 0.005;
  const double round_trips = static_cast<double>(steps) / static_cast<double>(pipeline.depth);
  if (seconds < 1 || network < seconds / 2 || network < kLeastRoundTrip * round_trips) return "";
  std::string change;
  if (TraitsOf(cipher).encrypts) {
    const bool deepens = !TraitsOf(cipher).shares_weights && pipeline.depth < steps_per_epoch;
    change = deepens ? "Raise train.pipeline, or make the cut layer narrower."
                     : "Raise train.batch_size, or make the cut layer narrower.";
  } else if (pipeline.depth == 1 && steps_per_epoch > 1) {
    change = "Set train.pipeline: auto";
    change += pipeline.wire.exact() ? ", and on a narrow link train.wire: int8." : ".";
  } else if (pipeline.wire.kind != WireKind::kInt4) {
    change = absl::StrCat("Set train.wire: ", pipeline.wire.exact() ? "int8 or " : "", "int4",
                          pipeline.depth < steps_per_epoch ? ", or raise train.pipeline." : ".");
  } else if (pipeline.depth < steps_per_epoch) {
    change = "Raise train.pipeline or train.batch_size, or make the cut layer narrower.";
  } else {
    change = "Make the cut layer narrower, or lower train.epochs.";
  }
  return "This job mostly waits on the network. " + change;
}

v1::Timing TimingOf(const std::string& self, const TrainingSession& own,
                    const TrainingProgress& progress) {
  v1::Timing timing;
  timing.set_seconds(progress.seconds);
  const auto add = [&](const std::string& party, double computed, int64_t sent, int64_t received) {
    v1::PartyTime& time = *timing.add_parties();
    time.set_party(party);
    time.set_bytes_sent(sent);
    time.set_bytes_received(received);
    time.set_compute_seconds(std::clamp(computed, 0.0, progress.seconds));
    time.set_waiting_seconds(progress.seconds - time.compute_seconds());
    return time.compute_seconds();
  };
  const auto total = [](const auto& bytes) { return std::reduce(bytes.begin(), bytes.end()); };
  const auto of_link = [](const auto& bytes, size_t i) { return i < bytes.size() ? bytes[i] : 0; };
  add(self, progress.seconds - progress.waited, total(progress.sent), total(progress.received));
  if (!own.part.top) return timing;
  const std::vector<Member> partners = own.part.top->Partners();
  double slowest = 0;
  for (size_t i = 0; i < std::min(partners.size(), progress.computed.size()); ++i) {
    slowest = std::max(slowest, add(partners[i].name, progress.computed[i],
                                    of_link(progress.received, i), of_link(progress.sent, i)));
  }
  timing.set_network_seconds(std::max(progress.waited - slowest, 0.0));
  timing.set_advice(NetworkAdvice(progress.seconds, timing.network_seconds(), own.part.step,
                                  own.pace, own.schedule.steps_per_epoch(),
                                  own.part.encryption.cipher));
  return timing;
}

}  // namespace cleave
