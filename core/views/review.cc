#include "core/views/review.h"

#include <algorithm>
#include <vector>

#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"

#include "core/base/text.h"
#include "core/party/grant.h"
#include "core/party/job_records.h"
#include "core/views/findings.h"

namespace cleave {
namespace {

using Review = v1::ReviewJobResponse;

struct ReviewSection {
  std::string heading;
  std::vector<std::string> paragraphs;
  std::vector<std::vector<std::string>> table;
};

Level LevelOf(const Review& review) { return FindLevel(review.level()).value_or(Level::kOpen); }

Grant GrantOf(const Review& review, const v1::ReviewedDataset& dataset) {
  return Grant::FromTerms(review.job().leader(), dataset.name(), Json::parse(dataset.terms()));
}

std::vector<std::string> WaitingUses(const v1::Job& job) {
  std::vector<std::string> datasets;
  for (const v1::ModelUse& use : job.uses()) {
    if (!use.has_approved()) datasets.push_back(use.dataset());
  }
  return datasets;
}

bool WaitsForOwner(const v1::Job& job) {
  return job.hold().approval() || !WaitingUses(job).empty();
}

ReviewSection WhoAsks(const Review& review) {
  const v1::Job& job = review.job();
  const std::string& dataset = review.datasets(0).name();
  std::string request =
      absl::StrCat(job.leader(), " asks to train a model on your dataset ", dataset, ".");
  if (job.align_only()) {
    request = absl::StrCat(job.leader(), " asks which of its people are also in your dataset ",
                           dataset, ". No model is trained.");
  } else if (const std::vector<std::string> uses = WaitingUses(job); !uses.empty()) {
    request = absl::StrCat(job.leader(), " has trained a model on your dataset ", dataset,
                           ", and asks to use it on ", Listed(uses), ".");
  }
  ReviewSection section = {"Who asks, and for what", {request}};
  section.paragraphs.push_back(absl::StrCat("It calls the job \"", job.name(), "\"."));
  section.paragraphs.push_back(
      job.purpose().empty()
          ? absl::StrCat("It gives no purpose.",
                         WaitsForOwner(job) ? " You can reject the job, and ask for one." : "")
          : absl::StrCat("Its purpose, in its own words, which nothing checks: \"", job.purpose(),
                         "\""));
  if (!job.from_job_id().empty())
    section.paragraphs.push_back("It goes on from the model of " + job.from_job_id() + ".");
  if (!WaitsForOwner(job)) {
    section.paragraphs.push_back(absl::StrCat(
        "The job does not wait for your decision. Its state is ", StateName(job.state()), "."));
  }
  return section;
}

ReviewSection WhichColumns(const Review& review) {
  if (review.job().align_only()) return {"Which columns", {"Only the ids are used."}};
  return {"Which columns",
          {absl::StrCat("The model takes ", Counted(review.columns_size(), "column"), ": ",
                        Listed(Strings(review.columns()), 200), ".")}};
}

std::string TrainingRelease(const Review& review) {
  const std::string& leader = review.job().leader();
  if (LevelOf(review) == Level::kSealed) {
    return absl::StrCat(
        "For each of those people, ", leader, " gets which of 32 bands a score of ",
        "your columns falls in, or one band for each class. Your cells are not sent.");
  }
  return absl::StrCat(
      "For each of those people, ", leader, " gets ", Counted(review.width(), "number"),
      " that a model computes from your columns. It gets them again in each of up to ",
      Counted(review.epochs(), "epoch"), ", or passes over your table. Your cells are not sent.");
}

std::string LaterRelease(const Review& review, const Grant& grant) {
  if (!grant.Allows(kUsePredict) && !grant.Allows(kUseScore))
    return absl::StrCat("Your grant does not let it use the finished model on ", grant.dataset,
                        ".");
  return absl::StrCat(
      "Afterwards, your grant lets ", grant.peer, " get the same for anyone in ", grant.dataset,
      " whose id it knows", grant.expires ? ", until " + TimeText(*grant.expires) : "",
      grant.approval && LevelOf(review) != Level::kOpen
          ? ", once you have approved the model's first use."
          : ".",
      grant.reasons ? " It may also learn how much each column moves a person's score." : "");
}

ReviewSection WhatLeaves(const Review& review) {
  const v1::Job& job = review.job();
  ReviewSection section = {
      "What would leave, and to whom",
      {absl::StrCat(job.leader(), " learns which of its people you also hold, and that you hold ",
                    WithCommas(review.datasets(0).people()),
                    " in all. Nothing goes to anyone else.")}};
  std::vector<std::string>& lines = section.paragraphs;
  if (job.align_only()) return section;
  lines.push_back(TrainingRelease(review));
  if (!review.rounding().empty()) {
    lines.push_back(absl::StrCat(
        "Your table has events, so ", job.leader(), " chooses a date for each person",
        review.rounding() == "none" ? "."
                                    : ", which is rounded to the " + review.rounding() + "."));
  }
  if (!review.masked_with().empty()) {
    lines.push_back(
        absl::StrCat("The numbers are masked, so that it sees only their sum with those of ",
                     Listed(Strings(review.masked_with())), ", unless they work together."));
  } else if (!job.encryption().empty()) {
    lines.emplace_back(
        "The numbers are encrypted on their way, but it still learns weighted sums of them.");
  }
  if (review.has_budget()) lines.emplace_back("Noise is added to them before they leave.");
  for (const v1::ReviewedDataset& dataset : review.datasets())
    lines.push_back(LaterRelease(review, GrantOf(review, dataset)));
  return section;
}

ReviewSection WhatIsGuaranteed(const Review& review) {
  // In the order of the levels.
  constexpr std::string_view kPromises[] = {
      "That guarantees nothing against $0 if it tries. It writes the model, so it can write one "
      "that "
      "sends a column as it is. Approve only if you would trust it with the values.",
      "Your own daemon makes the model, so $0 cannot pick a column to be sent. But if it knows "
      "your "
      "columns for some people, it can train the model to reveal them for everyone else.",
      "Whatever $0 does, a model tells it one of 32 bands for each person, or for each person and "
      "class. If it knows one of your columns for some people, it can make the bands follow that "
      "column's ranges."};
  return {"What the grant guarantees",
          {absl::StrCat("The level is ", review.level(), ". ",
                        absl::StrReplaceAll(kPromises[static_cast<size_t>(LevelOf(review))],
                                            {{"$0", review.job().leader()}}))}};
}

ReviewSection HowWellRebuilt(const Review& review) {
  ReviewSection section = {"How well the columns could be rebuilt"};
  if (review.estimates().empty()) {
    section.paragraphs = {
        "There is no estimate: the table has too few rows, or the model cannot run on it."};
    return section;
  }
  const std::string& leader = review.job().leader();
  section.paragraphs = {
      absl::StrCat(
          "This was worked out here, on a sample of your table. It assumes that ", leader,
          " knows your columns for most of the sample, and rebuilds them for the rest. 100% is "
          "exact. 0% is what it gets with nothing from you, unless its own columns tell it more."),
      LevelOf(review) == Level::kSealed
          ? "Each figure is for a model that is aimed at that one column. An honest model reveals "
            "less."
          : absl::StrCat("The figures are for the model before training. Training moves them, and ",
                         leader, " can steer it to reveal nearly all of a column that it chooses",
                         review.has_budget() ? ", as far as the noise lets it." : ".")};
  section.table = {{"Column", "Rebuilt"}};
  for (const v1::ColumnLeak& leak : review.estimates())
    section.table.push_back(
        {leak.column(), absl::StrFormat("%.0f%%", 100 * std::max(leak.r2(), 0.0))});
  return section;
}

// Only the people that both parties hold count, which is not known before the job begins.
int64_t MostNewPeople(const Review& review, const v1::ReviewedDataset& dataset) {
  return review.job().align_only() ? 0 : dataset.people();
}

ReviewSection WhichQuotas(const Review& review) {
  ReviewSection section = {"How much of the quotas it would use"};
  std::vector<std::string>& lines = section.paragraphs;
  for (const v1::ReviewedDataset& dataset : review.datasets()) {
    const Grant grant = GrantOf(review, dataset);
    const auto limit = [](int64_t most, int64_t used) {
      return most == 0 ? "The grant sets no limit."
                       : absl::StrCat("The grant allows ", WithCommas(most), ", of which ",
                                      WithCommas(std::max<int64_t>(most - used, 0)), " are left.");
    };
    lines.push_back(absl::StrCat("Models of ", dataset.name(), ": ", dataset.new_models(),
                                 " more. ", limit(grant.max_models, dataset.used_models())));
    lines.push_back(absl::StrCat("People of ", dataset.name(), ": up to ",
                                 WithCommas(MostNewPeople(review, dataset)),
                                 review.rounding().empty() ? ". " : ", once for each date. ",
                                 limit(grant.max_people, dataset.used_people())));
  }
  if (review.has_budget()) {
    lines.push_back(absl::StrFormat(
        "Privacy budget: ε = %.3g if each person has one row, and ε = %.3g with earlier jobs. %s",
        review.budget().epsilon(), review.budget().total_epsilon(),
        review.has_most_epsilon() ? absl::StrCat("You allow ", review.most_epsilon(), ".")
                                  : "You set no limit."));
  }
  return section;
}

std::vector<ReviewSection> ReviewSections(const Review& review) {
  std::vector<ReviewSection> sections = {WhoAsks(review), WhichColumns(review), WhatLeaves(review)};
  if (review.job().align_only()) return sections;
  sections.insert(sections.end(),
                  {WhatIsGuaranteed(review), HowWellRebuilt(review), WhichQuotas(review)});
  return sections;
}

}  // namespace

std::string ReviewText(const Review& review) {
  std::vector<std::string> blocks;
  for (const ReviewSection& section : ReviewSections(review)) {
    blocks.push_back(
        absl::StrCat(section.heading, "\n  ", absl::StrJoin(section.paragraphs, "\n  ")));
    if (!section.table.empty())
      blocks.back() += absl::StrReplaceAll("\n" + Aligned(section.table), {{"\n", "\n    "}});
  }
  if (WaitsForOwner(review.job()))
    blocks.push_back(
        absl::StrCat("To decide: cleave -C DIR approve ", review.job().id(), ", or reject"));
  return absl::StrJoin(blocks, "\n\n");
}

Json ReviewJson(const Review& review) {
  const v1::Job& job = review.job();
  Json json = {{"job", job.id()},
               {"name", job.name()},
               {"peer", job.leader()},
               {"purpose", job.purpose()},
               {"waiting", WaitsForOwner(job)},
               {"level", review.level()},
               {"columns", Strings(review.columns())},
               {"width", review.width()},
               {"epochs", review.epochs()},
               {"models", review.models()},
               {"rebuilt", Json::object()}};
  for (const v1::ColumnLeak& leak : review.estimates()) json["rebuilt"][leak.column()] = leak.r2();
  for (const v1::ReviewedDataset& dataset : review.datasets()) {
    const Grant grant = GrantOf(review, dataset);
    json["datasets"].push_back({{"dataset", dataset.name()},
                                {"models",
                                 {{"new", dataset.new_models()},
                                  {"used", dataset.used_models()},
                                  {"limit", grant.max_models}}},
                                {"people",
                                 {{"most_new", MostNewPeople(review, dataset)},
                                  {"used", dataset.used_people()},
                                  {"limit", grant.max_people}}}});
  }
  if (review.has_budget()) {
    json["cut_privacy"] = {{"epsilon", review.budget().epsilon()},
                           {"total_epsilon", review.budget().total_epsilon()}};
  }
  for (const ReviewSection& section : ReviewSections(review)) {
    json["sections"].push_back({{"heading", section.heading}, {"paragraphs", section.paragraphs}});
    if (!section.table.empty())
      json["sections"].back()["table"] = Json::array_t(section.table.begin(), section.table.end());
  }
  return json;
}

}  // namespace cleave
