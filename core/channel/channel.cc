#include "core/channel/channel.h"

#include "core/channel/masked_channel.h"
#include "core/channel/paillier_channel.h"

namespace cleave {
namespace {

class PlainChannel final : public Channel {
 public:
  absl::StatusOr<std::unique_ptr<CutReceiver>> OpenReceiver(Links partners, const Part& /*part*/,
                                                            int64_t /*most_rows*/) const override {
    return std::make_unique<CutReceiver>(partners);
  }

  absl::StatusOr<std::unique_ptr<CutSender>> OpenSender(
      Link& leader, const Part& /*part*/, int64_t /*most_rows*/,
      const PeerSigner& /*signer*/) const override {
    return std::make_unique<CutSender>(leader);
  }

  absl::StatusOr<std::unique_ptr<LookupReceiver>> OpenLookupReceiver(
      Link& link, const Part& /*part*/, size_t /*partner*/) const override {
    return std::make_unique<LookupReceiver>(link);
  }

  absl::StatusOr<std::unique_ptr<LookupSender>> OpenLookupSender(
      Link& leader, const Part& /*part*/, const PeerSigner& /*signer*/) const override {
    return std::make_unique<LookupSender>(leader);
  }
};

}  // namespace

const Channel& ChannelFor(const Encryption& encryption) {
  static const PlainChannel kPlain;
  switch (encryption.cipher) {
    case Cipher::kPaillier:
      return PaillierChannel();
    case Cipher::kMasks:
      return MaskedChannel();
    case Cipher::kNone:
      break;
  }
  return kPlain;
}

}  // namespace cleave
