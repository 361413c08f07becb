// The two ends of the cut channel, which carries activations to the leader and gradients back.
// These classes send them in the clear, and the subclasses from masked_sum.h, paillier_leader.h and
// paillier_partner.h encrypt them. An end lasts for one conversation. Each call takes the party's
// part, because resuming from a checkpoint replaces it.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "core/link/batches.h"
#include "core/part/part.h"

namespace cleave {

// The leader's end.
class CutReceiver {
 public:
  // The links must outlive this. A null is a partner that is absent.
  explicit CutReceiver(Links partners) : partners_(partners.begin(), partners.end()) {}
  virtual ~CutReceiver() = default;

  // Receives one batch, and returns the tensor to merge for each partner: zeros for an absent one.
  // `computed`, unless empty, gets the compute time that each partner reports (Batch.computed).
  virtual absl::StatusOr<std::vector<at::Tensor>> Gather(const Part& part, const BatchSlot& slot,
                                                         int64_t rows, std::span<double> computed);

  // Sends a partner its gradient, which is with respect to the tensor that Gather returned. `key`
  // is secret, and specific to this step and partner. Returns the gradient as the partner sees it,
  // for the leakage test.
  virtual absl::StatusOr<at::Tensor> SendError(const Part& part, size_t partner,
                                               const BatchSlot& slot, const at::Tensor& gradient,
                                               const Key& key, const v1::Batch& facts);

  // Call it once every partner has been sent its gradient.
  virtual absl::Status FinishStep(Part& /*part*/) { return absl::OkStatus(); }

  Links partners() const { return partners_; }

 protected:
  static void NoteComputed(const v1::Batch& facts, size_t partner, std::span<double> computed);

 private:
  std::vector<Link*> partners_;
};

// A partner's end.
class CutSender {
 public:
  // The link must outlive this.
  explicit CutSender(Link& leader) : leader_(leader) {}
  virtual ~CutSender() = default;

  // Sends the activations `cut`. Returns them as the leader sees them, for the leakage
  // test. `rounding` is Quantize's key.
  virtual absl::StatusOr<at::Tensor> Send(const Part& part, const BatchSlot& slot,
                                          const at::Tensor& cut, const Key* rounding,
                                          const v1::Batch& facts);

  // Receives the gradient for the oldest training batch in flight, which has `rows` rows. `key` is
  // secret.
  virtual absl::StatusOr<ReceivedBatch> AwaitError(Part& part, const BatchSlot& slot, int64_t rows,
                                                   const Key& key);

  Link& leader() const { return leader_; }

 private:
  Link& leader_;
};

// Encrypted activations are fixed-point numbers, with a magnitude below two to this power.
inline constexpr size_t kCutWholeBits = 20;

// OUT_OF_RANGE: a value is outside that range, or not finite. `cut` must satisfy IsPlain.
absl::Status CheckEncryptable(const at::Tensor& cut);

}  // namespace cleave
