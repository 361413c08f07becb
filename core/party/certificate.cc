#include "core/party/certificate.h"

#include <algorithm>
#include <array>
#include <memory>

#include "absl/strings/str_format.h"
#include "openssl/bn.h"
#include "openssl/ec.h"
#include "openssl/err.h"
#include "openssl/evp.h"
#include "openssl/pem.h"
#include "openssl/ssl.h"
#include "openssl/x509v3.h"

#include "core/base/hash.h"
#include "core/base/status.h"

namespace cleave {
namespace {

template <typename T, auto kFree>
using Owned = std::unique_ptr<T, std::integral_constant<decltype(kFree), kFree>>;
using OwnedBio = Owned<BIO, &BIO_free_all>;
using OwnedCertificate = Owned<X509, &X509_free>;
using OwnedDigest = Owned<EVP_MD_CTX, &EVP_MD_CTX_free>;
using OwnedKey = Owned<EVP_PKEY, &EVP_PKEY_free>;

// Null if `pem` holds no such thing.
template <typename T>
T* ReadPem(std::string_view pem, T* (*read)(BIO*, T**, pem_password_cb*, void*)) {
  const OwnedBio source(BIO_new_mem_buf(pem.data(), static_cast<int>(pem.size())));
  // An empty password, so that an encrypted block cannot make OpenSSL ask for one.
  char password[] = "";
  T* const parsed = source ? read(source.get(), nullptr, nullptr, password) : nullptr;
  // gRPC reads this thread's queue of errors too.
  if (parsed == nullptr) ERR_clear_error();
  return parsed;
}

absl::StatusOr<OwnedCertificate> ParseCertificate(std::string_view pem) {
  OwnedCertificate certificate(ReadPem(pem, PEM_read_bio_X509));
  if (!certificate) return Invalid("this is not a PEM certificate. Ask for the card again.");
  return certificate;
}

std::string Contents(const OwnedBio& bio) {
  char* bytes = nullptr;
  const auto size = static_cast<size_t>(BIO_get_mem_data(bio.get(), &bytes));
  return {bytes, size};
}

absl::StatusOr<Identity> ToPem(const EVP_PKEY* key, const X509* certificate) {
  const OwnedBio key_pem(BIO_new(BIO_s_secmem()));
  const OwnedBio certificate_pem(BIO_new(BIO_s_mem()));
  if (!key_pem || !certificate_pem ||
      PEM_write_bio_PrivateKey(key_pem.get(), key, nullptr, nullptr, 0, nullptr, nullptr) != 1 ||
      PEM_write_bio_X509(certificate_pem.get(), certificate) != 1) {
    return absl::InternalError("OpenSSL could not write a key and a certificate.");
  }
  return Identity{Contents(key_pem), Contents(certificate_pem)};
}

// Whether TLS 1.3 has a signature scheme for this kind of key.
bool SignsInTls13(const EVP_PKEY* key) {
  const auto is = [&](const char* kind) { return EVP_PKEY_is_a(key, kind) == 1; };
  if (!is("EC")) return is("RSA") || is("RSA-PSS") || is("ED25519") || is("ED448");
  constexpr std::string_view kCurves[] = {"prime256v1", "secp384r1", "secp521r1"};
  std::array<char, 64> curve = {};
  return EVP_PKEY_get_group_name(key, curve.data(), curve.size(), nullptr) == 1 &&
         std::ranges::count(kCurves, curve.data()) > 0;
}

bool AddExtension(X509* certificate, int nid, const char* value) {
  const Owned<X509_EXTENSION, &X509_EXTENSION_free> extension(
      X509V3_EXT_conf_nid(nullptr, nullptr, nid, value));
  return extension && X509_add_ext(certificate, extension.get(), -1) == 1;
}

bool SetSerialAndDates(X509* certificate, int days) {
  const Owned<BIGNUM, &BN_free> serial(BN_new());
  // It starts a day early, for peers whose clocks are behind.
  return serial && BN_rand(serial.get(), 127, BN_RAND_TOP_ONE, BN_RAND_BOTTOM_ANY) == 1 &&
         BN_to_ASN1_INTEGER(serial.get(), X509_get_serialNumber(certificate)) != nullptr &&
         X509_time_adj_ex(X509_getm_notBefore(certificate), -1, 0, nullptr) != nullptr &&
         X509_time_adj_ex(X509_getm_notAfter(certificate), days, 0, nullptr) != nullptr;
}

// Without a digest, OpenSSL takes the usual one for the kind of key.
bool SelfSign(X509* certificate, EVP_PKEY* key, std::string_view name) {
  X509_NAME* const subject = X509_get_subject_name(certificate);
  return X509_set_version(certificate, X509_VERSION_3) == 1 &&
         X509_NAME_add_entry_by_txt(subject, "CN", MBSTRING_UTF8, AsBytes(name),
                                    static_cast<int>(name.size()), -1, 0) == 1 &&
         X509_set_issuer_name(certificate, subject) == 1 &&
         X509_set_pubkey(certificate, key) == 1 &&
         AddExtension(certificate, NID_basic_constraints, "critical,CA:FALSE") &&
         AddExtension(certificate, NID_ext_key_usage, "serverAuth,clientAuth") &&
         // An application's TLS library checks a name, and some look for it only here.
         AddExtension(certificate, NID_subject_alt_name, "DNS:cleave") &&
         X509_sign(certificate, key, nullptr) > 0;
}

}  // namespace

absl::StatusOr<Identity> MakeIdentity(std::string_view name, std::chrono::days lifetime) {
  const OwnedKey key(EVP_PKEY_Q_keygen(nullptr, nullptr, "EC", "P-256"));
  const OwnedCertificate certificate(X509_new());
  if (!key || !certificate ||
      !SetSerialAndDates(certificate.get(), static_cast<int>(lifetime.count())) ||
      !SelfSign(certificate.get(), key.get(), name)) {
    return absl::InternalError("OpenSSL could not make a key and a certificate.");
  }
  return ToPem(key.get(), certificate.get());
}

absl::StatusOr<Identity> DeriveIdentity(std::string_view name, const Digest& seed) {
  const OwnedKey key(
      EVP_PKEY_new_raw_private_key(EVP_PKEY_ED25519, nullptr, seed.data(), seed.size()));
  const OwnedCertificate certificate(X509_new());
  if (!key || !certificate || ASN1_INTEGER_set(X509_get_serialNumber(certificate.get()), 1) != 1 ||
      ASN1_TIME_set_string_X509(X509_getm_notBefore(certificate.get()), "20000101000000Z") != 1 ||
      ASN1_TIME_set_string_X509(X509_getm_notAfter(certificate.get()), "99991231235959Z") != 1 ||
      !SelfSign(certificate.get(), key.get(), name)) {
    return absl::InternalError("OpenSSL could not make a key and a certificate.");
  }
  return ToPem(key.get(), certificate.get());
}

absl::StatusOr<Identity> ReadIdentity(const Path& key_file, const Path& certificate_file) {
  constexpr int64_t kMostBytes = 1 << 20;
  ABSL_ASSIGN_OR_RETURN(const std::string key_text, ReadFile(key_file, kMostBytes));
  ABSL_ASSIGN_OR_RETURN(const std::string certificate_text, ReadFile(certificate_file, kMostBytes));
  const OwnedKey key(ReadPem(key_text, PEM_read_bio_PrivateKey));
  if (!key)
    return Invalid(
        key_file.string(),
        ": expected a private key in PEM, without a passphrase. Convert it with `openssl pkey`.");
  const OwnedCertificate certificate(ReadPem(certificate_text, PEM_read_bio_X509));
  if (!certificate)
    return Invalid(certificate_file.string(),
                   ": expected a certificate in PEM. Convert it with `openssl x509`.");
  // Re-encoded, because the certificate goes to peers and its file may hold the key too.
  ABSL_ASSIGN_OR_RETURN(Identity identity, ToPem(key.get(), certificate.get()));
  if (!CheckIdentity(identity).ok()) {
    return Invalid(certificate_file.string(), ": its first certificate is not for the key in ",
                   key_file.string(), ".");
  }
  if (const absl::Status valid = CheckValidNow(identity.certificate); !valid.ok()) {
    return Invalid(certificate_file.string(), ": ", valid.message());
  }
  ABSL_RETURN_IF_ERROR(At(certificate_file.string(), CheckTlsAccepts(identity.certificate)));
  return identity;
}

// Without a digest, OpenSSL takes the usual one for the kind of key.
absl::StatusOr<std::string> Sign(const Identity& identity, std::string_view message) {
  const OwnedKey key(ReadPem(identity.private_key, PEM_read_bio_PrivateKey));
  const OwnedDigest context(EVP_MD_CTX_new());
  size_t size = key ? EVP_PKEY_get_size(key.get()) : 0;
  std::vector<uint8_t> signature(size);
  if (key && context &&
      EVP_DigestSignInit(context.get(), nullptr, nullptr, nullptr, key.get()) == 1 &&
      EVP_DigestSign(context.get(), signature.data(), &size, AsBytes(message), message.size()) ==
          1) {
    return std::string(AsChars(signature).substr(0, size));
  }
  ERR_clear_error();
  return absl::InternalError("OpenSSL could not sign with this party's key.");
}

bool Signed(std::string_view certificate, std::string_view message, std::string_view signature) {
  const OwnedCertificate parsed(ReadPem(certificate, PEM_read_bio_X509));
  const OwnedDigest context(EVP_MD_CTX_new());
  const bool sound = parsed && context &&
                     EVP_DigestVerifyInit(context.get(), nullptr, nullptr, nullptr,
                                          X509_get0_pubkey(parsed.get())) == 1 &&
                     EVP_DigestVerify(context.get(), AsBytes(signature), signature.size(),
                                      AsBytes(message), message.size()) == 1;
  ERR_clear_error();
  return sound;
}

absl::StatusOr<absl::Time> Expiry(std::string_view certificate) {
  ABSL_ASSIGN_OR_RETURN(const OwnedCertificate parsed, ParseCertificate(certificate));
  std::tm end = {};
  if (ASN1_TIME_to_tm(X509_get0_notAfter(parsed.get()), &end) != 1)
    return Invalid("its dates cannot be read.");
  return absl::FromTM(end, absl::UTCTimeZone());
}

absl::Status CheckIdentity(const Identity& identity) {
  const OwnedCertificate certificate(ReadPem(identity.certificate, PEM_read_bio_X509));
  const OwnedKey key(ReadPem(identity.private_key, PEM_read_bio_PrivateKey));
  if (certificate && key && X509_check_private_key(certificate.get(), key.get()) == 1) {
    return absl::OkStatus();
  }
  return absl::DataLossError(
      "its key and its certificate are not a pair. Restore them from a backup.");
}

absl::StatusOr<std::string> Fingerprint(std::string_view certificate) {
  ABSL_ASSIGN_OR_RETURN(const OwnedCertificate parsed, ParseCertificate(certificate));
  std::array<uint8_t, 32> digest;
  if (X509_digest(parsed.get(), EVP_sha256(), digest.data(), nullptr) != 1) {
    return absl::InternalError("OpenSSL could not hash a certificate.");
  }
  std::string text;
  for (const uint8_t byte : digest) {
    absl::StrAppendFormat(&text, "%s%02X", text.empty() ? "" : ":", byte);
  }
  return text;
}

absl::Status CheckValidNow(std::string_view certificate) {
  ABSL_ASSIGN_OR_RETURN(const OwnedCertificate parsed, ParseCertificate(certificate));
  if (X509_cmp_current_time(X509_get0_notAfter(parsed.get())) <= 0) {
    return Refused("its certificate has expired.");
  }
  if (X509_cmp_current_time(X509_get0_notBefore(parsed.get())) >= 0) {
    return Refused("its certificate is not valid yet. Check both clocks.");
  }
  return absl::OkStatus();
}

absl::Status CheckTlsAccepts(std::string_view certificate) {
  ABSL_ASSIGN_OR_RETURN(const OwnedCertificate parsed, ParseCertificate(certificate));
  const EVP_PKEY* const key = X509_get0_pubkey(parsed.get());
  // This applies OpenSSL's security level, as it will be for a connection.
  const Owned<SSL_CTX, &SSL_CTX_free> context(SSL_CTX_new(TLS_method()));
  const bool accepted = key != nullptr && SignsInTls13(key) && context &&
                        SSL_CTX_use_certificate(context.get(), parsed.get()) == 1;
  ERR_clear_error();
  if (accepted) return absl::OkStatus();
  return Invalid(
      "TLS 1.3 refuses this certificate. Its key must be P-256, P-384, P-521, Ed25519, Ed448 or "
      "RSA of at least 2048 bits, and its signature stronger than SHA-1.");
}

}  // namespace cleave
