#include "core/base/unicode.h"

#include <algorithm>
#include <cstdint>
#include <limits>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_format.h"
#include "unicode/bytestream.h"
#include "unicode/normalizer2.h"
#include "unicode/uchar.h"
#include "unicode/unistr.h"
#include "unicode/utf8.h"

#include "core/base/status.h"

namespace cleave {
namespace {

// The code point at `at`, which moves past it. Negative where the bytes are not UTF-8.
UChar32 NextCodePoint(std::string_view text, size_t& at) {
  UChar32 point = 0;
  // NOLINTNEXTLINE(bugprone-inc-dec-in-conditions): inside ICU's macro.
  U8_NEXT(reinterpret_cast<const uint8_t*>(text.data()), at, text.size(), point);
  return point;
}

bool IsUtf8(std::string_view text) {
  for (size_t at = 0; at < text.size();) {
    if (NextCodePoint(text, at) < 0) return false;
  }
  return true;
}

// The ICU name of the encoding of `bytes`, or null for UTF-8.
const char* GuessEncoding(std::string_view bytes) {
  if (bytes.starts_with("\xFF\xFE")) return "UTF-16LE";
  if (bytes.starts_with("\xFE\xFF")) return "UTF-16BE";
  if (bytes.size() >= 4 && bytes[0] != 0 && bytes[1] == 0 && bytes[3] == 0) return "UTF-16LE";
  if (bytes.size() >= 4 && bytes[1] != 0 && bytes[0] == 0 && bytes[2] == 0) return "UTF-16BE";
  return IsUtf8(bytes) ? nullptr : "windows-1252";
}

absl::StatusOr<std::string> ToNfc(std::string text) {
  if (std::ranges::all_of(text, absl::ascii_isascii)) return text;
  UErrorCode error = U_ZERO_ERROR;
  const icu::Normalizer2* const nfc = icu::Normalizer2::getNFCInstance(error);
  std::string composed;
  icu::StringByteSink sink(&composed);
  // A line at a time, because ICU's lengths have 32 bits.
  for (std::string_view rest = text; !rest.empty() && U_SUCCESS(error) != 0;) {
    const std::string_view line = rest.substr(0, std::min(rest.find('\n'), rest.size()) + 1);
    if (line.size() > std::numeric_limits<int32_t>::max()) return Invalid("a line is too long.");
    nfc->normalizeUTF8(0, line, sink, nullptr, error);
    rest.remove_prefix(line.size());
  }
  if (U_FAILURE(error) != 0) return absl::InternalError(u_errorName(error));
  return composed;
}

// Joiners and direction marks are invisible too, but emoji and some scripts are spelled with them.
bool IsPrintable(UChar32 point) {
  if (u_hasBinaryProperty(point, UCHAR_NONCHARACTER_CODE_POINT) != 0) return false;
  const bool direction_mark = point == 0x200E || point == 0x200F;
  return point == '\n' || direction_mark || u_iscntrl(point) == 0 ||
         u_hasBinaryProperty(point, UCHAR_JOIN_CONTROL) != 0 ||
         u_hasBinaryProperty(point, UCHAR_EMOJI_COMPONENT) != 0;
}

}  // namespace

absl::StatusOr<DecodedText> DecodeText(std::string bytes) {
  constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
  if (bytes.starts_with(kByteOrderMark)) bytes.erase(0, kByteOrderMark.size());
  DecodedText text;
  if (const char* encoding = GuessEncoding(bytes)) {
    if (bytes.size() > std::numeric_limits<int32_t>::max() / 3) {
      return Invalid("it is not UTF-8, and too large to convert. Save it as UTF-8.");
    }
    icu::UnicodeString(bytes.data(), static_cast<int32_t>(bytes.size()), encoding)
        .toUTF8String(text.utf8);
    text.guessed = !std::string_view(encoding).starts_with("UTF");
    if (text.utf8.starts_with(kByteOrderMark)) text.utf8.erase(0, kByteOrderMark.size());
  } else {
    text.utf8 = std::move(bytes);
  }
  if (text.utf8.find('\0') != std::string::npos) {
    return Invalid("it holds binary data, not text. Save it as UTF-8 text.");
  }
  ABSL_ASSIGN_OR_RETURN(text.utf8, ToNfc(std::move(text.utf8)));
  return text;
}

std::string Printable(std::string_view text) {
  std::string shown;
  for (size_t at = 0; at < text.size();) {
    const size_t start = at;
    const UChar32 point = NextCodePoint(text, at);
    const std::string_view bytes = text.substr(start, at - start);
    if (point >= 0 && IsPrintable(point)) {
      shown += bytes;
      continue;
    }
    for (const char byte : bytes) {
      absl::StrAppendFormat(&shown, "\\x%02x", static_cast<uint8_t>(byte));
    }
  }
  return shown;
}

bool IsAlphanumeric(std::string_view text, std::string_view extra) {
  for (size_t at = 0; at < text.size();) {
    const UChar32 point = NextCodePoint(text, at);
    if (point < 0) return false;
    if (point < 0x80 && extra.find(static_cast<char>(point)) != std::string_view::npos) continue;
    if ((U_GET_GC_MASK(point) & (U_GC_L_MASK | U_GC_M_MASK | U_GC_ND_MASK)) == 0) return false;
  }
  return true;
}

}  // namespace cleave
