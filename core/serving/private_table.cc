#include "core/serving/private_table.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <ranges>
#include <utility>

#include "sodium.h"

#include "core/base/limits.h"
#include "core/base/parallel.h"
#include "core/base/status.h"
#include "core/base/text.h"
#include "core/base/unicode.h"
#include "core/crypto/processor.h"
#include "core/explain/shapley.h"
#include "core/job/plan.h"
#include "core/link/frames.h"
#include "core/tensor/encoding.h"

namespace cleave {
namespace {

// An OPRF output is the tag, and then the record's key.
constexpr size_t kTagBytes = 16;
// Each key encrypts one record, once.
constexpr std::array<uint8_t, crypto_aead_chacha20poly1305_ietf_NPUBBYTES> kNonce = {};

// An outcome, the activations, and each column's contribution to them.
size_t PlainBytes(int64_t width, int64_t columns) {
  return 1 + sizeof(float) * width * (1 + columns);
}

size_t RecordBytes(int64_t width, int64_t columns) {
  return kTagBytes + PlainBytes(width, columns) + crypto_aead_chacha20poly1305_ietf_ABYTES;
}

absl::Status CheckTableSize(int64_t records, size_t record_bytes) {
  if (std::cmp_less_equal(records, CurrentLimits().private_table_bytes / record_bytes))
    return absl::OkStatus();
  return PeerOverLimit("a private table of ", WithCommas(records), " records of ", record_bytes,
                       " bytes is above ", LimitText(&Limits::private_table_bytes, "bytes"), ".");
}

void EncryptRecord(const OprfOutput& output, std::string_view plain, char* record) {
  std::memcpy(record, output.data(), kTagBytes);
  crypto_aead_chacha20poly1305_ietf_encrypt(reinterpret_cast<uint8_t*>(record + kTagBytes), nullptr,
                                            AsBytes(plain), plain.size(), nullptr, 0, nullptr,
                                            kNonce.data(), &output[kTagBytes]);
}

Digest ChecksumOf(std::string_view file) { return Hash({file.substr(sizeof(Digest))}); }

bool HasActivations(std::string_view plain) {
  if (plain.empty() || plain[0] != v1::OUTCOME_CUT) return false;
  std::vector<float> values(plain.size() / sizeof(float));
  std::memcpy(values.data(), &plain[1], plain.size() - 1);
  return std::ranges::all_of(values, [](float value) { return std::isfinite(value); });
}

// A batch of rows, before it is encrypted.
struct PlainRows {
  static absl::StatusOr<PlainRows> Of(const LiveTable& table, std::span<const int64_t> rows,
                                      bool reasons) {
    std::vector<std::string> keys;
    for (const std::string_view key : table.dataset().Keys(rows)) {
      if (key.size() <= kLongestOprfInput && table.Holds(key)) keys.emplace_back(key);
    }
    RowCuts cuts = table.Look(keys);
    if (reasons) {
      ABSL_ASSIGN_OR_RETURN(cuts.contributions, table.ContributionsTo(keys, {}, cuts));
    }
    PlainRows plain = {std::move(keys), std::move(cuts)};
    AppendBytes(plain.cuts.values, plain.values);
    plain.contributions = plain.cuts.contributions.Encode().values();
    return plain;
  }

  // Padded to `size`, for a batch in which no row has contributions.
  std::string Plaintext(size_t row, size_t size) const {
    std::string plain(1, static_cast<char>(cuts.outcomes[row]));
    for (const std::string* all : {&values, &contributions})
      plain.append(*all, row * (all->size() / keys.size()), all->size() / keys.size());
    plain.resize(size);
    return plain;
  }

  std::vector<std::string> keys;
  RowCuts cuts;
  std::string values;
  std::string contributions;
};

absl::Status SendSorted(Link& leader, std::string_view records, size_t record_bytes) {
  std::vector<const char*> order(records.size() / record_bytes);
  for (size_t i = 0; i < order.size(); ++i) order[i] = &records[i * record_bytes];
  std::ranges::sort(order, {},
                    [](const char* record) { return std::string_view(record, kTagBytes); });
  std::string pending;
  for (const char* record : order) {
    pending.append(record, record_bytes);
    const size_t whole = pending.size() / kPieceBytes * kPieceBytes;
    ABSL_RETURN_IF_ERROR(
        SendPieces(leader, Frame::kRecords, std::string_view(pending).substr(0, whole)));
    pending.erase(0, whole);
  }
  return SendPieces(leader, Frame::kRecords, pending);
}

}  // namespace

std::string KeyIdOf(const Scalar& key) { return PointsTimes(key, OprfPoint("")).value_or(""); }

absl::Status SendPrivateTable(Link& leader, const LiveTable& table, const Scalar& key, bool reasons,
                              const std::function<absl::Status()>& store) {
  const std::span<const int64_t> rows = table.dataset().rows_by_key();
  const RowCuts none = table.Look({});
  const int64_t width = none.values.size(1);
  Frame frame;
  v1::PrivateTableHeader& header = *frame.mutable_private_table();
  header.set_key_id(KeyIdOf(key));
  header.set_version(none.version);
  header.set_drift(none.drift);
  if (reasons) {
    const std::vector<std::string> columns = table.ContributingColumns();
    header.mutable_columns()->Assign(columns.begin(), columns.end());
  }
  const size_t plain_bytes = PlainBytes(width, header.columns_size());
  const size_t record_bytes = RecordBytes(width, header.columns_size());
  ABSL_RETURN_IF_ERROR(CheckTableSize(1 + std::ssize(rows), record_bytes));

  std::string records(record_bytes, '\0');
  records.reserve((1 + rows.size()) * record_bytes);
  EncryptRecord(EvaluateOprf(key, ""), std::string(plain_bytes, '\0'), records.data());
  for (int64_t first = 0; first < std::ssize(rows); first += kScoringBatchRows) {
    ABSL_RETURN_IF_ERROR(SendNumber(leader, Frame::kEncryptedRows, first));
    ABSL_ASSIGN_OR_RETURN(
        const PlainRows batch,
        PlainRows::Of(table,
                      rows.subspan(first, std::min(kScoringBatchRows, std::ssize(rows) - first)),
                      reasons));
    const size_t start = records.size();
    records.resize(start + batch.keys.size() * record_bytes);
    ForEach(batch.keys.size(), CryptoThreads(), [&](size_t i) {
      EncryptRecord(EvaluateOprf(key, batch.keys[i]), batch.Plaintext(i, plain_bytes),
                    &records[start + i * record_bytes]);
    });
  }
  header.set_records(static_cast<int64_t>(records.size() / record_bytes));
  ABSL_RETURN_IF_ERROR(store());
  ABSL_RETURN_IF_ERROR(leader.Send(frame));
  return SendSorted(leader, records, record_bytes);
}

absl::StatusOr<PrivateTable> PrivateTable::Receive(Link& partner, int64_t width) {
  ABSL_ASSIGN_OR_RETURN(Frame frame, partner.Receive());
  for (int64_t done = 0; frame.has_encrypted_rows() && done <= CurrentLimits().ids;
       done += kScoringBatchRows) {
    ABSL_ASSIGN_OR_RETURN(frame, partner.Receive());
  }
  const v1::PrivateTableHeader& header = frame.private_table();
  if (header.records() < 1 || header.columns_size() > kMostPlayers || header.version().size() > 64)
    return Violation(partner, "no header of a private table");
  ABSL_RETURN_IF_ERROR(CheckTableSize(header.records(), RecordBytes(width, header.columns_size())));
  const uint64_t header_bytes = header.ByteSizeLong();
  std::string bytes(sizeof(Digest), '\0');
  bytes.append(reinterpret_cast<const char*>(&header_bytes), sizeof header_bytes);
  bytes += header.SerializeAsString();
  // It grows as the records arrive, so a false header allocates nothing.
  for (size_t left = header.records() * RecordBytes(width, header.columns_size()); left > 0;) {
    ABSL_ASSIGN_OR_RETURN(const std::string piece,
                          AwaitBytes(partner, Frame::kRecords, std::min(left, kPieceBytes)));
    bytes += piece;
    left -= piece.size();
  }
  std::ranges::copy(ChecksumOf(bytes), bytes.begin());
  absl::StatusOr<PrivateTable> table = FromBytes(std::move(bytes), width);
  return table.ok() ? std::move(table)
                    : Violation(partner, "a private table that its key does not open");
}

absl::StatusOr<PrivateTable> PrivateTable::FromBytes(std::string bytes, int64_t width) {
  absl::Status damaged = absl::DataLossError("the private table is damaged.");
  PrivateTable table;
  uint64_t header_bytes = 0;
  constexpr size_t kFixedBytes = sizeof(Digest) + sizeof header_bytes;
  if (bytes.size() < kFixedBytes || !bytes.starts_with(AsChars(ChecksumOf(bytes)))) return damaged;
  std::memcpy(&header_bytes, &bytes[sizeof(Digest)], sizeof header_bytes);
  const std::string_view rest = std::string_view(bytes).substr(kFixedBytes);
  if (header_bytes > rest.size() || !table.header_.ParseFromString(rest.substr(0, header_bytes)))
    return damaged;
  table.width_ = width;
  table.record_bytes_ = RecordBytes(width, table.header_.columns_size());
  const size_t left = rest.size() - header_bytes;
  if (left % table.record_bytes_ != 0 ||
      std::cmp_not_equal(left / table.record_bytes_, table.header_.records()))
    return damaged;
  table.bytes_ = std::move(bytes);
  const auto tag = [&](int64_t i) { return table.RecordAt(i).substr(0, kTagBytes); };
  if (!std::ranges::is_sorted(std::views::iota(int64_t{0}, table.header_.records()), {}, tag))
    return damaged;
  // So that a wrong key is an error, and not a run of unmatched ids.
  const auto known = table.Find(OprfHash("", table.key_id()));
  if (!known.ok() || !known->has_value()) return damaged;
  return table;
}

std::string_view PrivateTable::RecordAt(int64_t position) const {
  return std::string_view(bytes_).substr(
      bytes_.size() - (header_.records() - position) * record_bytes_, record_bytes_);
}

absl::StatusOr<std::optional<std::string>> PrivateTable::Find(const OprfOutput& output) const {
  const std::string_view tag = AsChars(output).substr(0, kTagBytes);
  const auto positions = std::views::iota(int64_t{0}, header_.records());
  const auto found =
      std::ranges::lower_bound(positions, tag, {}, [&](int64_t i) { return RecordAt(i); });
  if (found == positions.end() || !RecordAt(*found).starts_with(tag)) return std::nullopt;
  const std::string_view ciphertext = RecordAt(*found).substr(kTagBytes);
  std::string plain(PlainBytes(width_, header_.columns_size()), '\0');
  if (crypto_aead_chacha20poly1305_ietf_decrypt(
          reinterpret_cast<uint8_t*>(plain.data()), nullptr, nullptr, AsBytes(ciphertext),
          ciphertext.size(), nullptr, 0, kNonce.data(), &output[kTagBytes]) != 0) {
    return absl::DataLossError("a record does not decrypt.");
  }
  return plain;
}

absl::StatusOr<RowCuts> PrivateTable::Open(const Link& partner, int64_t rows,
                                           std::span<const OprfOutput> outputs,
                                           v1::Outcome refusal) const {
  RowCuts cuts(rows, width_);
  cuts.version = Printable(header_.version());
  if (v1::DriftState_IsValid(header_.drift()))
    cuts.drift = static_cast<v1::DriftState>(header_.drift());
  std::fill(cuts.outcomes.begin() + std::ssize(outputs), cuts.outcomes.end(), refusal);
  const size_t cut_bytes = sizeof(float) * width_;
  const size_t contribution_bytes = cut_bytes * header_.columns_size();
  v1::Contributions contributions;
  *contributions.mutable_columns() = header_.columns();
  contributions.mutable_values()->resize(rows * contribution_bytes);
  for (size_t i = 0; i < outputs.size(); ++i) {
    const absl::StatusOr<std::optional<std::string>> found = Find(outputs[i]);
    if (found.ok() && !found->has_value()) continue;
    // A spoilt record fails only its row. Anything more would tell the partner that it was opened.
    const std::string plain = found.ok() ? found->value() : "";
    cuts.outcomes[i] = HasActivations(plain) ? v1::OUTCOME_CUT : v1::OUTCOME_UNFIT;
    if (cuts.outcomes[i] != v1::OUTCOME_CUT) continue;
    std::memcpy(&PlainValues(cuts.values)[i * width_], &plain[1], cut_bytes);
    plain.copy(contributions.mutable_values()->data() + i * contribution_bytes, contribution_bytes,
               1 + cut_bytes);
  }
  ABSL_ASSIGN_OR_RETURN(cuts.contributions,
                        Contributions::Decode(partner, contributions, rows, width_));
  return cuts;
}

}  // namespace cleave
