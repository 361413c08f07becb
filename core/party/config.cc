#include "core/party/config.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"

#include "core/base/fields.h"
#include "core/base/status.h"
#include "core/base/text.h"

namespace cleave {

absl::StatusOr<Config> ReadConfig(const Path& file) {
  ABSL_ASSIGN_OR_RETURN(const Json document, ReadDocument(file));
  Fields fields(document, "");
  Config config;
  config.name = fields.Name("name", "party's name");
  config.listen = ReadAddress(fields, "listen");
  config.advertise = ReadAddress(fields, "advertise");
  if (fields.Text("threads", "auto") != "auto")
    config.threads = static_cast<int>(fields.Int("threads", {1, 1024}));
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
  if (!config.advertise.empty()) document["advertise"] = config.advertise;
  document["threads"] = config.threads ? Json(*config.threads) : Json("auto");
  if (!config.metrics.empty()) document["metrics"] = config.metrics;
  document["log"] = config.log == LogFormat::kJson ? "json" : "text";
  document["device"] = config.device;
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

}  // namespace cleave
