#include "core/job/fate_import.h"

#include <algorithm>
#include <set>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_split.h"

#include "core/base/fields.h"
#include "core/base/status.h"
#include "core/base/text.h"
#include "core/base/unicode.h"
#include "core/job/job.h"
#include "core/nn/forms.h"

namespace cleave {
namespace {

// Null if there is none.
const Json& Child(const Json& object, std::string_view key) {
  static const Json kAbsent;
  return object.contains(key) ? object.at(key) : kAbsent;
}

// Looks settings up, and remembers which were taken.
class Conf {
 public:
  explicit Conf(const Json& root) : root_(root) {}

  const Json& Take(const Json& object, std::string_view key) {
    return **taken_.insert(&Child(object, key)).first;
  }

  // Looks up a setting of the party's first component whose name starts with `component` (reader_0
  // before reader_1). `keys` are the path to the setting. The party's own value takes priority over
  // the common one.
  const Json& Take(std::string_view role, size_t index, std::string_view component,
                   std::initializer_list<std::string_view> keys) {
    const Json& parameters = Child(root_, "component_parameters");
    std::vector<const Json*> scopes;
    for (const auto& [indices, scope] : Child(Child(parameters, "role"), role).items()) {
      const std::set<std::string> listed = absl::StrSplit(indices, '|');
      if (listed.contains(absl::StrCat(index)) || indices == "all") scopes.push_back(&scope);
    }
    scopes.push_back(&Child(parameters, "common"));
    std::set<std::string> names;
    for (const Json* scope : scopes) {
      for (const auto& [name, settings] : scope->items()) {
        if (name.starts_with(component)) names.insert(name);
      }
    }
    for (const Json* scope : scopes) {
      const Json* value = &Child(*scope, names.empty() ? "" : *names.begin());
      for (const std::string_view key : keys) value = &Child(*value, key);
      if (!value->is_null()) return **taken_.insert(value).first;
    }
    return Child(Json(), "");
  }

  void ListUntaken(const Json& value, const std::string& place,
                   std::vector<std::string>& out) const {
    if (taken_.contains(&value) || value.empty()) return;
    if (!value.is_object()) {
      out.push_back(absl::StrCat(place, " = ", value.is_array() ? "[...]" : Described(value)));
      return;
    }
    for (const auto& [key, child] : value.items()) {
      ListUntaken(child, absl::StrCat(place, place.empty() ? "" : ".", Printable(key)), out);
    }
  }

 private:
  const Json& root_;
  std::set<const Json*> taken_;
};

constexpr std::string_view kNetworkComponent = "hetero_nn";

// Removes the keys that FATE writes out but that carry no information.
Json Tidied(Json dict) {
  if (!dict.is_object()) return dict;
  for (const char* key : {"inplace", "config_type"}) dict.erase(key);
  Json tidied = Json::object();
  for (const char* key : {"layer", "op", "optimizer", "loss_fn"}) {
    if (dict.contains(key)) tidied[key] = dict[key];
  }
  for (const auto& [key, value] : dict.items()) {
    // A null momentum asks BatchNorm for a plain average.
    if (!value.empty() || key == "momentum") tidied[key] = value;
  }
  return tidied;
}

Json AsList(const Json& network) {
  const std::optional<std::vector<NetworkEntry>> entries = NetworkEntries(network, "");
  if (!entries) return Tidied(network);
  Json list = Json::array();
  for (const NetworkEntry& entry : *entries) list.push_back(AsList(*entry.definition));
  return list;
}

// FATE also takes a bare name.
Json OptimizerDict(const Json& given) {
  return given.is_string() ? Json{{"optimizer", given}, {"lr", 0.01}} : Tidied(given);
}

Json ImportParty(Conf& conf, std::string_view role, size_t index, std::vector<std::string>& notes) {
  const std::string name = absl::StrCat(role, index == 0 ? "" : absl::StrCat(index));
  Json party = {{"name", name}, {"dataset", name}};
  const Json& table = conf.Take(role, index, "reader", {"table", "name"});
  if (table.is_string() && CheckName("", table.get<std::string>()).ok()) {
    party["dataset"] = table;
  } else if (!table.is_null()) {
    notes.push_back(absl::StrCat("the table ", Described(table),
                                 ", which cannot name a dataset: ", name, "'s is called ", name));
  }
  const Json& label = conf.Take(role, index, "data_transform", {"label_name"});
  const bool labelled = conf.Take(role, index, "data_transform", {"with_label"}) == true;
  if (role == "guest" || labelled) {
    const Json column = label.is_null() ? Json("y") : label;
    party[role == "guest" ? "label" : "exclude"] = role == "guest" ? column : Json::array({column});
  }
  // FATE's network gets the numbers as they are.
  party["preprocess"] = "none";
  const Json& bottom = conf.Take(role, index, kNetworkComponent, {"bottom_nn_define"});
  if (!bottom.empty()) party["bottom"] = AsList(bottom);
  const Json& optimizer = conf.Take(role, index, kNetworkComponent, {"optimizer"});
  if (optimizer != conf.Take("guest", 0, kNetworkComponent, {"optimizer"})) {
    party["optimizer"] = OptimizerDict(optimizer);
  }
  return party;
}

// FATE's interactive layer is always encrypted, with a key of 1024 bits unless the conf says more.
absl::Status ImportEncryption(Conf& conf, Json& merge, std::vector<std::string>& notes) {
  const auto setting = [&](const char* key) -> Json {
    return conf.Take("guest", 0, kNetworkComponent, {"encrypt_param", key});
  };
  const Json given = {{"method", setting("method")}, {"key_length", setting("key_length")}};
  Fields fields(given, "encrypt_param");
  if (!absl::EqualsIgnoreCase(fields.Text("method", "Paillier"), "Paillier")) {
    notes.push_back(absl::StrCat("encrypt_param.method = ", Described(given["method"]),
                                 ": this job uses Paillier"));
  }
  const int64_t least = Encryption().key_bits;
  const int64_t bits = fields.Int("key_length", {.min = 1}, least);
  merge["encryption"] = "paillier";
  if (bits > least) merge["key_bits"] = bits;
  if (bits < least) {
    notes.push_back(absl::StrCat("encrypt_param.key_length = ", bits, ", which is too short to be ",
                                 "safe: this job's keys have ", least, " bits"));
  }
  return fields.Finish();
}

absl::StatusOr<Json> ImportMerge(Conf& conf, Json& parties, std::vector<std::string>& notes) {
  const Json& given = conf.Take("guest", 0, kNetworkComponent, {"interactive_layer_define"});
  const Json& layer = given.size() == 1 ? given.front() : given;
  if (Child(layer, "layer") != "InteractiveLayer") {
    return Invalid(
        "interactive_layer_define: expected one InteractiveLayer. Export the conf from "
        "FATE 1.10 or 1.11, with a PyTorch network.");
  }
  Fields fields(layer, "interactive_layer_define");
  Json merge = {{"kind", "interactive"}, {"out_dim", fields.Required("out_dim", "4")}};
  merge["activation"] = fields.IsNull("activation") ? "none" : fields.Text("activation", "relu");
  if (fields.Has("dropout")) merge["dropout"] = fields.Optional("dropout");
  if (!fields.Bool("need_guest", true) && parties[0].erase("bottom") > 0) {
    notes.emplace_back("the guest's bottom_nn_define, which need_guest: false leaves unused");
  }
  const bool biases[] = {fields.Bool("guest_bias", true), fields.Bool("host_bias", true)};
  for (size_t i = 0; (!biases[0] || !biases[1]) && i < parties.size(); ++i) {
    if (parties[i].contains("bottom")) merge["bias"].push_back(biases[i == 0 ? 0 : 1]);
  }
  if (!fields.Optional("initializer").empty())
    merge["initializer"] = fields.Optional("initializer");
  fields.Ignore({"layer"});
  for (const char* key : {"guest_dim", "host_dim", "host_num"}) {
    if (!fields.Has(key) ||
        (key == std::string_view("host_num") && layer[key] == parties.size() - 1))
      continue;
    notes.push_back(
        absl::StrCat(fields.Place(key), ", which here follows from the parties' bottom models"));
  }
  ABSL_RETURN_IF_ERROR(fields.Finish());
  const Json& lr = conf.Take("guest", 0, kNetworkComponent, {"interactive_layer_lr"});
  if (!lr.is_null()) merge["lr"] = lr;
  ABSL_RETURN_IF_ERROR(ImportEncryption(conf, merge, notes));
  return merge;
}

absl::StatusOr<Task> ImportTask(const Json& type, const Json& job) {
  if (type == "regression") return Task::kRegression;
  if (!type.is_null() && type != "classification") {
    return Invalid("task_type: expected classification or regression, but found ", Described(type),
                   ".");
  }
  Fields merge(job.at("merge"), "interactive_layer_define");
  const int64_t merged = merge.Int("out_dim", {.min = 1});
  ABSL_RETURN_IF_ERROR(merge.status());
  ABSL_ASSIGN_OR_RETURN(const Network top,
                        Network::Plan(job.at("top"), {{kBatch, merged}}, "top_nn_define"));
  ABSL_ASSIGN_OR_RETURN(const int64_t width, OutputWidth(top));
  return width > 2 ? Task::kMulticlass : Task::kBinary;
}

}  // namespace

absl::StatusOr<ImportedJob> ImportFateConf(const Json& document) {
  Conf conf(document);
  const auto setting = [&](std::string_view key) -> const Json& {
    return conf.Take("guest", 0, kNetworkComponent, {key});
  };
  const Json& guests = conf.Take(Child(document, "role"), "guest");
  const Json& hosts = conf.Take(Child(document, "role"), "host");
  if (guests.size() != 1 || hosts.empty() || setting("top_nn_define").empty()) {
    return Invalid(
        "it is not a FATE job conf for HeteroNN, which has one role.guest, a role.host, ",
        "and a component hetero_nn_0 with a top_nn_define. Give the conf, not the DSL.");
  }
  conf.Take(document, "dsl_version");

  std::vector<std::string> notes;
  Json parties = Json::array({ImportParty(conf, "guest", 0, notes)});
  for (size_t i = 0; i < hosts.size(); ++i) parties.push_back(ImportParty(conf, "host", i, notes));
  ABSL_ASSIGN_OR_RETURN(const Json merge, ImportMerge(conf, parties, notes));

  Json job = {{"name", "hetero_nn"}, {"task", nullptr}, {"seed", setting("seed")},
              {"parties", parties},  {"merge", merge},  {"top", AsList(setting("top_nn_define"))}};
  ABSL_ASSIGN_OR_RETURN(const Task task, ImportTask(setting("task_type"), job));
  job["task"] = TaskName(task);
  job["loss"] = Tidied(setting("loss"));
  job["optimizer"] = OptimizerDict(setting("optimizer"));
  job["train"] = Tidied({{"epochs", setting("epochs")}, {"batch_size", setting("batch_size")}});
  if (const Json& selector = setting("selector_param"); !Child(selector, "method").is_null()) {
    job["train"]["selector_param"] = Tidied(selector);
  }
  for (const char* key : {"seed", "loss", "optimizer", "train"}) {
    if (job[key].empty()) job.erase(key);
  }
  ABSL_RETURN_IF_ERROR(At("the job that it makes", ParseJob(job).status()));

  notes.emplace_back("training on every row: this job holds 20% out, unless train.validation is 0");
  conf.ListUntaken(document, "", notes);
  return ImportedJob{std::move(job), std::move(notes)};
}

}  // namespace cleave
