#include "tests/fuzz/trained_pair.h"

#include "core/owner/identity.h"
#include "core/owner/sharing.h"

namespace cleave {
namespace {

std::string TrainedPairCsv() {
  std::string csv = "id,y,x,kind,day\n";
  for (int i = 0; i < 8; ++i)
    absl::StrAppend(&csv, i, ",", i % 2, ",", i % 5, ",k", i % 3, ",2021-03-0", i + 1, "\n");
  return csv;
}

}  // namespace

const std::array<MemoryParty, 2>& TrainedPair() {
  static const std::array<MemoryParty, 2> kParties = [] {
    std::array<MemoryParty, 2> parties = {{{"bank", 1}, {"bureau", 2}}};
    for (MemoryParty& party : parties) party.dataset = Must(DatasetOf(TrainedPairCsv()));
    Converse({parties.data(), &parties[1]}, Training(Must(ParseJob(Yaml(R"(
task: binary
parties:
  - {name: bank, dataset: d, label: y, bottom: [{layer: Linear, out_features: 2}]}
  - name: bureau
    dataset: d
    bottom: [{layer: Linear, out_features: 2}, {layer: BatchNorm1d}, {layer: Dropout}]
top: [{layer: Linear, out_features: 1}]
train: {epochs: 1, validation: 0.25, party_dropout: 0.1}
)")))));
    return parties;
  }();
  return kParties;
}

PartyFolder BankWithModel(const Path& folder) {
  const MemoryParty& bank = TrainedPair()[0];
  PartyFolder party = Must(CreateParty(folder, {.name = bank.name}, bank.secret));
  EXPECT_THAT(WriteFile(folder / "d.csv", TrainedPairCsv(), Readers::kOwner), IsOk());
  Must(AddDataset(party, "d", {folder / "d.csv"}, Replace::kNo));
  v1::Job record;
  record.set_id("job-1");
  record.set_leader(bank.name);
  record.set_role(v1::ROLE_LEADER);
  record.set_state(v1::JOB_STATE_DONE);
  record.mutable_ended()->set_seconds(1);
  EXPECT_THAT(party.jobs().Tidy(), IsOk());
  EXPECT_THAT(party.jobs().Add(record, {}), IsOk());
  EXPECT_THAT(party.jobs().SavePart("job-1", bank.part_step, bank.blob), IsOk());
  v1::Deployment deployment;
  deployment.set_alias("credit");
  deployment.set_job_id("job-1");
  EXPECT_THAT(party.deployments().Push(deployment), IsOk());
  return party;
}

}  // namespace cleave
