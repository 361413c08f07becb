#include "core/views/review.h"

#include "client/commands/command.h"

namespace cleave {

Command ReviewCommand(CLI::App& parent, const Globals& globals) {
  return JobCommand(parent, globals, "review",
                    "Say in plain words what a peer's job asks for, and what it would reveal",
                    [&globals](const Admin& admin, const std::string& id) -> absl::Status {
                      ABSL_ASSIGN_OR_RETURN(const v1::ReviewJobResponse review,
                                            admin.ReviewJob(id));
                      globals.Print(ReviewText(review), ReviewJson(review));
                      return absl::OkStatus();
                    });
}

}  // namespace cleave
