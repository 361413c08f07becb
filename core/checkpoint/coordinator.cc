#include "core/checkpoint/coordinator.h"

#include <algorithm>

#include "core/base/status.h"
#include "core/link/frames.h"

namespace cleave {
namespace {

absl::StatusOr<TrainingProgress> ProgressOf(const Json& json, int64_t round) {
  absl::StatusOr<TrainingProgress> progress = Guard([&]() -> absl::StatusOr<TrainingProgress> {
    if (json.at("round") != round)
      return absl::DataLossError("The blob is of another model of the job.");
    return TrainingProgress::FromJson(json);
  });
  if (progress.ok() || CauseOf(progress.status()) == Cause::kOutOfMemory) return progress;
  return absl::DataLossError(progress.status().message());
}

}  // namespace

CheckpointCoordinator::CheckpointCoordinator(Links links, Part& part, CheckpointSettings settings)
    : links_(Present(links)), part_(part), settings_(std::move(settings)) {}

std::string CheckpointCoordinator::Encode() const {
  Json progress = progress_.ToJson();
  progress["round"] = settings_.round;
  return EncodePart(part_, progress);
}

absl::StatusOr<CheckpointCoordinator::Loaded> CheckpointCoordinator::Load(int64_t step) const {
  ABSL_ASSIGN_OR_RETURN(std::string blob, settings_.store.Load({settings_.round, step}));
  Json json;
  ABSL_ASSIGN_OR_RETURN(Part part, DecodePart(blob, settings_.job_id, step, &json));
  ABSL_ASSIGN_OR_RETURN(const TrainingProgress progress, ProgressOf(json, settings_.round));
  if (part.top.has_value() != leads() || progress.best_step > step) {
    return absl::DataLossError("The blob is another party's.");
  }
  Loaded loaded = {std::move(part), progress};
  if (progress.best_step == step) {
    loaded.best = std::move(blob);
  } else if (progress.best_step > 0) {
    ABSL_ASSIGN_OR_RETURN(Loaded best, Load(progress.best_step));
    loaded.best = std::move(best.best);
  }
  return loaded;
}

absl::StatusOr<std::vector<int64_t>> CheckpointCoordinator::SoundSteps(int64_t most_steps) const {
  std::vector<int64_t> steps;
  for (const auto [round, step] : settings_.store.List()) {
    if (round != settings_.round || step < 1 || step > most_steps) continue;
    absl::Status loaded = Load(step).status();
    const std::string which = absl::StrCat("checkpoint of step ", step);
    if (loaded.ok()) {
      steps.push_back(step);
    } else if (absl::IsDataLoss(loaded) || absl::IsNotFound(loaded)) {
      settings_.note(absl::StrCat("The ", which, " is not used. ", loaded.message()));
    } else if (CauseOf(loaded) == Cause::kIncompatible) {
      return WithPeerMessage(At("the " + which, loaded),
                             absl::StrCat("its ", which, " needs a newer release."));
    } else {
      return loaded;
    }
  }
  return steps;
}

absl::StatusOr<int64_t> CheckpointCoordinator::Agree(std::vector<int64_t> steps) {
  if (!leads()) {
    Link& leader = *links_[0];
    Frame frame;
    frame.mutable_held()->mutable_steps()->Assign(steps.begin(), steps.end());
    ABSL_RETURN_IF_ERROR(leader.Send(frame));
    ABSL_ASSIGN_OR_RETURN(frame, Await(leader, Frame::kResume));
    if (frame.resume() == 0 || std::ranges::count(steps, frame.resume()) > 0) return frame.resume();
    return Violation(leader, "a step to resume from that is not held");
  }
  for (Link* partner : links_) {
    ABSL_ASSIGN_OR_RETURN(const Frame frame, Await(*partner, Frame::kHeld));
    std::erase_if(
        steps, [&](int64_t step) { return std::ranges::count(frame.held().steps(), step) == 0; });
  }
  const int64_t step = steps.empty() ? 0 : std::ranges::max(steps);
  for (Link* partner : links_) ABSL_RETURN_IF_ERROR(SendNumber(*partner, Frame::kResume, step));
  return step;
}

absl::Status CheckpointCoordinator::Resume(int64_t most_steps) {
  ABSL_ASSIGN_OR_RETURN(std::vector<int64_t> steps, SoundSteps(most_steps));
  ABSL_ASSIGN_OR_RETURN(const int64_t step, Agree(std::move(steps)));
  if (step > 0) {
    ABSL_ASSIGN_OR_RETURN(Loaded loaded, Load(step));
    part_ = std::move(loaded.part);
    progress_ = loaded.progress;
    best_ = std::move(loaded.best);
    saved_best_step_ = progress_.best_step;
    kept_.emplace_back(step, progress_.best_step);
    if (settings_.round == 0) settings_.note(absl::StrCat("Resumed from step ", step, "."));
  }
  for (const Mark mark : settings_.store.List()) {
    if (mark.round != settings_.round || mark.step <= step) continue;
    if (step == 0) settings_.note("Began again, as no checkpoint is held by every party.");
    settings_.store.Drop(mark);
  }
  last_saved_ = began_ = Clock::now();
  return absl::OkStatus();
}

bool CheckpointCoordinator::Due(bool ends_epoch) const {
  if (settings_.interval == absl::ZeroDuration()) return true;
  const Clock::time_point now = Clock::now();
  return (ends_epoch || absl::FromChrono(now - last_saved_) >= settings_.interval) &&
         25 * (spent_ + last_cost_) <= now - began_ - spent_;
}

absl::Status CheckpointCoordinator::Save() {
  const Clock::time_point start = Clock::now();
  Checkpoints& store = settings_.store;
  const Mark mark = {settings_.round, part_.step};
  const int64_t best_step = progress_.best_step;
  if (std::exchange(saved_best_step_, best_step) != best_step && best_step != mark.step) {
    ABSL_RETURN_IF_ERROR(store.Save({mark.round, best_step}, best_));
  }
  ABSL_RETURN_IF_ERROR(best_step == mark.step ? store.Save(mark, best_)
                                              : store.Save(mark, Encode()));
  for (Link* link : links_) {
    ABSL_RETURN_IF_ERROR(leads() ? AwaitNumber(*link, Frame::kSaved, mark.step, mark.step).status()
                                 : SendNumber(*link, Frame::kSaved, mark.step));
  }
  kept_.emplace_back(mark.step, best_step);
  if (leads()) {
    ABSL_RETURN_IF_ERROR(
        store.Record(mark, std::chrono::duration<double>(Clock::now() - start).count()));
  }
  Prune();
  last_saved_ = Clock::now();
  spent_ += last_cost_ = last_saved_ - start;
  return absl::OkStatus();
}

void CheckpointCoordinator::Prune() {
  // A partner knows that all hold a checkpoint only when the leader asks for the next.
  const size_t wanted = leads() ? 2 : 3;
  if (kept_.size() > wanted) kept_.pop_front();
  if (kept_.size() < wanted) return;
  for (const Mark mark : settings_.store.List()) {
    const auto needs = [&](const auto& kept) {
      return mark.step == kept.first || mark.step == kept.second;
    };
    if (mark.round == settings_.round && std::ranges::none_of(kept_, needs))
      settings_.store.Drop(mark);
  }
}

void CheckpointCoordinator::MarkBest() {
  progress_.best_step = part_.step;
  best_ = Encode();
}

absl::StatusOr<bool> CheckpointCoordinator::RestoreBest() {
  if (best_.empty() || progress_.best_step == part_.step) return false;
  ABSL_ASSIGN_OR_RETURN(part_, DecodePart(best_, settings_.job_id, progress_.best_step));
  return true;
}

}  // namespace cleave
