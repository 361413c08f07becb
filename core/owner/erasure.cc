#include "core/owner/erasure.h"

#include <algorithm>
#include <set>
#include <vector>

#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"

#include "core/base/fields.h"
#include "core/base/status.h"
#include "core/base/text.h"

namespace cleave {
namespace {

using KeySet = std::set<std::string, std::less<>>;

// Whether this party's block of the job names the dataset.
absl::StatusOr<bool> UsesDataset(const PartyFolder& party, const v1::Job& job,
                                 const std::string& dataset) {
  Json blocks = Json::array();
  if (job.role() == v1::ROLE_LEADER) {
    ABSL_ASSIGN_OR_RETURN(const v1::TrainRequest request, party.jobs().RequestOf(job.id()));
    blocks = ParseDocument(request.job()).value_or(Json::object()).value("parties", blocks);
  } else if (!job.assignment().empty()) {
    blocks.push_back(Json::parse(job.assignment()).at("party"));
  }
  return std::ranges::any_of(blocks, [&](const Json& block) {
    Fields fields(block, "");
    return (job.role() != v1::ROLE_LEADER || fields.Has("label")) &&
           (fields.Text("dataset", "") == dataset ||
            fields.Text("validation_dataset", "") == dataset);
  });
}

// Nothing if the split cannot be read.
std::optional<bool> SplitHasAny(const PartyFolder& party, const v1::Job& job, const KeySet& keys) {
  const absl::StatusOr<v1::SplitIds> split = party.jobs().LoadSplit(job.id());
  if (!split.ok()) return std::nullopt;
  const auto has_any = [&](const auto& side) {
    return std::ranges::any_of(side, [&](const std::string& key) { return keys.contains(key); });
  };
  return has_any(split->train()) || has_any(split->validation()) || has_any(split->test());
}

absl::Status ListAffectedJobs(const PartyFolder& party, const KeySet& keys,
                              ErasureReceipt& receipt) {
  People people(keys.size());
  std::ranges::transform(keys, people.begin(),
                         PersonHasher::OfKeys(party.secret(), receipt.dataset));
  ABSL_ASSIGN_OR_RETURN(const auto on_record, party.usage().JobsOn(receipt.dataset));
  ABSL_ASSIGN_OR_RETURN(const auto trained, party.usage().JobsOn(receipt.dataset, people));
  ABSL_ASSIGN_OR_RETURN(const absl::Time new_rule, party.datasets().IdRuleChanged(receipt.dataset));
  return party.jobs().ForEach([&](const v1::Job& job) -> absl::Status {
    if (job.align_only() || job.has_failure()) return absl::OkStatus();
    ABSL_ASSIGN_OR_RETURN(const bool uses, UsesDataset(party, job, receipt.dataset));
    if (!job.has_ended()) {
      if (uses && !job.inputs().empty()) receipt.unfinished.push_back(job.id());
      return absl::OkStatus();
    }
    std::optional<bool> has = false;
    if (uses && job.role() == v1::ROLE_LEADER) {
      has = SplitHasAny(party, job, keys);
    } else if (uses) {
      has = on_record.contains(job.id()) ? std::optional(trained.contains(job.id())) : std::nullopt;
    }
    const absl::Time created =
        absl::FromUnixSeconds(job.created().seconds()) + absl::Nanoseconds(job.created().nanos());
    if (uses && has == false && created < new_rule) has.reset();
    // A warm start takes over what the earlier model has learnt.
    const auto start = std::ranges::find(receipt.models, job.from_job_id(), &AffectedModel::job);
    const bool inherits = start != receipt.models.end();
    const bool certain = has == true || (inherits && start->certain);
    if (has != false || inherits)
      receipt.models.push_back({job.id(), job.name(), job.leader(), certain, job.deleted()});
    return absl::OkStatus();
  });
}

// Also stores the ids as the table writes them, where they were given in another form.
absl::Status FindInTable(const PartyFolder& party, std::span<const std::string> keys,
                         std::span<const std::string> ids, ErasureReceipt& receipt) {
  const absl::StatusOr<Dataset> table = party.datasets().Unfiltered().Read(receipt.dataset);
  if (!table.ok()) return absl::OkStatus();
  KeySet known(ids.begin(), ids.end());
  std::vector<std::string> other_forms;
  KeySet found;
  for (size_t i = 0; i < keys.size(); ++i) {
    const std::span<const int64_t> rows = table->RowsOf(keys[i]);
    if (rows.empty()) {
      receipt.not_found.push_back(static_cast<int64_t>(i) + 1);
    } else {
      found.insert(keys[i]);
    }
    for (const int64_t row : rows) {
      if (known.insert(table->Id(row)).second) other_forms.push_back(table->Id(row));
    }
  }
  receipt.found = std::ssize(found);
  if (other_forms.empty()) return absl::OkStatus();
  return party.database().Transact([&](Database& transaction) {
    return Erasures(transaction, party.secret()).Add(receipt.dataset, {}, other_forms);
  });
}

}  // namespace

std::vector<std::string> IdsOnLines(std::string_view text) {
  std::vector<std::string> ids = absl::StrSplit(absl::StripPrefix(text, "\xEF\xBB\xBF"),
                                                absl::ByAnyChar("\r\n"), absl::SkipWhitespace());
  // As a column of a CSV file has them.
  for (std::string& id : ids) {
    if (id.starts_with('"') && id.find('"', 1) == id.size() - 1) id = id.substr(1, id.size() - 2);
  }
  return ids;
}

absl::StatusOr<ErasureReceipt> Forget(const PartyFolder& party, const std::string& dataset,
                                      std::span<const std::string> ids) {
  ABSL_ASSIGN_OR_RETURN(const DatasetSource source, party.datasets().Source(dataset));
  const TableOptions& options = source.options;
  ABSL_ASSIGN_OR_RETURN(const IdRule rule,
                        IdRule::Parse(options.id_rule, options.id, options.id_key));
  if (ids.empty()) return Invalid("give the id of at least one person to forget.");
  std::vector<std::string> listed_keys;
  for (const std::string& id : ids) {
    ABSL_ASSIGN_OR_RETURN(listed_keys.emplace_back(), At(Quoted(id), rule.KeyOf(id)));
  }
  const KeySet keys(listed_keys.begin(), listed_keys.end());
  ErasureReceipt receipt = {party.name(), dataset, std::ssize(keys)};
  ABSL_RETURN_IF_ERROR(party.database().Transact([&](Database& transaction) -> absl::Status {
    const Stores stores(transaction, party.folder());
    ABSL_RETURN_IF_ERROR(stores.Change(
        {.action = "forget", .dataset = dataset, .detail = Counted(receipt.people, "id")},
        [&](const Stores&) {
          return Erasures(transaction, party.secret())
              .Add(dataset, std::vector(keys.begin(), keys.end()), ids);
        }));
    ABSL_ASSIGN_OR_RETURN(const auto latest,
                          stores.audit().Find({.newest_first = true, .limit = 1}));
    receipt.entry = latest.at(0);
    ABSL_ASSIGN_OR_RETURN(receipt.head, AuditChain(transaction).Head());
    return absl::OkStatus();
  }));
  absl::Status listed = FindInTable(party, listed_keys, ids, receipt);
  listed.Update(ListAffectedJobs(party, keys, receipt));
  ABSL_RETURN_IF_ERROR(At("they are forgotten, but there is no receipt. Run this again", listed));
  return receipt;
}

}  // namespace cleave
