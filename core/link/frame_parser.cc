#include "core/link/frame_parser.h"

#include <algorithm>
#include <optional>

#include "google/protobuf/io/coded_stream.h"

#include "core/base/limits.h"
#include "core/base/status.h"
#include "core/link/frames.h"

namespace cleave {
namespace {

// An offer has the most: four for each column.
constexpr int64_t kMostValues = 1 << 21;

// A tag's lowest three bits. Groups are refused, as no frame has one.
enum TagForm : uint8_t { kVarint = 0, kEightBytes = 1, kSized = 2, kFourBytes = 5 };

// Skips the payload after a tag, and returns it if it is length-delimited. Nothing if malformed.
std::optional<std::string_view> TakePayload(google::protobuf::io::CodedInputStream& in,
                                            uint32_t tag, std::string_view all) {
  const uint32_t form = tag & 7;
  uint64_t number = 0;
  if (form == kVarint && in.ReadVarint64(&number)) return "";
  if ((form == kEightBytes && in.Skip(8)) || (form == kFourBytes && in.Skip(4))) return "";
  int size = 0;
  if (form != kSized || !in.ReadVarintSizeAsInt(&size) || !in.Skip(size)) return std::nullopt;
  return all.substr(in.CurrentPosition() - size, size);
}

struct Census {
  // False if `bytes` are malformed.
  bool Count(std::string_view bytes, const google::protobuf::Descriptor& type) {
    google::protobuf::io::CodedInputStream in(reinterpret_cast<const uint8_t*>(bytes.data()),
                                              static_cast<int>(bytes.size()));
    while (values <= kMostValues && in.CurrentPosition() < std::ssize(bytes)) {
      ++values;
      const uint32_t tag = in.ReadTag();
      const std::optional<std::string_view> payload = TakePayload(in, tag, bytes);
      if (tag == 0 || !payload) return false;
      const auto* field = type.FindFieldByNumber(static_cast<int>(tag >> 3));
      if (field != nullptr && !CountWithin(*payload, *field)) return false;
    }
    return true;
  }

  bool CountWithin(std::string_view bytes, const google::protobuf::FieldDescriptor& field) {
    if (field.message_type() != nullptr) return Count(bytes, *field.message_type());
    if (field.is_packable()) {
      (field.containing_type() == v1::RowLists::descriptor() ? rows : values) +=
          std::ranges::count_if(bytes, [](char byte) { return (byte & 0x80) == 0; });
    }
    return true;
  }

  int64_t values = 0;
  int64_t rows = 0;
};

}  // namespace

absl::StatusOr<Frame> ParseFrame(const Link& link, std::string_view bytes) {
  Census census;
  const bool sound = census.Count(bytes, *Frame::descriptor());
  if (census.values > kMostValues) return Violation(link, "a frame of too many values");
  // Allow for a training table and a validation table.
  if (census.rows > 2 * CurrentLimits().ids) {
    return PeerOverLimit(link.peer(), " lists more rows than fit two tables within ",
                         LimitText(&Limits::ids, "rows"), ".");
  }
  if (Frame frame; sound && frame.ParseFromString(bytes)) return frame;
  return Violation(link, "bytes that are not a frame");
}

}  // namespace cleave
