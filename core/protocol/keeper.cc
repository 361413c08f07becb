#include "core/protocol/keeper.h"

#include <algorithm>

#include "core/base/status.h"
#include "core/protocol/frames.h"

namespace cleave {
namespace {

absl::StatusOr<Course> CourseOf(const Json& json, int64_t round) {
  if (json.at("round") != round)
    return absl::DataLossError("The blob is of another model of the job.");
  return Course::FromJson(json);
}

}  // namespace

Keeper::Keeper(Links links, Part& part, const TrainContext& context)
    : links_(Present(links)), part_(part), context_(context) {}

std::string Keeper::Encode() const {
  Json course = course_.ToJson();
  course["round"] = context_.round;
  return EncodePart(part_, course);
}

absl::StatusOr<Keeper::Loaded> Keeper::Load(int64_t step) const {
  ABSL_ASSIGN_OR_RETURN(std::string blob, context_.checkpoints.Load({context_.round, step}));
  Json json;
  ABSL_ASSIGN_OR_RETURN(Part part, DecodePart(blob, context_.job_id, step, &json));
  ABSL_ASSIGN_OR_RETURN(const Course course, Guard([&] { return CourseOf(json, context_.round); }));
  if (part.top.has_value() != leads() || course.best_step > step) {
    return absl::DataLossError("The blob is another party's.");
  }
  Loaded loaded = {std::move(part), course};
  if (course.best_step == step) {
    loaded.best = std::move(blob);
  } else if (course.best_step > 0) {
    ABSL_ASSIGN_OR_RETURN(Loaded best, Load(course.best_step));
    loaded.best = std::move(best.best);
  }
  return loaded;
}

absl::StatusOr<std::vector<int64_t>> Keeper::SoundSteps(int64_t most_steps) const {
  std::vector<int64_t> steps;
  for (const auto [round, step] : context_.checkpoints.List()) {
    if (round != context_.round || step < 1 || step > most_steps) continue;
    absl::Status sound = Load(step).status();
    if (absl::IsAborted(sound)) return sound;
    const std::string which = absl::StrCat("checkpoint of step ", step);
    if (absl::IsFailedPrecondition(sound)) {
      return WithPeerMessage(
          Error(absl::StatusCode::kAborted, "the ", which, ": ", sound.message()),
          absl::StrCat("its ", which, " needs a newer release."));
    }
    if (sound.ok()) {
      steps.push_back(step);
    } else {
      context_.reporter.Note(absl::StrCat("The ", which, " is not used. ", sound.message()));
    }
  }
  return steps;
}

absl::StatusOr<int64_t> Keeper::Agree(std::vector<int64_t> steps) {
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

absl::Status Keeper::Resume(int64_t most_steps) {
  ABSL_ASSIGN_OR_RETURN(std::vector<int64_t> steps, SoundSteps(most_steps));
  ABSL_ASSIGN_OR_RETURN(const int64_t step, Agree(std::move(steps)));
  if (step > 0) {
    ABSL_ASSIGN_OR_RETURN(Loaded loaded, Load(step));
    part_ = std::move(loaded.part);
    course_ = loaded.course;
    best_ = std::move(loaded.best);
    saved_best_step_ = course_.best_step;
    kept_.emplace_back(step, course_.best_step);
    if (context_.round == 0) context_.reporter.Note(absl::StrCat("Resumed from step ", step, "."));
  }
  for (const Mark mark : context_.checkpoints.List()) {
    if (mark.round != context_.round || mark.step <= step) continue;
    if (step == 0) context_.reporter.Note("Began again, as no checkpoint is held by every party.");
    context_.checkpoints.Drop(mark);
  }
  last_saved_ = began_ = Clock::now();
  return absl::OkStatus();
}

bool Keeper::Due(bool ends_epoch) const {
  if (context_.checkpoint_interval == absl::ZeroDuration()) return true;
  const Clock::time_point now = Clock::now();
  return (ends_epoch || absl::FromChrono(now - last_saved_) >= context_.checkpoint_interval) &&
         25 * (spent_ + last_cost_) <= now - began_ - spent_;
}

absl::Status Keeper::Save() {
  const Clock::time_point start = Clock::now();
  Checkpoints& store = context_.checkpoints;
  const Mark mark = {context_.round, part_.step};
  const int64_t best_step = course_.best_step;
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

void Keeper::Prune() {
  // A partner knows that all hold a checkpoint only when the leader asks for the next.
  const size_t wanted = leads() ? 2 : 3;
  if (kept_.size() > wanted) kept_.pop_front();
  if (kept_.size() < wanted) return;
  for (const Mark mark : context_.checkpoints.List()) {
    const auto needs = [&](const auto& kept) {
      return mark.step == kept.first || mark.step == kept.second;
    };
    if (mark.round == context_.round && std::ranges::none_of(kept_, needs))
      context_.checkpoints.Drop(mark);
  }
}

void Keeper::MarkBest() {
  course_.best_step = part_.step;
  best_ = Encode();
}

absl::StatusOr<bool> Keeper::RestoreBest() {
  if (best_.empty() || course_.best_step == part_.step) return false;
  ABSL_ASSIGN_OR_RETURN(part_, DecodePart(best_, context_.job_id, course_.best_step));
  return true;
}

}  // namespace cleave
