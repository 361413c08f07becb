// A cleaved that this process started. It never outlives this process, however that ends.
#pragma once

#include <sys/types.h>

#include <memory>

#include "client/admin.h"

namespace cleave {

class ChildDaemon {
 public:
  // Starts the cleaved beside this program on `folder`, logging to cleaved.log there. Call it on
  // the main thread: the child ends with the thread that started it.
  static absl::StatusOr<std::unique_ptr<ChildDaemon>> Start(const Path& folder);

  ChildDaemon(const ChildDaemon&) = delete;
  ChildDaemon& operator=(const ChildDaemon&) = delete;
  // Stops the daemon and waits for it.
  ~ChildDaemon();

  // Waits until the daemon answers. If it exits instead, the error message includes its log.
  absl::StatusOr<Admin> Connect();

 private:
  ChildDaemon(Path folder, pid_t id) : folder_(std::move(folder)), id_(id) {}

  bool Exited();

  Path folder_;
  // 0 once it has been waited for.
  pid_t id_;
};

}  // namespace cleave
