// BLAKE2b hashing, and the initialisation that every use of libsodium needs.
#pragma once

#include <array>
#include <cstdint>
#include <initializer_list>
#include <span>
#include <string_view>

namespace cleave {

using Digest = std::array<uint8_t, 32>;

// Call before any libsodium function. Cheap, and safe from any thread.
void InitSodium();

// A digest of the sequence `parts`: ("ab", "c") and ("a", "bc") differ.
Digest Hash(std::initializer_list<std::string_view> parts);

inline std::string_view AsChars(std::span<const uint8_t> bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

inline const uint8_t* AsBytes(std::string_view chars) {
  return reinterpret_cast<const uint8_t*>(chars.data());
}

}  // namespace cleave
