#include "core/channel/masked_sum.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>

#include "ATen/ops/zeros.h"

#include "core/base/status.h"
#include "core/link/frames.h"

namespace cleave {
namespace {

constexpr std::string_view kMaskedDtype = "masks";
constexpr float kRingUnit = 0x1p32F;
// The values that are masked at a time, which stay in the cache.
constexpr size_t kMaskBlock = 1024;

class MaskedReceiver final : public CutReceiver {
 public:
  using CutReceiver::CutReceiver;

  absl::StatusOr<std::vector<at::Tensor>> Gather(const Part& part, const BatchSlot& slot,
                                                 int64_t rows,
                                                 std::span<double> computed) override {
    const int64_t width = part.top.value().Partner(0).cut_width;
    std::vector<v1::Batch> batches(partners().size());
    std::vector<std::string_view> masked;
    for (size_t i = 0; i < batches.size(); ++i) {
      ABSL_ASSIGN_OR_RETURN(batches[i],
                            AwaitPayload(*partners()[i], slot, {kMaskedDtype, rows, width},
                                         kMaskedValueBytes * rows * width));
      masked.emplace_back(batches[i].data());
      NoteComputed(batches[i], i, computed);
    }
    std::vector<at::Tensor> cuts(batches.size(), at::zeros({rows, width}));
    cuts[0] = SumOfMasked(masked, rows, width);
    if (AllFinite(cuts[0])) return cuts;
    return Shareable(
        Error(Cause::kBrokenProtocol, "a partner broke the protocol: the masks do not cancel."));
  }
};

class MaskedSender final : public CutSender {
 public:
  MaskedSender(Link& leader, Masker masker) : CutSender(leader), masker_(std::move(masker)) {}

  // Returns all of `cut`: a leader that colluded with the other partners could recover it.
  absl::StatusOr<at::Tensor> Send(const Part& /*part*/, const BatchSlot& slot,
                                  const at::Tensor& cut, const Key* /*rounding*/,
                                  const v1::Batch& facts) override {
    ABSL_ASSIGN_OR_RETURN(std::string data, masker_.Masked(cut, absl::StrCat(sent_++)));
    ABSL_RETURN_IF_ERROR(SendPayload(leader(), slot, {kMaskedDtype, cut.size(0), cut.size(1)},
                                     std::move(data), facts));
    return cut;
  }

 private:
  Masker masker_;
  int64_t sent_ = 0;
};

}  // namespace

Digest Masker::Statement(const v1::MaskKey& key) const {
  return Hash({"cleave masks", job_id_, leader_->peer(), key.party(), key.key()});
}

absl::StatusOr<Masker> Masker::Begin(Link& leader, const Part& part, const PeerSigner& signer) {
  Masker masker(leader, part, signer);
  if (std::ranges::count(masker.partners_, signer.self) == 0 ||
      std::ranges::count(masker.partners_, leader.peer()) > 0) {
    return Violation(leader, "a list of partners that has the leader, or lacks this party");
  }
  Frame frame;
  v1::MaskKey& key = *frame.mutable_mask_key();
  key.set_party(signer.self);
  key.set_key(masker.pair_.public_key());
  ABSL_ASSIGN_OR_RETURN(*key.mutable_signature(), signer.sign(AsChars(masker.Statement(key))));
  ABSL_RETURN_IF_ERROR(leader.Send(frame));
  return masker;
}

absl::Status Masker::Agree(const v1::Roster& roster) {
  std::string bytes = roster.SerializeAsString();
  if (!streams_.empty() && bytes == roster_) return absl::OkStatus();
  if (!std::ranges::equal(roster.keys(), partners_, {}, &v1::MaskKey::party)) {
    return Violation(*leader_, "the keys of other partners than the job's");
  }
  std::vector<Stream> streams;
  const std::string_view own = pair_.public_key();
  for (const v1::MaskKey& key : roster.keys()) {
    if (key.party() == signer_.self) {
      if (key.key() != own) return Violation(*leader_, "another key for this party than its own");
      continue;
    }
    ABSL_RETURN_IF_ERROR(signer_.verify(key.party(), AsChars(Statement(key)), key.signature()));
    const std::optional<Digest> secret = pair_.Agree(key.key());
    if (!secret) return Violation(*leader_, "a partner's key that is no key");
    const bool adds = signer_.self < key.party();
    const std::string_view theirs = key.key();
    streams.push_back(
        {Key(Hash({AsChars(*secret), adds ? own : theirs, adds ? theirs : own})), adds});
  }
  streams_ = std::move(streams);
  roster_ = std::move(bytes);
  return absl::OkStatus();
}

absl::StatusOr<std::string> Masker::Masked(const at::Tensor& cut, std::string_view nonce) const {
  const at::Tensor plain = Plain(cut);
  ABSL_RETURN_IF_ERROR(CheckEncryptable(plain));
  std::vector<Stream> streams = streams_;
  for (Stream& stream : streams) stream.key = stream.key.Fold(nonce);
  const std::span<const float> values = PlainValues(plain);
  std::string bytes;
  bytes.reserve(kMaskedValueBytes * values.size());
  std::array<uint64_t, kMaskBlock> sums = {};
  std::array<uint64_t, kMaskBlock> masks = {};
  for (size_t start = 0; start < values.size(); start += kMaskBlock) {
    const size_t count = std::min(kMaskBlock, values.size() - start);
    for (size_t i = 0; i < count; ++i)
      sums[i] = static_cast<int64_t>(values[start + i] * kRingUnit);
    for (const auto& [key, adds] : streams) {
      key.Fill(std::as_writable_bytes(std::span(masks).first(count)), start);
      for (size_t i = 0; i < kMaskBlock; ++i) sums[i] += adds ? masks[i] : -masks[i];
    }
    bytes.append(reinterpret_cast<const char*>(sums.data()), kMaskedValueBytes * count);
  }
  return bytes;
}

absl::StatusOr<v1::MaskKey> AwaitMaskKey(Link& partner) {
  ABSL_ASSIGN_OR_RETURN(const Frame frame, Await(partner, Frame::kMaskKey));
  const v1::MaskKey& key = frame.mask_key();
  if (key.party() == partner.peer() && key.ByteSizeLong() <= 8192) return key;
  return Violation(partner, "a mask key that is not its own");
}

at::Tensor SumOfMasked(std::span<const std::string_view> cuts, int64_t rows, int64_t width) {
  const at::Tensor sum = EmptyPlain({rows, width});
  const std::span<float> values = PlainValues(sum);
  const auto bound = static_cast<float>(cuts.size() << kCutWholeBits);
  for (size_t i = 0; i < values.size(); ++i) {
    uint64_t total = 0;
    for (const std::string_view cut : cuts) {
      uint64_t word = 0;
      std::memcpy(&word, &cut[kMaskedValueBytes * i], kMaskedValueBytes);
      total += word;
    }
    const float value = static_cast<float>(static_cast<int64_t>(total)) / kRingUnit;
    values[i] = std::abs(value) <= bound ? value : NAN;
  }
  return sum;
}

absl::StatusOr<std::unique_ptr<CutReceiver>> OpenMaskedReceiver(Links partners) {
  Frame frame;
  for (Link* partner : partners) {
    ABSL_ASSIGN_OR_RETURN(*frame.mutable_roster()->add_keys(), AwaitMaskKey(*partner));
  }
  for (Link* partner : partners) ABSL_RETURN_IF_ERROR(partner->Send(frame));
  return std::make_unique<MaskedReceiver>(partners);
}

absl::StatusOr<std::unique_ptr<CutSender>> OpenMaskedSender(Link& leader, const Part& part,
                                                            const PeerSigner& signer) {
  ABSL_ASSIGN_OR_RETURN(Masker masker, Masker::Begin(leader, part, signer));
  ABSL_ASSIGN_OR_RETURN(const Frame frame, Await(leader, Frame::kRoster));
  ABSL_RETURN_IF_ERROR(masker.Agree(frame.roster()));
  return std::make_unique<MaskedSender>(leader, std::move(masker));
}

}  // namespace cleave
