#include "core/owner/receipt.h"

#include <algorithm>

#include "absl/strings/str_join.h"

#include "core/base/text.h"

namespace cleave {
namespace {

std::string FoundSentence(const ErasureReceipt& receipt) {
  if (!receipt.found) return "The table could not be read, to check that it has them.";
  if (*receipt.found == receipt.people) return "The table has all of them.";
  std::vector<std::string> places(receipt.not_found.size());
  std::ranges::transform(receipt.not_found, places.begin(),
                         [](int64_t place) { return absl::StrCat(place); });
  return absl::StrCat("The table has ", WithCommas(*receipt.found),
                      " of them. Check the ids at these places in your list: ", Listed(places, 20),
                      ". They stay forgotten if they turn up later.");
}

std::vector<std::string> ReceiptCautions(const ErasureReceipt& receipt) {
  std::vector<std::string> cautions = {
      "This does not take them out of the weights of any model. For that, delete the model at "
      "every party, and train a new one.",
      "It does not change the source of the table, or take back what has been sent. Other datasets "
      "are not affected."};
  if (!receipt.unfinished.empty()) {
    cautions.push_back(
        absl::StrCat("These jobs had read the table already: ", Listed(receipt.unfinished, 100),
                     ". Cancel them, or they may go on training on these people."));
  }
  return cautions;
}

}  // namespace

std::string ReceiptText(const ErasureReceipt& receipt) {
  std::string text = absl::StrCat(
      "Receipt for an erasure at ", receipt.party, ", ", receipt.entry.time, "\n",
      Counted(receipt.people, "id"), " of the dataset ", receipt.dataset,
      " will be kept out of every later job, prediction and live score.\n", FoundSentence(receipt),
      "\nAudit log: entry ", receipt.entry.number, ", with the hash ", receipt.head.hash, "\n\n");
  std::vector<std::vector<std::string>> table = {
      {"JOB", "LEADER", "TRAINED ON THEM", "THIS PART", "NAME"}};
  for (const AffectedModel& model : receipt.models) {
    table.push_back({model.job, model.leader, model.certain ? "yes" : "perhaps",
                     model.deleted ? "deleted" : "kept", model.name});
  }
  text += receipt.models.empty() ? "No model here was trained on them."
                                 : "Models that were trained on them:\n" + Aligned(table);
  return absl::StrCat(text, "\n\n", absl::StrJoin(ReceiptCautions(receipt), "\n"));
}

Json ReceiptJson(const ErasureReceipt& receipt) {
  Json json = {{"party", receipt.party},
               {"time", receipt.entry.time},
               {"dataset", receipt.dataset},
               {"forgotten", receipt.people},
               {"found", receipt.found ? Json(*receipt.found) : Json()},
               {"not_found", receipt.not_found},
               {"audit_entry", receipt.entry.number},
               {"audit_hash", receipt.head.hash},
               {"models", Json::array()},
               {"unfinished_jobs", receipt.unfinished},
               {"cautions", ReceiptCautions(receipt)}};
  for (const AffectedModel& model : receipt.models) {
    json["models"].push_back({{"job", model.job},
                              {"name", model.name},
                              {"leader", model.leader},
                              {"certain", model.certain},
                              {"deleted", model.deleted}});
  }
  return json;
}

}  // namespace cleave
