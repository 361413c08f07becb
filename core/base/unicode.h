// Text from outside, made into UTF-8 that is safe to show.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"

namespace cleave {

bool IsAscii(std::string_view text);
bool IsUtf8(std::string_view text);

enum class Encoding : uint8_t { kUtf8, kUtf16Le, kUtf16Be, kWindows1252 };

// The encoding that a file's first bytes show, or else `otherwise`. Drops a byte-order mark.
Encoding TakeEncoding(std::string_view& start, Encoding otherwise);

// Turns a file's bytes into UTF-8, a piece at a time. Pieces may end within a letter, and each is
// under 512 MiB. UTF-8 is passed on unchecked.
class Transcoder {
 public:
  explicit Transcoder(Encoding encoding);
  Transcoder(const Transcoder&) = delete;
  Transcoder& operator=(const Transcoder&) = delete;
  ~Transcoder();

  void Append(std::string_view piece, std::string& utf8);

 private:
  struct Converters;
  std::unique_ptr<Converters> converters_;
};

// UTF-8 in Unicode NFC, so that é is one letter however it was typed.
std::string Nfc(std::string_view text);

// UTF-8 without letter case, in NFC.
std::string FoldCase(std::string_view text);

// A small file's contents as UTF-8 in NFC, from UTF-8, UTF-16 or else Windows-1252.
// INVALID_ARGUMENT: the bytes are not text.
absl::StatusOr<std::string> DecodeText(std::string_view bytes);

// What to say of bytes that hold a NUL.
inline constexpr std::string_view kNotText =
    "it holds binary data, not text. Save it as UTF-8 text.";

// `text` as valid UTF-8 that cannot drive a terminal: control characters other than the newline,
// and bytes that are not UTF-8, are written as escapes such as \x1b.
std::string Printable(std::string_view text);

// Whether `text` has only letters, marks and digits of any script, and characters from `extra`.
bool IsAlphanumeric(std::string_view text, std::string_view extra);

}  // namespace cleave
