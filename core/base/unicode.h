// Text from outside, made into UTF-8 that is safe to show.
#pragma once

#include <string>
#include <string_view>

#include "absl/status/statusor.h"

namespace cleave {

struct DecodedText {
  std::string utf8;
  // True if the bytes were not Unicode, and were taken to be Windows-1252.
  bool guessed = false;
};

// Decodes a file's contents: UTF-8, UTF-16 or else Windows-1252. A byte-order mark is dropped,
// and the text is put in Unicode NFC, so that é is one letter however it was typed.
// INVALID_ARGUMENT: the bytes are not text.
absl::StatusOr<DecodedText> DecodeText(std::string bytes);

// `text` as valid UTF-8 that cannot drive a terminal: control characters other than the newline,
// and bytes that are not UTF-8, are written as escapes such as \x1b.
std::string Printable(std::string_view text);

// Whether `text` has only letters, marks and digits of any script, and characters from `extra`.
bool IsAlphanumeric(std::string_view text, std::string_view extra);

}  // namespace cleave
