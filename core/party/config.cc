#include "core/party/config.h"

#include <algorithm>
#include <cmath>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"

#include "core/base/fields.h"
#include "core/base/status.h"
#include "core/base/text.h"

namespace cleave {
namespace {

// Returns nullopt unless the size has a unit.
std::optional<int64_t> ParseSize(std::string_view spelling) {
  constexpr std::pair<std::string_view, double> kUnits[] = {
      {"kib", 0x1p10}, {"mib", 0x1p20}, {"gib", 0x1p30}, {"ki", 0x1p10},
      {"mi", 0x1p20},  {"gi", 0x1p30},  {"kb", 1e3},     {"mb", 1e6},
      {"gb", 1e9},     {"k", 1e3},      {"m", 1e6},      {"g", 1e9}};
  const std::string text = absl::AsciiStrToLower(spelling);
  for (const auto& [unit, bytes] : kUnits) {
    std::string_view digits = text;
    if (!absl::ConsumeSuffix(&digits, unit)) continue;
    const double count = ParseNumber(absl::StripAsciiWhitespace(digits)).value_or(-1);
    if (count >= 0 && count <= 1e9) return std::llround(count * bytes);
  }
  return std::nullopt;
}

std::optional<int64_t> ReadMemory(Fields& fields) {
  const std::string text = fields.Text("memory", "auto");
  const std::optional<int64_t> bytes = ParseSize(text);
  if (!bytes && absl::AsciiStrToLower(text) != "auto")
    fields.Fail("memory", "expected auto, or a size with its unit, as in 500MB or 4GB.");
  return bytes;
}

void ReadDuration(Fields& fields, std::string_view key, absl::Duration& duration) {
  if (!fields.Has(key)) return;
  if (absl::ParseDuration(fields.Text(key), &duration) && duration >= absl::ZeroDuration()) return;
  fields.Fail(key, "expected a time in s, m or h, as in 30s, 10m or 48h, or inf.");
}

Limits ReadLimits(Fields& fields) {
  Json given = fields.Optional("limits");
  for (Json& value : given) {
    if (!value.is_string()) continue;
    if (const std::optional<int64_t> size = ParseSize(value.get<std::string>())) value = *size;
  }
  Fields own(given, "limits");
  Limits limits;
  for (const auto& [name, limit, most] : kLimits)
    limits.*limit = own.Int(name, {1, most}, limits.*limit);
  fields.Fail(own.Finish());
  return limits;
}

ReplicationConfig ReadReplication(Fields& config) {
  Fields fields(config.Optional("replication"), "replication");
  ReplicationConfig own = {ReadAddress(fields, "listen"), ReadAddress(fields, "primary")};
  own.key_file = fields.Text("key_file", own.key_file);
  if (fields.Has("name")) own.name = fields.Name("name", "replica's name");
  ReadDuration(fields, "max_lag", own.max_lag);
  if (own.max_lag < absl::Seconds(1) || own.max_lag > absl::Hours(7 * 24))
    fields.Fail("max_lag", "expected a time from 1s to 168h.");
  if (own.is_replica() && fields.Has("max_lag"))
    fields.Fail("max_lag", "a replica has its primary's. Set it there.");
  if (config.Has("replication") && own.listen.empty() == own.primary.empty())
    fields.Fail("", "give either `listen`, at the primary, or `primary`, at a replica.");
  config.Fail(fields.Finish());
  return own;
}

WorkersConfig ReadWorkers(Fields& config) {
  constexpr int64_t kMostWorkers = 1024;
  WorkersConfig own;
  if (!config.Optional("workers").is_object()) {
    own.count = config.Int("workers", {0, kMostWorkers}, 0);
    return own;
  }
  Fields fields(config.Optional("workers"), "workers");
  own.hosts = fields.Texts("hosts");
  for (size_t i = 0; i < own.hosts.size(); ++i) {
    const std::string& host = own.hosts[i];
    if (CheckAddress(host + ":1").ok() && absl::ascii_isalnum(host[0])) continue;
    fields.Fail(Indexed("hosts", i),
                Quoted(host) + " is not a host. Give a name or an IPv4 address, without a port.");
  }
  own.count = fields.Int("count", {1, kMostWorkers},
                         own.hosts.empty() ? std::nullopt : std::optional(std::ssize(own.hosts)));
  own.launcher = fields.Texts("launcher");
  if (!fields.Optional("launcher").is_array() && !own.launcher.empty())
    own.launcher = absl::StrSplit(std::string(own.launcher[0]), ' ', absl::SkipEmpty());
  own.program = fields.Text("program", "");
  own.threads = fields.Int("threads", {1, 1024}, own.threads);
  own.device = fields.Word("device", {"cpu", "cuda"});
  config.Fail(fields.Finish());
  return own;
}

}  // namespace

absl::StatusOr<Config> ReadConfig(const Path& file) {
  ABSL_ASSIGN_OR_RETURN(const Json document, ReadDocument(file));
  Fields fields(document, "");
  Config config;
  config.name = fields.Name("name", "party's name");
  config.listen = ReadAddress(fields, "listen");
  config.advertise = ReadAddresses(fields, "advertise", config.advertised_replicas);
  if (fields.Text("threads", "auto") != "auto")
    config.threads = static_cast<int>(fields.Int("threads", {1, 1024}));
  config.memory = ReadMemory(fields);
  config.jobs = fields.Int("jobs", {1, 1024}, config.jobs);
  ReadDuration(fields, "retry", config.retry);
  ReadDuration(fields, "checkpoint", config.checkpoint);
  config.limits = ReadLimits(fields);
  config.protect = Mandate::Read(fields);
  config.written_protect = fields.Optional("protect");
  config.replication = ReadReplication(fields);
  config.workers = ReadWorkers(fields);
  config.scoring = ReadAddress(fields, "scoring");
  config.http = ReadAddress(fields, "http");
  config.http_behind_proxy = fields.Bool("http_behind_proxy", config.http_behind_proxy);
  config.metrics = ReadAddress(fields, "metrics");
  if (fields.Word("log", {"text", "json"}) == "json") config.log = LogFormat::kJson;
  config.device = fields.Text("device", config.device);
  config.rehearsal = fields.Bool("rehearsal", config.rehearsal);
  ABSL_RETURN_IF_ERROR(At(file.string(), fields.Finish()));
  return config;
}

std::string FormatConfig(const Config& config) {
  Json document = {{"name", config.name}};
  if (!config.listen.empty()) document["listen"] = config.listen;
  if (!config.advertise.empty())
    document["advertise"] = AddressesJson(config.advertise, config.advertised_replicas);
  document["threads"] = config.threads ? Json(*config.threads) : Json("auto");
  document["memory"] = config.memory ? absl::StrCat(*config.memory / 1'000'000, "MB") : "auto";
  if (!config.metrics.empty()) document["metrics"] = config.metrics;
  document["log"] = config.log == LogFormat::kJson ? "json" : "text";
  document["device"] = config.device;
  if (config.retry != Config().retry) document["retry"] = absl::FormatDuration(config.retry);
  for (const auto& [name, limit, most] : kLimits) {
    if (config.limits.*limit != Limits().*limit) document["limits"][name] = config.limits.*limit;
  }
  if (config.rehearsal) document["rehearsal"] = true;
  return ToYaml(document);
}

absl::Status CheckAddress(std::string_view address) {
  const size_t colon = address.rfind(':');
  std::string_view host = address.substr(0, colon);
  const std::string_view digits = colon == std::string_view::npos ? "" : address.substr(colon + 1);
  const bool bracketed = host.starts_with('[') && host.ends_with(']');
  if (bracketed) host = host.substr(1, host.size() - 2);
  const auto fits = [&](char letter) {
    return bracketed
               ? absl::ascii_isxdigit(letter) || letter == ':' || letter == '.'
               : absl::ascii_isalnum(letter) || letter == '-' || letter == '.' || letter == '_';
  };
  int port = 0;
  if (!host.empty() && std::ranges::all_of(host, fits) &&
      std::ranges::all_of(digits, absl::ascii_isdigit) && absl::SimpleAtoi(digits, &port) &&
      port >= 1 && port <= 65535) {
    return absl::OkStatus();
  }
  return Invalid(Quoted(address), " is not an address. Write HOST:PORT, with a port from 1 to ",
                 "65535, as in 0.0.0.0:7443 or [::1]:7443.");
}

std::string ReadAddress(Fields& fields, std::string_view key) {
  std::string address = fields.Text(key, "");
  const absl::Status checked = address.empty() ? absl::OkStatus() : CheckAddress(address);
  if (!checked.ok()) fields.Fail(key, checked.message());
  return address;
}

std::string ReadAddresses(Fields& fields, std::string_view key,
                          std::vector<std::string>& replicas) {
  if (!fields.Optional(key).is_array()) return ReadAddress(fields, key);
  const std::vector<std::string> all = fields.Texts(key);
  for (size_t i = 0; i < all.size(); ++i) {
    if (const absl::Status checked = CheckAddress(all[i]); !checked.ok())
      fields.Fail(Indexed(key, i), checked.message());
  }
  if (all.size() > 1 + kMostReplicas)
    fields.Fail(key, absl::StrCat("it may list a primary and up to ", kMostReplicas, " replicas."));
  if (all.empty()) return "";
  replicas.assign(all.begin() + 1, all.end());
  return all[0];
}

Json AddressesJson(const std::string& primary, const std::vector<std::string>& replicas) {
  if (replicas.empty()) return primary;
  Json all = replicas;
  all.insert(all.begin(), primary);
  return all;
}

}  // namespace cleave
