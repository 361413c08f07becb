#include "core/tensor/safetensors.h"

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <functional>
#include <utility>
#include <vector>

#include "nlohmann/json.hpp"

#include "core/base/status.h"
#include "core/base/text.h"
#include "core/tensor/dtype.h"
#include "core/tensor/encoding.h"

namespace cleave {
namespace {

constexpr std::string_view kMetadataKey = "__metadata__";
constexpr size_t kLengthBytes = sizeof(uint64_t);

struct HeaderEntry {
  std::pair<uint64_t, uint64_t> offsets;
  std::string name;
  std::string dtype;
  Shape shape;
};

absl::StatusOr<std::vector<HeaderEntry>> ParseHeader(std::string_view text, Safetensors& contents) {
  std::vector<HeaderEntry> entries;
  try {
    const nlohmann::json header = nlohmann::json::parse(text);
    if (!header.is_object()) return Invalid("its header is not a JSON object.");
    for (const auto& [name, value] : header.items()) {
      if (name == kMetadataKey) {
        if (!value.is_null()) value.get_to(contents.metadata);
        continue;
      }
      for (const char* key : {"data_offsets", "shape"}) {
        if (!std::ranges::all_of(value.at(key), &nlohmann::json::is_number_integer))
          return Invalid("the ", key, " of ", Quoted(name), " must be whole numbers.");
      }
      entries.push_back({value.at("data_offsets"), name, value.at("dtype"), value.at("shape")});
    }
  } catch (const nlohmann::json::exception&) {
    return Invalid("its header is not a safetensors header.");
  }
  std::ranges::sort(entries, {}, &HeaderEntry::offsets);
  return entries;
}

}  // namespace

std::string EncodeSafetensors(const Safetensors& contents) {
  // Widest elements first, so that a reader that maps the file finds each tensor aligned.
  std::vector<std::pair<std::string, at::Tensor>> ordered(contents.tensors.begin(),
                                                          contents.tensors.end());
  std::ranges::stable_sort(ordered, std::greater(),
                           [](const auto& entry) { return entry.second.element_size(); });
  nlohmann::json header = nlohmann::json::object();
  if (!contents.metadata.empty()) header[kMetadataKey] = contents.metadata;
  size_t offset = 0;
  for (const auto& [name, tensor] : ordered) {
    header[name] = {{"dtype", DtypeCode(tensor.scalar_type())},
                    {"shape", tensor.sizes().vec()},
                    {"data_offsets", {offset, offset + tensor.nbytes()}}};
    offset += tensor.nbytes();
  }
  std::string text = header.dump();
  text.resize((text.size() + 7) / 8 * 8, ' ');

  const uint64_t length = text.size();
  std::string bytes(reinterpret_cast<const char*>(&length), kLengthBytes);
  bytes.reserve(kLengthBytes + length + offset);
  bytes += text;
  for (const auto& [name, tensor] : ordered) AppendBytes(tensor, bytes);
  return bytes;
}

absl::StatusOr<Safetensors> DecodeSafetensors(std::string_view bytes) {
  uint64_t length = 0;
  if (bytes.size() >= kLengthBytes) std::memcpy(&length, bytes.data(), kLengthBytes);
  if (length == 0 || length > bytes.size() - kLengthBytes) {
    return Invalid("it is not a safetensors file, or it is cut short.");
  }
  Safetensors contents;
  ABSL_ASSIGN_OR_RETURN(const std::vector<HeaderEntry> entries,
                        ParseHeader(bytes.substr(kLengthBytes, length), contents));
  const std::string_view data = bytes.substr(kLengthBytes + length);
  uint64_t offset = 0;
  for (const HeaderEntry& entry : entries) {
    const auto [begin, end] = entry.offsets;
    if (end > data.size()) return Invalid("it is cut short, in ", Quoted(entry.name), ".");
    if (begin != offset || end < begin) {
      return Invalid("the bytes of ", Quoted(entry.name), " do not follow the tensor before.");
    }
    ABSL_ASSIGN_OR_RETURN(const c10::ScalarType dtype,
                          At(Quoted(entry.name), DtypeFromCode(entry.dtype)));
    ABSL_ASSIGN_OR_RETURN(contents.tensors[entry.name],
                          At(Quoted(entry.name),
                             TensorFromBytes(dtype, entry.shape, data.substr(begin, end - begin))));
    offset = end;
  }
  if (offset != data.size()) return Invalid("it has bytes after its last tensor.");
  return contents;
}

}  // namespace cleave
