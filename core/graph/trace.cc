#include "core/graph/trace.h"

#include <algorithm>
#include <map>
#include <span>
#include <utility>

#include "ATen/ops/zeros.h"
#include "ATen/record_function.h"
#include "absl/cleanup/cleanup.h"
#include "absl/strings/strip.h"
#include "c10/core/GradMode.h"

#include "core/base/status.h"
#include "core/tensor/ops.h"
#include "core/tensor/probe.h"

namespace cleave {
namespace {

Tensors TensorsIn(std::span<const c10::IValue> values) {
  Tensors tensors;
  for (const c10::IValue& value : values) {
    if (value.isTensor() && value.toTensor().defined()) tensors.push_back(value.toTensor());
    if (!value.isList()) continue;
    const c10::ArrayRef<c10::IValue> list = value.toListRef();
    for (const at::Tensor& tensor : TensorsIn(list)) tensors.push_back(tensor);
  }
  return tensors;
}

// Records this thread's LibTorch calls, but not the calls nested within them.
class Tracer {
 public:
  absl::StatusOr<Trace> Run(const Layer& layer, const Value& x, const Tensors& variables,
                            const Key* key) {
    for (const Value* leaf : Leaves(x)) Mark(leaf->tensor, {.sources = {kLayerInput}});
    variables_ = variables;
    Active() = this;
    const at::CallbackHandle handle = at::addThreadLocalCallback(
        at::RecordFunctionCallback(Begin, End).needsInputs(true).needsOutputs(true));
    const absl::Cleanup stop = [handle] { at::removeCallback(handle); };
    ABSL_ASSIGN_OR_RETURN(const Value y, layer.forward(x, {layer, variables, key}));
    for (const Value* leaf : Leaves(y))
      trace_.results.merge(std::set(OriginOf(leaf->tensor).sources));
    return trace_;
  }

 private:
  struct Origin {
    std::set<int64_t> sources;
    std::set<size_t> variables;
    // Held, so that no later tensor gets its address.
    at::Tensor tensor;
  };

  // LibTorch's callbacks are plain functions, so they find the tracer here.
  static Tracer*& Active() {
    thread_local Tracer* tracer = nullptr;
    return tracer;
  }

  static std::unique_ptr<at::ObserverContext> Begin(const at::RecordFunction& call) {
    if (Active()->depth_++ == 0) Active()->arguments_ = TensorsIn(call.inputs());
    return nullptr;
  }

  static void End(const at::RecordFunction& call, at::ObserverContext* /*context*/) {
    if (--Active()->depth_ > 0) return;
    Active()->Record(absl::StripPrefix(call.name(), "aten::"), TensorsIn(call.outputs()));
  }

  const Origin& OriginOf(const at::Tensor& tensor) {
    return origins_[tensor.unsafeGetTensorImpl()];
  }

  void Mark(const at::Tensor& tensor, Origin origin) {
    origin.tensor = tensor;
    origins_[tensor.unsafeGetTensorImpl()] = std::move(origin);
  }

  void Record(std::string_view function, const Tensors& results) {
    if (results.empty()) return;
    // Skips a call that returns its argument, such as a cast to the dtype that a tensor already
    // has.
    if (!function.ends_with('_') && !arguments_.empty() && results[0].is_same(arguments_[0]))
      return;
    Origin origin;
    for (const at::Tensor& argument : arguments_) {
      const Origin& own = OriginOf(argument);
      origin.sources.insert(own.sources.begin(), own.sources.end());
      origin.variables.insert(own.variables.begin(), own.variables.end());
      // Compares storage, because a wrapped module's tensors are only aliases of the variables.
      for (size_t i = 0; i < variables_.size(); ++i) {
        if (argument.is_alias_of(variables_[i])) origin.variables.insert(i);
      }
    }
    if (!origin.sources.empty()) {
      trace_.calls.push_back({std::string(function),
                              origin.sources,
                              origin.variables,
                              {results[0].sizes().vec(), results[0].scalar_type()}});
      origin = {.sources = {std::ssize(trace_.calls) - 1}};
    }
    for (const at::Tensor& result : results) Mark(result, origin);
  }

  Trace trace_;
  std::map<const c10::TensorImpl*, Origin> origins_;
  int64_t depth_ = 0;
  Tensors variables_;
  Tensors arguments_;
};

// Drops the calls that the output does not depend on, such as checks of the input.
Trace Pruned(const Trace& trace) {
  std::set<int64_t> needed = trace.results;
  for (int64_t i = std::ssize(trace.calls) - 1; i >= 0; --i) {
    if (needed.contains(i)) needed.merge(std::set(trace.calls[i].sources));
  }
  needed.insert(kLayerInput);
  const auto renumbered = [&](const std::set<int64_t>& calls) {
    std::set<int64_t> numbers;
    for (const int64_t call : calls)
      numbers.insert(std::distance(needed.begin(), needed.find(call)) - 1);
    return numbers;
  };
  Trace pruned = {.results = renumbered(trace.results)};
  for (const int64_t i : needed) {
    if (i == kLayerInput) continue;
    pruned.calls.push_back(trace.calls[i]);
    pruned.calls.back().sources = renumbered(trace.calls[i].sources);
  }
  return pruned;
}

// Runs the layer on two inputs whose variable sizes differ, to see which inner sizes depend on
// them.
absl::StatusOr<Trace> TraceTwice(const Layer& layer, Mode mode) {
  const c10::NoGradGuard no_recording;
  const DeviceScope device(c10::kCPU);
  const Key key(0);
  Tensors variables;
  for (const VariableSpec& spec : layer.variables) {
    variables.push_back(at::zeros(spec.shape, spec.whole ? at::kLong : layer.dtype));
  }
  const Probe probe(layer.min_steps);
  Spec input = layer.input;
  if (layer.casts) input.dtype = layer.dtype;
  std::vector<Trace> traces;
  for (Value x : probe.Inputs(input)) {
    if (layer.padding == Padding::kRemoved) x.lengths.reset();
    ABSL_ASSIGN_OR_RETURN(const Trace trace,
                          Tracer().Run(layer, x, variables, mode == Mode::kTrain ? &key : nullptr));
    traces.push_back(Pruned(trace));
  }
  for (size_t i = 0; i < traces[0].calls.size(); ++i) {
    Shape& shape = traces[0].calls[i].output.shape;
    // A layer that loops over the steps makes other calls for another length.
    const bool alike = traces[0].calls.size() == traces[1].calls.size();
    shape = alike ? probe.ShapeOf(shape, traces[1].calls[i].output.shape) : Shape();
  }
  return traces[0];
}

}  // namespace

absl::StatusOr<Trace> TraceLayer(const Layer& layer, Mode mode) {
  return At(layer.place, Guard([&] { return TraceTwice(layer, mode); }));
}

}  // namespace cleave
