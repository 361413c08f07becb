// The two ends of the way that cuts and errors take. These classes send them in the clear, and
// those of masked_sum.h, paillier_leader.h and paillier_partner.h encrypt them. An end lasts for
// one conversation. It is given its party's part at each call, as a resume replaces that.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "core/link/batches.h"
#include "core/part/part.h"

namespace cleave {

class CutReceiver {
 public:
  // The links must outlive this. A null is a partner that is absent.
  explicit CutReceiver(Links partners) : partners_(partners.begin(), partners.end()) {}
  virtual ~CutReceiver() = default;

  // What merges in the place of each partner's cut; zeros for one that is absent. `computed`,
  // unless empty, gets what each partner says of that.
  virtual absl::StatusOr<std::vector<at::Tensor>> Gather(const Part& part, const BatchSlot& slot,
                                                         int64_t rows, std::span<double> computed);

  // `error` is the gradient of what Gather gave, and `key` is secret, for this step and partner.
  // Returns the most that the partner learns of it.
  virtual absl::StatusOr<at::Tensor> SendError(const Part& part, size_t partner,
                                               const BatchSlot& slot, const at::Tensor& error,
                                               const Key& key, const v1::Batch& facts);

  // Once every partner has its error.
  virtual absl::Status FinishStep(Part& /*part*/) { return absl::OkStatus(); }

  Links partners() const { return partners_; }

 protected:
  static void NoteComputed(const v1::Batch& facts, size_t partner, std::span<double> computed);

 private:
  std::vector<Link*> partners_;
};

class CutSender {
 public:
  // The link must outlive this.
  explicit CutSender(Link& leader) : leader_(leader) {}
  virtual ~CutSender() = default;

  // Returns the most that the leader learns of it. `rounding` is as in Quantize.
  virtual absl::StatusOr<at::Tensor> Send(const Part& part, const BatchSlot& slot,
                                          const at::Tensor& cut, const Key* rounding,
                                          const v1::Batch& facts);

  // For the oldest training cut in flight, of `rows` rows. `key` is secret.
  virtual absl::StatusOr<ReceivedBatch> AwaitError(Part& part, const BatchSlot& slot, int64_t rows,
                                                   const Key& key);

  Link& leader() const { return leader_; }

 private:
  Link& leader_;
};

// Encrypted cuts are fixed-point numbers, of a size below two to this power.
inline constexpr size_t kCutWholeBits = 20;

// OUT_OF_RANGE: a value is beyond that, or not finite. `cut` is plain.
absl::Status CheckEncryptable(const at::Tensor& cut);

}  // namespace cleave
