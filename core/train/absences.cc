#include "core/train/absences.h"

#include "ATen/ops/cat.h"
#include "ATen/ops/zeros_like.h"

#include "core/base/status.h"
#include "core/random/distributions.h"
#include "core/train/context.h"

namespace cleave {

std::vector<at::Tensor> DropPartners(const Top& top, const Key& key,
                                     std::vector<at::Tensor>& cuts) {
  std::vector<at::Tensor> kept(cuts.size());
  for (int64_t partner = 0; top.party_dropout > 0 && partner + 1 < std::ssize(top.members);
       ++partner) {
    const size_t i = top.CutOfPartner(partner);
    kept[i] = KeepMask(key.Fold("party dropout").Fold(partner), {cuts[i].size(0), 1},
                       top.party_dropout, cuts[i].device());
    cuts[i] = cuts[i].mul(kept[i]);
  }
  return kept;
}

Absences::Absences(const Top& top) : top_(top) {
  if (top.party_dropout == 0) return;
  Case all;
  for (size_t partner = 0; partner + 1 < top.members.size(); ++partner) {
    cases_.push_back({{partner}});
    all.partners.push_back(partner);
  }
  if (cases_.size() > 1) cases_.push_back(all);
  // With no features at all, there is no score.
  if (top.members[top.leader].cut_width == 0) cases_.pop_back();
}

absl::Status Absences::Add(const std::vector<at::Tensor>& cuts) {
  for (Case& absence : cases_) {
    std::vector<at::Tensor> left = cuts;
    for (const size_t partner : absence.partners) {
      at::Tensor& cut = left[top_.CutOfPartner(partner)];
      cut = at::zeros_like(cut);
    }
    ABSL_ASSIGN_OR_RETURN(absence.outputs.emplace_back(), top_.Output(left));
  }
  return absl::OkStatus();
}

std::vector<v1::Absence> Absences::Judge(const at::Tensor& labels) const {
  const std::vector<Member> partners = top_.Partners();
  std::vector<v1::Absence> judged;
  for (const Case& absence : cases_) {
    v1::Absence& out = judged.emplace_back();
    for (const size_t partner : absence.partners) out.add_parties(partners[partner].name);
    AddMetrics(Quality(top_.task, top_.Scores(at::cat(absence.outputs)), labels, top_.threshold),
               *out.mutable_metrics());
  }
  return judged;
}

}  // namespace cleave
