#include "server/admin/doctor.h"

#include <netdb.h>
#include <sys/socket.h>

#include <algorithm>
#include <chrono>
#include <future>
#include <memory>
#include <system_error>
#include <vector>

#include "absl/strings/str_format.h"
#include "absl/strings/strip.h"
#include "absl/time/clock.h"

#include "core/base/status.h"
#include "core/base/text.h"
#include "core/base/unicode.h"
#include "core/session/describe.h"
#include "core/session/handshake.h"
#include "server/transport/dial.h"

namespace cleave {
namespace {

using Addresses = std::unique_ptr<addrinfo, decltype(&freeaddrinfo)>;

absl::StatusOr<Addresses> Resolve(std::string_view address) {
  const size_t colon = address.rfind(':');
  const std::string host(absl::StripSuffix(absl::StripPrefix(address.substr(0, colon), "["), "]"));
  const addrinfo hints = {.ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  const int error =
      getaddrinfo(host.c_str(), std::string(address.substr(colon + 1)).c_str(), &hints, &found);
  if (error != 0) return Refused(host, " does not resolve here: ", gai_strerror(error), ".");
  return Addresses(found, freeaddrinfo);
}

// 0, or the errno of the last address that was tried.
int TryTcp(const addrinfo* address) {
  int error = 0;
  for (; address != nullptr; address = address->ai_next) {
    const Descriptor connection(socket(address->ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0));
    const timeval patience = {.tv_sec = 4};
    setsockopt(connection.number(), SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof(patience));
    if (connect(connection.number(), address->ai_addr, address->ai_addrlen) == 0) return 0;
    error = errno == EINPROGRESS ? ETIMEDOUT : errno;
  }
  return error;
}

absl::StatusOr<double> SecondsToEcho(Link& link, size_t bytes) {
  const auto start = std::chrono::steady_clock::now();
  ABSL_RETURN_IF_ERROR(Echo(link, bytes));
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

class Examination {
 public:
  Examination(const PartyFolder& party, const Card& peer, bool quick)
      : party_(party), peer_(peer), quick_(quick) {}

  v1::Diagnosis Run(const std::stop_token& stop) {
    diagnosis_.set_peer(peer_.name);
    if (peer_.address.empty() && !HasStoodBy({peer_.name})) {
      Add("name", v1::FINDING_WARNING,
          "its card has no address, and it has not connected to this party, so it can only lead. "
          "Have it run doctor.");
    } else if ((peer_.address.empty() || Reach()) && CheckKeys()) {
      Converse(stop);
    }
    CheckReplicas(stop);
    CheckExpiry(peer_.name, peer_.certificate);
    CheckExpiry(party_.name(), party_.identity().certificate);
    return diagnosis_;
  }

 private:
  void Add(const char* step, v1::Finding finding, std::string_view detail,
           const std::string& fixer = "") {
    v1::DoctorStep& added = *diagnosis_.add_steps();
    added.set_step(step);
    added.set_finding(finding);
    added.set_detail(Printable(detail));
    added.set_fixer(fixer);
  }

  std::string Both() const { return absl::StrCat(party_.name(), " and ", peer_.name); }

  bool Reach() {
    const bool direct = peer_.proxy.empty();
    const std::string target = direct ? peer_.address : "the proxy " + peer_.proxy;
    const absl::StatusOr<Addresses> addresses = Resolve(direct ? peer_.address : peer_.proxy);
    if (!addresses.ok()) {
      Add("name", v1::FINDING_FAILED,
          absl::StrCat(addresses.status().message(),
                       " Check this machine's DNS, and the address that `trust` pinned."),
          party_.name());
      return false;
    }
    Add("name", v1::FINDING_OK, target + " resolves");
    const int error = TryTcp(addresses->get());
    if (error == 0) {
      Add("tcp", v1::FINDING_OK, target + " accepts connections");
      return true;
    }
    const bool refused = error == ECONNREFUSED;
    std::string fixer = party_.name();
    if (direct) fixer = refused ? peer_.name : Both();
    Add("tcp", v1::FINDING_FAILED,
        absl::StrCat(target, ": ", std::generic_category().message(error),
                     refused ? ". Nothing listens there." : ". Check the firewalls on the way."),
        fixer);
    return false;
  }

  // A certificate that TLS refuses would look like a fault of the other side.
  bool CheckKeys() {
    const auto usable = [&](const std::string& owner, const std::string& certificate) {
      const absl::Status accepted = CheckTlsAccepts(certificate);
      if (!accepted.ok())
        Add("tls", v1::FINDING_FAILED,
            absl::StrCat(owner, "'s certificate: ", accepted.message(),
                         " Replace it with: cleave -C DIR certificate"),
            owner);
      return accepted.ok();
    };
    return usable(party_.name(), party_.identity().certificate) &&
           usable(peer_.name, peer_.certificate);
  }

  void CheckFeatures(const Link& link) {
    std::vector<std::string> shared;
    for (const ProtocolFeature& feature : kProtocolFeatures) {
      if (link.PeerHas(feature)) {
        shared.emplace_back(feature.name);
      } else {
        Add("features", v1::FINDING_WARNING,
            absl::StrCat("it lacks ", feature.name, ", so ", feature.without,
                         ". Upgrade Cleave there."),
            peer_.name);
      }
    }
    if (!shared.empty()) Add("features", v1::FINDING_OK, Listed(shared));
  }

  void Converse(const std::stop_token& stop) {
    bool connected = false;
    const absl::Status outcome = WithPartners(party_, {&peer_, 1}, stop, [&](Links links) {
      connected = true;
      Add("tls", v1::FINDING_OK, "TLS 1.3");
      Add("identity", v1::FINDING_OK, "each side has pinned the other's certificate");
      return Measure(*links[0]);
    });
    if (connected) return;
    if (peer_.address.empty()) {
      Add("tcp", v1::FINDING_FAILED, outcome.message(), peer_.name);
      return;
    }
    if (!absl::IsUnauthenticated(outcome) && !absl::IsPermissionDenied(outcome)) {
      Add("tls", v1::FINDING_FAILED,
          absl::StrCat("no TLS handshake. Something else has the port, or a proxy is in the way: ",
                       outcome.message()),
          peer_.proxy.empty() ? peer_.name : Both());
      return;
    }
    Add("tls", v1::FINDING_OK, "TLS 1.3");
    // Each side renews its own certificate, and pins the other's.
    const bool theirs = absl::IsPermissionDenied(outcome)
                            ? CheckValidNow(party_.identity().certificate).ok()
                            : !CheckValidNow(peer_.certificate).ok();
    Add("identity", v1::FINDING_FAILED, outcome.message(), theirs ? peer_.name : party_.name());
  }

  absl::Status Failed(const char* step, const absl::Status& status) {
    Add(step, v1::FINDING_FAILED, status.message(), Both());
    return status;
  }

  void CheckGrants(const v1::Offer& offer) {
    std::vector<std::string> names;
    for (const v1::GrantedDataset& dataset : offer.datasets()) {
      if (dataset.unreadable()) {
        Add("grants", v1::FINDING_FAILED,
            absl::StrCat("it cannot read its dataset ", dataset.name(), "."), peer_.name);
        return;
      }
      names.push_back(dataset.name());
    }
    if (!names.empty()) {
      Add("grants", v1::FINDING_OK, Listed(names));
      return;
    }
    // A peer that this party has granted to may only ever lead.
    const std::vector<Grant> own = party_.grants().List().value_or(std::vector<Grant>());
    Add("grants",
        std::ranges::count(own, peer_.name, &Grant::peer) > 0 ? v1::FINDING_WARNING
                                                              : v1::FINDING_FAILED,
        absl::StrCat("none. To be a partner, it runs: cleave -C DIR grant ", party_.name(),
                     " DATASET"),
        peer_.name);
  }

  absl::Status Measure(Link& link) {
    const absl::StatusOr<v1::Offer> offer = AskOffer(party_.name(), link);
    if (!offer.ok()) return Failed("version", offer.status());
    Add("version", v1::FINDING_OK, absl::StrCat("protocol ", kProtocolVersion));
    CheckFeatures(link);
    CheckGrants(*offer);
    if (quick_) return EndEchoes(link);
    const absl::StatusOr<double> large = SecondsToEcho(link, kLargestEcho);
    if (!large.ok()) return Failed("large message", large.status());
    Add("large message", v1::FINDING_OK, absl::StrCat(kLargestEcho >> 20, " MiB there and back"));

    std::vector<double> trips;
    while (trips.size() < 7) {
      const absl::StatusOr<double> trip = SecondsToEcho(link, 1);
      if (!trip.ok()) return Failed("round trip", trip.status());
      trips.push_back(*trip);
    }
    std::ranges::sort(trips);
    Add("round trip", v1::FINDING_OK,
        absl::StrFormat("%.2f ms, the median of %d", 1e3 * trips[3], trips.size()));
    Add("bandwidth", v1::FINDING_OK,
        absl::StrFormat("%.1f Mbit/s, by the large message", 2 * 8e-6 * kLargestEcho / *large));
    return EndEchoes(link);
  }

  absl::Status AskReplica(size_t daemon, const std::stop_token& stop) const {
    const Card replica = peer_.OfDaemon(daemon);
    return WithPartners(party_, {&replica, 1}, stop, [&](Links links) {
      const absl::Status asked = AskOffer(party_.name(), *links[0]).status();
      return asked.ok() ? EndEchoes(*links[0]) : asked;
    });
  }

  void CheckReplicas(const std::stop_token& stop) {
    std::vector<std::future<absl::Status>> answers(DaemonsOf(peer_) - 1);
    for (size_t i = 0; i < answers.size(); ++i)
      answers[i] = std::async(std::launch::async, &Examination::AskReplica, this, i + 1, stop);
    for (size_t i = 0; i < answers.size(); ++i) {
      const std::string who = peer_.address.empty() ? "one that has connected" : peer_.replicas[i];
      if (const absl::Status answer = answers[i].get(); answer.ok()) {
        Add("replica", v1::FINDING_OK, who + " answers");
      } else {
        Add("replica", v1::FINDING_FAILED, absl::StrCat(who, ": ", answer.message()), peer_.name);
      }
    }
  }

  void CheckExpiry(const std::string& owner, const std::string& certificate) {
    const absl::Time end = Expiry(certificate).value_or(absl::InfinitePast());
    const absl::Duration left = end - absl::Now();
    const std::string detail = absl::StrCat(owner, "'s certificate ends at ", TimeText(end));
    if (left > absl::Hours(30 * 24)) {
      Add("expiry", v1::FINDING_OK, detail);
    } else {
      Add("expiry", left > absl::ZeroDuration() ? v1::FINDING_WARNING : v1::FINDING_FAILED,
          detail + ". Replace it with: cleave -C DIR certificate", owner);
    }
  }

  const PartyFolder& party_;
  const Card& peer_;
  const bool quick_;
  v1::Diagnosis diagnosis_;
};

}  // namespace

v1::Diagnosis Diagnose(const PartyFolder& party, const Card& peer, bool quick,
                       const std::stop_token& stop) {
  return Examination(party, peer, quick).Run(stop);
}

}  // namespace cleave
