// `encryption: masks`. A cut is a vector of integers modulo 2^64. Each two partners share a stream,
// which one adds and the other subtracts, so the leader can read the sum of all cuts and no less.
// The streams come from key pairs that exist for one conversation, so none outlives a break.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "core/channel/cut_channel.h"
#include "core/crypto/masks.h"
#include "core/session/peer_signer.h"

namespace cleave {

// A partner's side.
class Masker {
 public:
  // Sends the leader this party's signed public key. The link must outlive the result.
  static absl::StatusOr<Masker> Begin(Link& leader, const Part& part, const PeerSigner& signer);

  // Takes all partners' keys, which are untrusted. Cheap if they are the same as before.
  absl::Status Agree(const v1::Roster& roster);

  // The caller gives no `nonce` twice. Fails as CheckEncryptable does.
  absl::StatusOr<std::string> Masked(const at::Tensor& cut, std::string_view nonce) const;

 private:
  Masker(Link& leader, const Part& part, PeerSigner signer)
      : leader_(&leader),
        job_id_(part.job_id),
        partners_(part.encryption.partners),
        signer_(std::move(signer)) {}

  Digest Statement(const v1::MaskKey& key) const;

  struct Stream {
    Key key;
    bool adds;
  };

  Link* leader_;
  std::string job_id_;
  std::vector<std::string> partners_;
  PeerSigner signer_;
  MaskKeyPair pair_;
  std::string roster_;
  std::vector<Stream> streams_;
};

absl::StatusOr<v1::MaskKey> AwaitMaskKey(Link& partner);

// [rows, width], from what every partner's Masked gave. It has NaN where the masks do not cancel.
at::Tensor SumOfMasked(std::span<const std::string_view> cuts, int64_t rows, int64_t width);

// The sum merges in the first partner's place, and zeros in the others'. No partner is absent.
absl::StatusOr<std::unique_ptr<CutReceiver>> OpenMaskedReceiver(Links partners);
absl::StatusOr<std::unique_ptr<CutSender>> OpenMaskedSender(Link& leader, const Part& part,
                                                            const PeerSigner& signer);

}  // namespace cleave
