#include "core/random/generator.h"

#include "ATen/CPUGeneratorImpl.h"
#include "ATen/Context.h"

namespace cleave {
namespace {

std::recursive_mutex& GlobalGeneratorMutex() {
  static std::recursive_mutex mutex;
  return mutex;
}

}  // namespace

at::Generator GeneratorOf(const Key& key) {
  at::mt19937 engine;
  at::mt19937_data_pod data = engine.data();
  key.Fill(std::as_writable_bytes(std::span(data.state_)));
  engine.set_data(data);
  at::Generator generator = at::detail::createCPUGenerator();
  generator.get<at::CPUGeneratorImpl>()->set_engine(engine);
  return generator;
}

BorrowedGenerators::BorrowedGenerators(const Key& key, c10::Device device)
    : lock_(GlobalGeneratorMutex()) {
  const auto borrow = [&](c10::Device owner) -> at::Generator& {
    const at::Generator& generator = at::globalContext().defaultGenerator(owner);
    return states_.emplace_back(generator, generator.get_state()).first;
  };
  borrow(c10::kCPU).set_state(GeneratorOf(key).get_state());
  if (device.is_cpu()) return;
  uint64_t seed = 0;
  key.Fold("device").Fill(std::as_writable_bytes(std::span(&seed, 1)));
  borrow(device).set_current_seed(seed);
}

BorrowedGenerators::~BorrowedGenerators() {
  for (auto& [generator, state] : states_) generator.set_state(state);
}

}  // namespace cleave
