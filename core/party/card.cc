#include "core/party/card.h"

#include "core/base/fields.h"
#include "core/base/status.h"
#include "core/party/certificate.h"
#include "core/party/config.h"

namespace cleave {

bool Card::Pins(std::string_view shown) const {
  const absl::StatusOr<std::string> fingerprint = Fingerprint(shown);
  return fingerprint.ok() &&
         (Fingerprint(certificate) == fingerprint ||
          (!next_certificate.empty() && Fingerprint(next_certificate) == fingerprint));
}

Card Card::OfDaemon(size_t number) const {
  Card card = *this;
  card.daemon = number;
  return card;
}

std::string Card::Dialled() const {
  if (daemon == 0) return address;
  return daemon <= replicas.size() ? replicas[daemon - 1] : "";
}

absl::StatusOr<Card> ReadCard(const Path& file) {
  ABSL_ASSIGN_OR_RETURN(const Json document, ReadDocument(file));
  Fields fields(document, "");
  if (!fields.Has("certificate")) {
    return Invalid(file.string(), ": this is not a card, as it has no certificate. Ask the peer ",
                   "for the card.yaml in its folder.");
  }
  Card card = {fields.Name("name", "party's name")};
  card.address = ReadAddresses(fields, "address", card.replicas);
  card.certificate = fields.Text("certificate");
  absl::Status usable = CheckValidNow(card.certificate);
  if (usable.ok()) usable = CheckTlsAccepts(card.certificate);
  if (!usable.ok()) fields.Fail("certificate", usable.message());
  ABSL_RETURN_IF_ERROR(At(file.string(), fields.Finish()));
  return card;
}

std::string FormatCard(const Card& card) {
  Json document = {{"name", card.name}};
  if (!card.address.empty()) document["address"] = AddressesJson(card.address, card.replicas);
  document["certificate"] = card.certificate;
  return ToYaml(document);
}

}  // namespace cleave
