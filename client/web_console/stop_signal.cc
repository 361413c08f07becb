#include "client/web_console/stop_signal.h"

#include <semaphore.h>

#include <cerrno>
#include <csignal>

namespace cleave {
namespace {

// gRPC's threads may be running already, so the signals cannot be blocked and read with sigwait.
sem_t stop_signalled;

void NoteStopSignal(int /*signal*/) {
  std::signal(SIGINT, SIG_DFL);
  std::signal(SIGTERM, SIG_DFL);
  sem_post(&stop_signalled);
}

}  // namespace

void AwaitStopSignal(const std::function<void()>& announce) {
  sem_init(&stop_signalled, 0, 0);
  std::signal(SIGINT, NoteStopSignal);
  std::signal(SIGTERM, NoteStopSignal);
  announce();
  while (sem_wait(&stop_signalled) != 0 && errno == EINTR) {
  }
}

}  // namespace cleave
