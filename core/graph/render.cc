#include "core/graph/render.h"

#include <algorithm>
#include <cstdlib>
#include <memory>

#include "absl/cleanup/cleanup.h"
#include "absl/synchronization/mutex.h"
#include "graphviz/gvc.h"

#include "core/base/status.h"
#include "core/base/text.h"

namespace cleave {

absl::StatusOr<std::string> Render(const std::string& dot, std::string_view format) {
  if (std::ranges::find(kGraphFormats, format) == std::end(kGraphFormats)) {
    return Invalid("there is no graph format ", Quoted(format), ". Use svg, png or dot.");
  }
  if (format == "dot") return dot;

  // Graphviz keeps its state in globals.
  static constinit absl::Mutex mutex(absl::kConstInit);
  const absl::MutexLock lock(mutex);
  static GVC_t* const kContext = gvContext();
  agseterr(AGMAX);
  const auto failure = [] {
    const std::unique_ptr<char, decltype(&std::free)> message(aglasterr(), std::free);
    return Error(absl::StatusCode::kInternal, "Graphviz failed: ", message ? message.get() : "");
  };
  const std::unique_ptr<Agraph_t, decltype(&agclose)> graph(agmemread(dot.c_str()), agclose);
  if (!graph) return failure();
  if (format == "png") agsafeset(graph.get(), std::string("dpi").data(), "144", "");
  if (gvLayout(kContext, graph.get(), "dot") != 0) return failure();
  char* bytes = nullptr;
  size_t size = 0;
  const absl::Cleanup release = [&] {
    gvFreeRenderData(bytes);
    gvFreeLayout(kContext, graph.get());
  };
  if (gvRenderData(kContext, graph.get(), std::string(format).c_str(), &bytes, &size) != 0)
    return failure();
  return std::string(bytes, size);
}

}  // namespace cleave
