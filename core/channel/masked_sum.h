// The masked sum of `encryption: masks`. Activations are encoded as integers modulo 2^64. Each pair
// of partners shares a random stream, which one adds and the other subtracts, so the leader can
// read only the sum over all partners. The streams come from key pairs that last for one
// conversation, so no stream is reused after an interruption.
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

  // Returns the masked activations. Never pass the same `nonce` twice. Fails as CheckEncryptable
  // does.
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

// Sums the output of Masker::Masked from every partner, into [rows, width]. The result has NaN
// where the masks do not cancel.
at::Tensor SumOfMasked(std::span<const std::string_view> cuts, int64_t rows, int64_t width);

// Its Gather returns the sum as the first partner's activations, and zeros for the others. No
// partner may be absent.
absl::StatusOr<std::unique_ptr<CutReceiver>> OpenMaskedReceiver(Links partners);
absl::StatusOr<std::unique_ptr<CutSender>> OpenMaskedSender(Link& leader, const Part& part,
                                                            const PeerSigner& signer);

}  // namespace cleave
