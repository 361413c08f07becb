#include "core/graph/job_graph.h"

#include <map>

#include "core/base/status.h"
#include "core/graph/job_table.h"

namespace cleave {
namespace {

class JobDrawer {
 public:
  JobDrawer(const Job& job, const JobPlan& plan, const GraphOptions& options)
      : job_(job), plan_(plan), options_(options), canvas_(job.name, options.direction) {}

  absl::StatusOr<std::string> Draw() {
    for (size_t party = 0; party < job_.parties.size(); ++party) {
      const PartyBlock& block = job_.parties[party];
      canvas_.OpenBox(BoxStyle::kParty, {block.name, block.label ? "leader" : "partner"});
      ABSL_RETURN_IF_ERROR(DrawBottom(party));
      if (block.label) ABSL_RETURN_IF_ERROR(DrawTop());
      canvas_.CloseBox();
    }
    for (const auto& [party, cut] : cuts_) {
      if (party == job_.leader) continue;
      const auto bytes = [&](Crosses what) {
        return CrossingBytesText(job_, what, plan_.cut_widths[party], options_.mode);
      };
      canvas_.Connect(cut, merge_, EdgeStyle::kCut, {"activations", bytes(Crosses::kCut)});
      if (options_.mode != Mode::kTrain) continue;
      if (job_.parties[party].level == Level::kSealed) {
        canvas_.Connect(merge_, cut, EdgeStyle::kError, {"noisy sums of labels", "once"});
      } else {
        canvas_.Connect(merge_, cut, EdgeStyle::kError, {"gradients", bytes(Crosses::kError)});
      }
    }
    return canvas_.Dot();
  }

 private:
  absl::Status DrawBottom(size_t party) {
    const std::optional<Network>& bottom = plan_.bottoms[party];
    if (!bottom) return absl::OkStatus();
    const Canvas::Node input = canvas_.Add(
        NodeStyle::kData, {job_.parties[party].dataset, options_.ShapeLine(bottom->input())});
    ABSL_ASSIGN_OR_RETURN(const Nodes ends,
                          DrawLayers(*bottom, "bottom", {input}, options_, canvas_));
    cuts_[party] = AddFed(NodeStyle::kData,
                          {"activations", options_.ShapeLine({{kBatch, plan_.cut_widths[party]}})},
                          ends, canvas_);
    return absl::OkStatus();
  }

  absl::Status DrawTop() {
    const LeaderPlan& leader = plan_.leader;
    const Spec& merged = leader.interactive ? leader.interactive->input() : leader.top.input();
    Nodes ends;
    if (cuts_.contains(job_.leader)) ends = {cuts_.at(job_.leader)};
    merge_ = AddFed(NodeStyle::kFunction,
                    {leader.interactive ? "activations" : std::string(MergeName(job_.merge)),
                     options_.ShapeLine(merged)},
                    ends, canvas_);
    ends = {merge_};
    if (leader.interactive) {
      ABSL_ASSIGN_OR_RETURN(ends,
                            DrawLayers(*leader.interactive, "merge", ends, options_, canvas_));
    }
    ABSL_ASSIGN_OR_RETURN(ends, DrawLayers(leader.top, "top", ends, options_, canvas_));
    if (options_.mode == Mode::kEval) {
      AddFed(NodeStyle::kData, {job_.task == Task::kRegression ? "predictions" : "scores"}, ends,
             canvas_);
    } else {
      AddFed(NodeStyle::kData,
             {job_.loss.name, "against " + job_.parties[job_.leader].label.value_or("")}, ends,
             canvas_);
    }
    return absl::OkStatus();
  }

  const Job& job_;
  const JobPlan& plan_;
  const GraphOptions& options_;
  Canvas canvas_;
  // The node of each party's activations.
  std::map<size_t, Canvas::Node> cuts_;
  Canvas::Node merge_ = 0;
};

}  // namespace

absl::StatusOr<std::string> JobDot(const Job& job, const JobPlan& plan,
                                   const GraphOptions& options) {
  return JobDrawer(job, plan, options).Draw();
}

}  // namespace cleave
