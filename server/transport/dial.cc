#include "server/transport/dial.h"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <future>
#include <memory>
#include <utility>
#include <vector>

#include "grpcpp/create_channel.h"

#include "cleave/v1/peer.grpc.pb.h"
#include "core/base/status.h"
#include "core/base/unicode.h"
#include "server/runtime/metrics.h"
#include "server/transport/tls.h"
#include "server/transport/trust_watch.h"

namespace cleave {
namespace {

// Long enough for a partner's daemon that is just starting.
constexpr std::chrono::seconds kDialTime(5);

class CallerStream final
    : public GrpcChunkStream<
          grpc::ClientContext,
          grpc::ClientAsyncReaderWriter<v1::ExchangeRequest, v1::ExchangeResponse>,
          v1::ExchangeRequest, v1::ExchangeResponse> {
 public:
  CallerStream(const std::shared_ptr<grpc::Channel>& channel, const char* standby) {
    if (standby != nullptr) context.AddMetadata(kStandbyHeader, standby);
    stream = v1::PeerService::NewStub(channel)->AsyncExchange(&context, &queue, this);
    queue.AwaitOne();
  }

  ~CallerStream() override {
    grpc::Status ignored;
    stream->Finish(&ignored, this);
    queue.AwaitOne();
  }
};

// What came of checking the certificate that the other side showed.
enum class Shown : uint8_t { kNothing, kPinned, kOther, kOutOfDate };

Shown Judge(std::string_view certificate, const Card& card) {
  if (!card.Pins(certificate)) return Shown::kOther;
  return CheckValidNow(certificate).ok() ? Shown::kPinned : Shown::kOutOfDate;
}

struct Attempt {
  const Card& card;
  std::shared_ptr<std::atomic<Shown>> shown;
  // The pinned one that was shown.
  std::shared_ptr<Guarded<std::string>> certificate;
  std::shared_ptr<grpc::Channel> channel;
};

absl::StatusOr<Attempt> StartDialling(const PartyFolder& party, const Card& card) {
  const auto shown = std::make_shared<std::atomic<Shown>>(Shown::kNothing);
  const auto pinned = std::make_shared<Guarded<std::string>>();
  const auto check = [card, shown, pinned](std::string_view certificate) {
    const Shown verdict = Judge(certificate, card);
    if (verdict == Shown::kPinned) pinned->With([&](std::string& kept) { kept = certificate; });
    *shown = verdict;
    return verdict == Shown::kPinned ? absl::OkStatus() : absl::UnauthenticatedError("");
  };
  ABSL_ASSIGN_OR_RETURN(const auto credentials, PinnedChannelCredentials(party.identity(), check));
  grpc::ChannelArguments arguments;
  arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, card.proxy.empty() ? 0 : 1);
  if (!card.proxy.empty()) arguments.SetString(GRPC_ARG_HTTP_PROXY, "http://" + card.proxy);
  arguments.SetInt(GRPC_ARG_ENABLE_RETRIES, 0);
  arguments.SetInt(GRPC_ARG_USE_LOCAL_SUBCHANNEL_POOL, 1);
  // A proxy is shared, and logs each try.
  arguments.SetInt(GRPC_ARG_INITIAL_RECONNECT_BACKOFF_MS, card.proxy.empty() ? 100 : 1500);
  arguments.SetInt(GRPC_ARG_MAX_RECONNECT_BACKOFF_MS, card.proxy.empty() ? 200 : 5000);
  // A write that the socket does not take outlives a cancellation, and would hold up its job.
  // These two set TCP_USER_TIMEOUT, which a server has already. Heartbeats make the pings needless.
  constexpr LinkTiming kTiming;
  arguments.SetInt(GRPC_ARG_KEEPALIVE_TIME_MS, 3'600'000);
  arguments.SetInt(GRPC_ARG_KEEPALIVE_TIMEOUT_MS,
                   static_cast<int>((kTiming.silence + kTiming.heartbeat).count()));
  // With the scheme written here, a card's address cannot choose another, such as unix:.
  Attempt attempt = {card, shown, pinned,
                     grpc::CreateCustomChannel("dns:///" + card.Dialled(), credentials, arguments)};
  attempt.channel->GetState(/*try_to_connect=*/true);
  return attempt;
}

// gRPC gives the reason for a failed connection only to a call.
std::string ConnectionFailure(const std::shared_ptr<grpc::Channel>& channel) {
  if (channel->GetState(false) != GRPC_CHANNEL_TRANSIENT_FAILURE) return "no answer";
  grpc::ClientContext context;
  context.set_deadline(std::chrono::system_clock::now() + std::chrono::milliseconds(500));
  const std::string reason =
      v1::PeerService::NewStub(channel)->Exchange(&context)->Finish().error_message();
  if (reason.find("resolving") != std::string::npos) return "its host name does not resolve";
  // All that its `poll` strategy says of a connection that could not be made.
  if (reason.ends_with("FD shutdown")) return "Connection refused, or no route to it";
  const size_t last = reason.rfind(": ");
  return Printable(last == std::string::npos ? reason : reason.substr(last + 2));
}

absl::Status WhyNotConnected(const PartyFolder& party, const Attempt& attempt) {
  const std::string who =
      absl::StrCat(attempt.card.name, " at ", attempt.card.Dialled(),
                   attempt.card.proxy.empty() ? "" : " through " + attempt.card.proxy);
  constexpr absl::StatusCode kUntrusted = absl::StatusCode::kUnauthenticated;
  switch (attempt.shown->load()) {
    case Shown::kOther:
      return Error(kUntrusted, who, " is not trusted: it showed another certificate than the ",
                   "pinned one. If its owner has made a new one, get its card and run: ",
                   "cleave -C DIR trust --replace CARD");
    case Shown::kOutOfDate:
      return Error(kUntrusted, who, " is not trusted: its certificate is out of date. Check both ",
                   "clocks, or ask its owner for a new card.");
    case Shown::kPinned:
      // A server that refuses our certificate just hangs up, so the hint has to come from here.
      return Error(absl::StatusCode::kPermissionDenied, who,
                   " hung up, so it does not trust this party's certificate. ", "Send its owner ",
                   party.name(),
                   "'s card.yaml, and have them run: ", "cleave -C DIR trust card.yaml");
    case Shown::kNothing:
      break;
  }
  return Error(absl::StatusCode::kUnavailable, who, " is unreachable (",
               ConnectionFailure(attempt.channel),
               "). Check that its cleaved is running, and that the address is open from here. "
               "`cleave doctor` says more.");
}

absl::Status AwaitConnection(const PartyFolder& party, const Attempt& attempt,
                             std::chrono::steady_clock::time_point deadline,
                             const std::stop_token& stop) {
  // A channel stays in TRANSIENT_FAILURE while it retries, so one hang-up may still be a handshake
  // under way. Only a certificate that we refuse ourselves ends the wait early.
  while (!attempt.channel->WaitForConnected(std::chrono::system_clock::now() +
                                            std::chrono::milliseconds(100))) {
    if (stop.stop_requested()) return Stopped();
    if (*attempt.shown > Shown::kPinned || std::chrono::steady_clock::now() >= deadline) {
      return Blame(attempt.card.name,
                   WithCause(Cause::kUnreachable, WhyNotConnected(party, attempt)));
    }
  }
  return absl::OkStatus();
}

// A peer that has been reached. No call is made on a channel until every partner has been.
struct Connected {
  // `standby` is the value of kStandbyHeader, if any.
  PinnedLink Open(const std::string& peer, const char* standby = nullptr) && {
    if (channel)
      pinned.link =
          std::make_unique<GrpcLink>(peer, std::make_unique<CallerStream>(channel, standby));
    return std::move(pinned);
  }

  // Null for a link that was on standby.
  std::shared_ptr<grpc::Channel> channel;
  PinnedLink pinned;
};

// Dials the card's address, or takes a link on standby if it has none.
absl::StatusOr<Connected> Connect(const PartyFolder& party, const Card& card,
                                  const std::stop_token& stop) {
  const auto deadline = std::chrono::steady_clock::now() + kDialTime;
  if (!card.address.empty()) {
    ABSL_ASSIGN_OR_RETURN(const Attempt attempt, StartDialling(party, card));
    ABSL_RETURN_IF_ERROR(AwaitConnection(party, attempt, deadline, stop));
    return Connected{attempt.channel, {nullptr, attempt.certificate->Copy()}};
  }
  const auto pinned = [&](const std::string& shown) {
    return Judge(shown, card) == Shown::kPinned;
  };
  if (std::optional<PinnedLink> standby =
          TakeStandbyLink({card.name, card.daemon > 0}, pinned, deadline, stop))
    return Connected{nullptr, *std::move(standby)};
  if (stop.stop_requested()) return Stopped();
  return Blame(
      card.name,
      WithCause(Cause::kUnreachable,
                Error(absl::StatusCode::kUnavailable, card.name,
                      " opens no port, and has not connected to this party. It does so once it "
                      "trusts ",
                      party.name(),
                      "'s card and has granted it a dataset. Have it "
                      "run `cleave doctor`.")));
}

}  // namespace

absl::StatusOr<Card> PartnerCard(const PartyFolder& party, const std::string& name, size_t daemon) {
  ABSL_ASSIGN_OR_RETURN(const Card card, party.peers().Get(name));
  if (daemon >= DaemonsOf(card))
    return Error(Cause::kUnreachable, name, "'s card no longer lists this replica.");
  if (!card.address.empty() || !party.config().listen.empty()) return card.OfDaemon(daemon);
  return Invalid(
      name, "'s card has no address, and this party opens no port either. One of the two needs ",
      "`listen` in its party.yaml and `address` in its card. Then trust that card again.");
}

size_t DaemonsOf(const Card& partner) {
  if (!partner.address.empty()) return 1 + partner.replicas.size();
  return HasStoodBy({partner.name, /*replica=*/true}) ? 2 : 1;
}

absl::StatusOr<PinnedLink> DialPartner(const PartyFolder& party, const Card& partner,
                                       const std::stop_token& stop) {
  ABSL_ASSIGN_OR_RETURN(Connected connected, Connect(party, partner, stop));
  return std::move(connected).Open(partner.name);
}

absl::StatusOr<PinnedLink> DialLeader(const PartyFolder& party, const Card& leader,
                                      const std::stop_token& stop) {
  ABSL_ASSIGN_OR_RETURN(Connected connected, Connect(party, leader, stop));
  PinnedLink opened =
      std::move(connected).Open(leader.name, party.replication().replica() ? kStandbyReplica : "1");
  const std::stop_callback on_stop(stop, [link = opened.link.get()] { link->Cancel(); });
  ABSL_ASSIGN_OR_RETURN(const Frame answer, opened.link->Receive());
  if (answer.has_admission()) return opened;
  return Error(Cause::kIncompatible, leader.name,
               " cannot lead a partner that opens no port. Upgrade Cleave at ", leader.name, ".");
}

absl::Status WithPartners(const PartyFolder& party, std::span<const Card> partners,
                          const std::stop_token& stop,
                          const std::function<absl::Status(Links)>& protocol, const Closed& closed,
                          const Interruption::Listener& interrupted) {
  // A handshake only makes progress while a thread waits for it.
  std::vector<std::future<absl::StatusOr<Connected>>> connecting(partners.size());
  std::ranges::transform(partners, connecting.begin(), [&](const Card& card) {
    return std::async(std::launch::async, Connect, std::cref(party), std::cref(card), stop);
  });
  std::vector<Connected> connections(partners.size());
  for (size_t i = 0; i < partners.size(); ++i) {
    ABSL_ASSIGN_OR_RETURN(connections[i], connecting[i].get());
  }

  Interruption interruption;
  std::vector<std::unique_ptr<Link>> owned;
  std::vector<GrpcLink*> bare;
  std::vector<Link*> links;
  std::vector<TrustCheck> checks;
  for (size_t i = 0; i < partners.size(); ++i) {
    PinnedLink opened = std::move(connections[i]).Open(partners[i].name);
    opened.link->ReportSilenceTo(interruption);
    checks.push_back(DialledPeerCheck(party, partners[i], opened.certificate));
    bare.push_back(opened.link.get());
    links.push_back(owned.emplace_back(Metered(std::move(opened.link))).get());
  }
  const auto on_interruption = interruption.Listen([&](const absl::Status& why) {
    if (interrupted) interrupted(why);
    for (GrpcLink* link : bare) link->Fail(why);
  });
  TrustWatch watch([&](const absl::Status& why) { interruption.Report(why); });
  for (TrustCheck& check : checks) watch.Add(std::move(check));
  const std::stop_callback on_stop(stop, [&] {
    for (Link* link : links) link->Cancel();
  });
  absl::Status outcome = Guard([&] { return protocol(links); });
  for (Link* link : links) {
    if (CloseLink(*link, outcome) && closed) closed(link->peer());
  }
  return outcome;
}

}  // namespace cleave
