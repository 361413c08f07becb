#include "server/admin/job_listing.h"

#include <algorithm>
#include <tuple>
#include <utility>
#include <vector>

#include "core/base/status.h"
#include "core/views/job_states.h"

namespace cleave {
namespace {

// These are few, so they are all read and then sorted.
absl::StatusOr<std::vector<v1::Job>> JobsNeedingAttention(const JobManager& jobs,
                                                          const v1::ListJobsRequest& request) {
  const auto precedes = [&](const v1::Job& a, const v1::Job& b) {
    const auto place = [](const v1::Job& job) {
      return std::tuple(job.created().seconds(), job.created().nanos(), job.id());
    };
    return request.newest_first() ? place(b) < place(a) : place(a) < place(b);
  };
  ABSL_ASSIGN_OR_RETURN(std::vector<v1::Job> found, jobs.ListNeedingAttention());
  std::ranges::sort(found, precedes);
  if (request.page_token().empty()) return found;
  ABSL_ASSIGN_OR_RETURN(const v1::Job last, jobs.Get(request.page_token()));
  std::erase_if(found, [&](const v1::Job& job) { return !precedes(last, job); });
  return found;
}

// At least `wanted` of them, unless there are fewer.
absl::StatusOr<std::vector<v1::Job>> JobsWithModels(const JobManager& jobs,
                                                    const v1::ListJobsRequest& request,
                                                    int64_t wanted) {
  constexpr int64_t kReadAtOnce = 100;
  std::vector<v1::Job> found;
  for (std::string after = request.page_token(); wanted < 0 || std::ssize(found) < wanted;) {
    ABSL_ASSIGN_OR_RETURN(std::vector<v1::Job> page,
                          jobs.List(after, kReadAtOnce, request.newest_first()));
    if (page.empty()) break;
    after = page.back().id();
    for (v1::Job& job : page) {
      if (MadeModel(job) && !job.deleted()) found.push_back(std::move(job));
    }
  }
  return found;
}

absl::StatusOr<std::vector<v1::Job>> MatchingJobs(const JobManager& jobs,
                                                  const v1::ListJobsRequest& request,
                                                  int64_t wanted) {
  switch (request.filter()) {
    case v1::JOB_FILTER_UNSPECIFIED:
      return jobs.List(request.page_token(), wanted, request.newest_first());
    case v1::JOB_FILTER_NEEDS_ATTENTION:
      return JobsNeedingAttention(jobs, request);
    case v1::JOB_FILTER_MODELS:
      return JobsWithModels(jobs, request, wanted);
    default:
      return Invalid("filter: this daemon does not know ", request.filter(), ". Upgrade it.");
  }
}

}  // namespace

absl::StatusOr<v1::ListJobsResponse> PageOfJobs(const JobManager& jobs,
                                                const v1::ListJobsRequest& request) {
  const int64_t size = request.page_size();
  if (size < 0) return Invalid("page_size: expected 0 or more, but found ", size, ".");
  // One more than a page shows whether there is a next one.
  ABSL_ASSIGN_OR_RETURN(std::vector<v1::Job> found,
                        MatchingJobs(jobs, request, size == 0 ? -1 : size + 1));
  v1::ListJobsResponse response;
  if (size > 0 && std::ssize(found) > size) {
    found.resize(size);
    response.set_next_page_token(found.back().id());
  }
  for (v1::Job& job : found) *response.add_jobs() = std::move(job);
  return response;
}

}  // namespace cleave
