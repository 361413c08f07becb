#include "core/base/document.h"

#include <algorithm>
#include <optional>
#include <set>
#include <sstream>
#include <utility>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_replace.h"
#include "yaml-cpp/eventhandler.h"
#include "yaml-cpp/yaml.h"

#include "core/base/status.h"
#include "core/base/text.h"
#include "core/base/unicode.h"

namespace cleave {
namespace {

absl::Status TooDeep(const Limits& limits) {
  return OverLimit("it is nested more than ", LimitText(&Limits::job_depth, "levels deep", limits),
                   ". Flatten it.");
}

absl::Status TooLarge(const Limits& limits) {
  return OverLimit("it is larger than ", LimitText(&Limits::job_bytes, "bytes", limits), ".");
}

absl::Status RepeatedKey(std::string_view key) {
  return Invalid("the key ", Quoted(key), " is given twice. Keep one.");
}

std::string LineOf(const YAML::Mark& mark) { return absl::StrCat("line ", mark.line + 1); }

Json ConvertScalar(const YAML::Node& node) {
  const std::string& text = node.Scalar();
  const bool plain = node.Tag() == "?";
  if (plain && (text == "true" || text == "false" || ParseNumber(text))) {
    Json value = Json::parse(text, nullptr, /*allow_exceptions=*/false);
    if (!value.is_discarded() && value.dump() == text) return value;
  }
  return text;
}

// Copies a YAML tree, in which aliases may repeat or loop.
class YamlConverter {
 public:
  explicit YamlConverter(const Limits& limits) : limits_(limits) {}

  absl::StatusOr<Json> Convert(const YAML::Node& node, int64_t depth) {
    if (depth > limits_.job_depth) return At(LineOf(node.Mark()), TooDeep(limits_));
    if (node.IsScalar()) bytes_ += std::ssize(node.Scalar());
    if (++values_ > limits_.job_values || bytes_ > 4 * limits_.job_bytes) {
      return OverLimit("it is too large once its aliases are expanded: above ",
                       LimitText(&Limits::job_values, "values", limits_),
                       ", or four times that of bytes. Use fewer.");
    }
    if (node.IsScalar()) return ConvertScalar(node);
    if (node.IsMap()) return ConvertMap(node, depth);
    if (!node.IsSequence()) return Json();
    Json list = Json::array();
    for (const YAML::Node& item : node) {
      ABSL_ASSIGN_OR_RETURN(list.emplace_back(), Convert(item, depth + 1));
    }
    return list;
  }

 private:
  absl::StatusOr<Json> ConvertMap(const YAML::Node& node, int64_t depth) {
    Json object = Json::object();
    Json inherited = Json::array();
    for (const auto& entry : node) {
      const std::string line = LineOf(entry.first.Mark());
      if (!entry.first.IsScalar()) return Invalid(line, ": a key must be plain text.");
      const std::string& key = entry.first.Scalar();
      if (object.contains(key)) return At(line, RepeatedKey(key));
      bytes_ += std::ssize(key);
      ABSL_ASSIGN_OR_RETURN(Json value, Convert(entry.second, depth + 1));
      if (key == "<<") {
        inherited = value.is_array() ? std::move(value) : Json::array({std::move(value)});
      } else {
        object[key] = std::move(value);
      }
    }
    for (const Json& parent : inherited) {
      if (!parent.is_object()) return Invalid(LineOf(node.Mark()), ": << needs an object.");
      for (const auto& [key, value] : parent.items()) object.emplace(key, Json(value));
    }
    return object;
  }

  const Limits& limits_;
  int64_t values_ = 0;
  int64_t bytes_ = 0;
};

// yaml-cpp does not accept a lone CR as a line end, or a no-break space (common in text pasted from
// a web page) as a space. This replaces both, but keeps no-break spaces within a name or after a
// quote.
std::string WithPlainSpacing(std::string_view text) {
  constexpr std::string_view kNoBreakSpace = "\u00A0";
  std::string plain;
  bool quoted = false;
  for (const char letter : absl::StrReplaceAll(text, {{"\r\n", "\n"}, {"\r", "\n"}})) {
    plain += letter;
    quoted = letter != '\n' && (quoted || letter == '"' || letter == '\'');
    if (quoted || !plain.ends_with(kNoBreakSpace)) continue;
    const size_t start = plain.size() - kNoBreakSpace.size();
    if (start == 0 || absl::StrContains("\n :,-", plain[start - 1])) {
      plain.replace(start, kNoBreakSpace.size(), " ");
    }
  }
  return plain;
}

// yaml-cpp reads a comma outside all brackets as an empty document without consuming it, so LoadAll
// would never end. This finds such a position.
class StallFinder final : public YAML::EventHandler {
 public:
  static std::optional<YAML::Mark> Find(const std::string& text) {
    std::istringstream stream(text);
    YAML::Parser parser(stream);
    StallFinder finder;
    for (int last = -1; parser.HandleNextDocument(finder); last = finder.start_.pos) {
      if (finder.start_.pos == last) return finder.start_;
    }
    return std::nullopt;
  }

  using Mark = const YAML::Mark&;
  using Text = const std::string&;
  using Style = YAML::EmitterStyle::value;

  void OnDocumentStart(Mark mark) override { start_ = mark; }
  void OnDocumentEnd() override {}
  void OnNull(Mark, YAML::anchor_t) override {}
  void OnAlias(Mark, YAML::anchor_t) override {}
  void OnScalar(Mark, Text, YAML::anchor_t, Text) override {}
  void OnSequenceStart(Mark, Text, YAML::anchor_t, Style) override {}
  void OnSequenceEnd() override {}
  void OnMapStart(Mark, Text, YAML::anchor_t, Style) override {}
  void OnMapEnd() override {}

 private:
  YAML::Mark start_;
};

absl::StatusOr<Json> ParseYaml(const std::string& text, const Limits& limits) {
  try {
    const std::string plain = WithPlainSpacing(text);
    if (const std::optional<YAML::Mark> stall = StallFinder::Find(plain)) {
      return Invalid(LineOf(*stall), ", column ", stall->column + 1,
                     ": a comma or the like stands outside all brackets. Remove it.");
    }
    std::vector<YAML::Node> documents = YAML::LoadAll(plain);
    std::erase_if(documents, [](const YAML::Node& document) { return document.IsNull(); });
    if (documents.empty()) return Invalid("it is empty.");
    if (documents.size() > 1) {
      return Invalid(LineOf(documents[1].Mark()), ": a second document starts here. Keep one.");
    }
    return YamlConverter(limits).Convert(documents[0], 0);
  } catch (const YAML::Exception& error) {
    return Invalid(LineOf(error.mark), ", column ", error.mark.column + 1, ": ",
                   Printable(error.msg),
                   ". Check the brackets, quotes and indentation (spaces, not tabs) up to there.");
  }
}

// `text` is known to be well formed.
absl::StatusOr<Json> ParseJson(const std::string& text, const Limits& limits) {
  absl::Status status;
  std::vector<std::set<std::string>> keys(limits.job_depth + 2);
  const auto check = [&](int depth, Json::parse_event_t event, const Json& parsed) {
    if (depth > limits.job_depth) {
      status.Update(TooDeep(limits));
    } else if (event == Json::parse_event_t::object_start) {
      keys[depth + 1].clear();
    } else if (event == Json::parse_event_t::key) {
      const auto& key = parsed.get_ref<const std::string&>();
      if (!keys[depth].insert(key).second) status.Update(RepeatedKey(key));
    }
    return status.ok();
  };
  Json value = Json::parse(text, check, /*allow_exceptions=*/true, /*ignore_comments=*/true);
  ABSL_RETURN_IF_ERROR(status);
  return value;
}

bool HoldsObjects(const Json& value) {
  return value.is_structured() && std::ranges::any_of(value, [](const Json& item) {
           return item.is_object() || HoldsObjects(item);
         });
}

void EmitYaml(const Json& value, bool root, YAML::Emitter& out) {
  if (value.is_null()) {
    out << YAML::LowerNull << YAML::Null;
  } else if (!value.is_structured()) {
    const std::string text = value.is_string() ? value.get<std::string>() : value.dump();
    if (absl::StrContains(text, '\n')) out << YAML::Literal;
    out << text;
  } else {
    if (!root && !HoldsObjects(value)) out << YAML::Flow;
    out << (value.is_array() ? YAML::BeginSeq : YAML::BeginMap);
    for (const auto& [key, item] : value.items()) {
      if (value.is_object()) out << key;
      EmitYaml(item, /*root=*/false, out);
    }
    out << (value.is_array() ? YAML::EndSeq : YAML::EndMap);
  }
}

}  // namespace

absl::StatusOr<Json> ParseDocument(std::string_view bytes, const Limits& limits) {
  if (std::ssize(bytes) > limits.job_bytes) return TooLarge(limits);
  ABSL_ASSIGN_OR_RETURN(const std::string text, DecodeText(bytes));
  // yaml-cpp refuses some valid JSON, such as escaped surrogate pairs.
  return Json::accept(text, /*ignore_comments=*/true) ? ParseJson(text, limits)
                                                      : ParseYaml(text, limits);
}

absl::StatusOr<Json> ReadDocument(const Path& path) {
  ABSL_ASSIGN_OR_RETURN(const std::string bytes, ReadFile(path, Limits().job_bytes));
  return At(path.string(), ParseDocument(bytes, Limits()));
}

absl::StatusOr<std::string> ReadJobFile(const Path& path) {
  const Limits& limits = CurrentLimits();
  std::error_code error;
  const auto size = static_cast<int64_t>(file_size(path, error));
  if (!error && size > limits.job_bytes) return At(path.string(), TooLarge(limits));
  return ReadFile(path, limits.job_bytes);
}

std::string ToYaml(const Json& object) {
  YAML::Emitter out;
  EmitYaml(object, /*root=*/true, out);
  return absl::StrCat(out.c_str(), "\n");
}

}  // namespace cleave
