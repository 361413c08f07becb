// A party's TLS identity. Peers pin the certificate itself, so no certificate authority or host
// name is involved.
#pragma once

#include <chrono>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "absl/time/time.h"

#include "core/base/files.h"
#include "core/base/hash.h"

namespace cleave {

struct Identity {
  // Both in PEM.
  std::string private_key;
  std::string certificate;
};

// A fresh P-256 key, and a self-signed certificate for it that expires `lifetime` from now.
absl::StatusOr<Identity> MakeIdentity(std::string_view name,
                                      std::chrono::days lifetime = std::chrono::days(3650));

// An Ed25519 key and a certificate without an end, which are the same wherever `seed` is.
absl::StatusOr<Identity> DeriveIdentity(std::string_view name, const Digest& seed);

// Reads an identity from PEM files, such as those that an organisation's own authority issued. Of a
// chain, only the first certificate is kept. INVALID_ARGUMENT: they are not a pair that is valid
// now.
absl::StatusOr<Identity> ReadIdentity(const Path& key_file, const Path& certificate_file);

// DATA_LOSS: the key or the certificate cannot be read, or they do not belong together.
absl::Status CheckIdentity(const Identity& identity);

// The SHA-256 of a PEM certificate, as `openssl x509 -fingerprint -sha256` prints it.
// INVALID_ARGUMENT: it is not a certificate.
absl::StatusOr<std::string> Fingerprint(std::string_view certificate);

absl::StatusOr<std::string> Sign(const Identity& identity, std::string_view message);
// Whether the key of the PEM `certificate` made the untrusted `signature`.
bool Signed(std::string_view certificate, std::string_view message, std::string_view signature);

absl::StatusOr<absl::Time> Expiry(std::string_view certificate);

// FAILED_PRECONDITION: the certificate has expired, or is not valid yet.
absl::Status CheckValidNow(std::string_view certificate);

// INVALID_ARGUMENT: TLS 1.3 would refuse this certificate, for its kind of key, the key's size or
// its signature.
absl::Status CheckTlsAccepts(std::string_view certificate);

}  // namespace cleave
