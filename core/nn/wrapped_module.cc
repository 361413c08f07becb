#include "core/nn/wrapped_module.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "absl/strings/strip.h"
#include "c10/core/GradMode.h"
#include "torch/nn/module.h"

#include "core/base/status.h"
#include "core/random/generator.h"
#include "core/tensor/ops.h"
#include "core/tensor/probe.h"

namespace cleave {
namespace {

// A layer's own instance of a module. The module's tensors only borrow the model's values.
class ModuleInstance : public std::enable_shared_from_this<ModuleInstance> {
 public:
  ModuleInstance(WrappedModule wrapped, c10::ScalarType dtype)
      : wrapped_(std::move(wrapped)), dtype_(dtype) {
    Build(Key(0));
  }

  std::vector<VariableSpec> Variables() {
    using Role = VariableSpec::Role;
    std::vector<VariableSpec> specs;
    const auto add = [&](const std::string& name, const at::Tensor& tensor, Role role) {
      if (!tensor.defined()) return;
      const auto initialize = [self = shared_from_this(), i = specs.size()](const Key& key,
                                                                            const Shape&) {
        if (!std::exchange(self->drawn_, true)) self->Build(key);
        return self->tensors_[i].detach();
      };
      specs.push_back(
          {name, tensor.sizes().vec(), initialize, role, tensor.scalar_type() == at::kLong});
    };
    for (const auto& item : module_->named_parameters()) {
      add(item.key(), item.value(),
          item.value().requires_grad() ? Role::kParameter : Role::kFrozen);
    }
    for (const auto& item : module_->named_buffers()) add(item.key(), item.value(), Role::kBuffer);
    return specs;
  }

  std::map<std::string, std::string> Classes() const {
    std::map<std::string, std::string> classes;
    for (const auto& item : module_->named_modules()) {
      const std::string& name = item.value()->name();
      classes[item.key()] = absl::StripSuffix(name.substr(name.rfind(':') + 1), "Impl");
    }
    return classes;
  }

  ExtraState Serializer() {
    const auto self = shared_from_this();
    return {"_extra_state", [self] { return self->wrapped_.save(*self->module_); },
            [self](std::string_view bytes) { return self->wrapped_.load(*self->module_, bytes); }};
  }

  absl::StatusOr<Spec> OutputFor(const Spec& input) {
    const c10::NoGradGuard no_recording;
    const BorrowedGenerators generators(Key(0), c10::kCPU);
    module_->eval();
    const std::array<Value, 2> inputs = Probe().Inputs(input);
    Spec output =
        Compare(wrapped_.forward(*module_, inputs[0]), wrapped_.forward(*module_, inputs[1]));
    for (const Spec* leaf : Leaves(output)) {
      if (std::ranges::count(leaf->shape, kBatch) == 1) continue;
      return Invalid("it must give one row for each that it takes, but gives ", SpecText(*leaf),
                     ".");
    }
    return output;
  }

  Value Forward(const Value& x, const LayerCall& call, bool frozen) {
    const Tensors variables(call.variables.begin(), call.variables.end());
    const auto run = [&](const Value& input) {
      const BorrowedGenerators generators(call.training() ? *call.key : Key(0),
                                          Leaves(x)[0]->tensor.device());
      Bind(variables);
      module_->train(call.training() && !frozen);
      return wrapped_.forward(*module_, input);
    };
    if (!c10::GradMode::is_enabled()) return run(x);

    // The module's graph ends at its own tensors, so a custom gradient joins it to the model's.
    Tensors sources = variables;
    for (const Value* leaf : Leaves(x)) sources.push_back(leaf->tensor);
    Value y;
    const Tensors outputs = CustomGradient(
        [&](const Tensors&) {
          const c10::AutoGradMode record(true);
          Value input = x;
          Tensors leaves = tensors_;
          for (Value* leaf : Leaves(input)) {
            leaves.push_back(leaf->tensor.detach().requires_grad_(leaf->tensor.requires_grad()));
            // A copy, which the module may change in place.
            leaf->tensor = leaves.back().clone();
          }
          y = run(input);
          return Joined(y, leaves, variables);
        },
        sources);
    auto output = outputs.begin();
    for (Value* leaf : Leaves(y)) leaf->tensor = *output++;
    return y;
  }

 private:
  static Spec Compare(const Value& first, const Value& second) {
    Spec spec = {.names = first.names};
    for (size_t i = 0; i < first.items.size(); ++i) {
      spec.items.push_back(Compare(first.items[i], second.items.at(i)));
    }
    if (!first.items.empty()) return spec;
    return {Probe().ShapeOf(first.tensor.sizes(), second.tensor.sizes(), kSteps),
            first.tensor.scalar_type()};
  }

  void Build(const Key& key) {
    const BorrowedGenerators generators(key, c10::kCPU);
    module_ = wrapped_.make();
    tensors_ = module_->parameters();
    for (const at::Tensor& buffer : module_->buffers()) tensors_.push_back(buffer);
    std::erase_if(tensors_, [](const at::Tensor& tensor) { return !tensor.defined(); });
    for (const at::Tensor& tensor : tensors_) {
      if (tensor.is_floating_point()) tensor.set_data(tensor.detach().to(dtype_));
    }
  }

  void Bind(const Tensors& variables) {
    for (size_t i = 0; i < tensors_.size(); ++i) {
      tensors_[i].set_data(variables[i].detach());
      if (variables[i].requires_grad()) tensors_[i].requires_grad_(true);
    }
  }

  // The tensors of `y`, and their backward to `leaves`.
  WithGradient Joined(const Value& y, const Tensors& leaves, const Tensors& variables) {
    Tensors outputs;
    WithGradient joined;
    for (const Value* leaf : Leaves(y)) {
      outputs.push_back(leaf->tensor);
      joined.outputs.push_back(leaf->tensor.detach());
    }
    joined.backward = [=, self = shared_from_this()](const Tensors& gradients) {
      // Later passes may have bound newer weights.
      self->Bind(variables);
      return Differentiate(outputs, gradients, leaves);
    };
    return joined;
  }

  WrappedModule wrapped_;
  c10::ScalarType dtype_;
  std::shared_ptr<torch::nn::Module> module_;
  // Its parameters, then its buffers.
  Tensors tensors_;
  // Whether it has been built from a model's key.
  bool drawn_ = false;
};

absl::StatusOr<Layer> PlanModule(const WrappedModule& wrapped, const Site& site) {
  const auto instance = std::make_shared<ModuleInstance>(wrapped, site.dtype);
  Layer layer = {.variables = instance->Variables(), .modules = instance->Classes()};
  ABSL_ASSIGN_OR_RETURN(layer.output, instance->OutputFor(site.input));
  if (wrapped.save && wrapped.load) layer.extra_state = {instance->Serializer()};
  if (!layer.output.items.empty()) layer.padding = Padding::kHandled;
  layer.forward = [instance, frozen = site.frozen](const Value& x, const LayerCall& call) {
    return instance->Forward(x, call, frozen);
  };
  return layer;
}

}  // namespace

absl::Status RegisterModule(std::string name, ModuleFactory factory, Takes takes) {
  auto make = [factory = std::move(factory)](Fields& args, const Site& site) {
    const WrappedModule wrapped = factory(args, site.input);
    if (!args.status().ok() || HasUnknown(site.input)) return Layer();
    absl::StatusOr<Layer> layer = Guard([&] { return PlanModule(wrapped, site); });
    if (layer.ok()) return *std::move(layer);
    // `args` can only report bad input, which this is not.
    if (CauseOf(layer.status()) == Cause::kOutOfMemory) throw std::bad_alloc();
    args.Fail("", absl::StrCat("the module does not work on ", SpecText(site.input), ": ",
                               layer.status().message()));
    return Layer();
  };
  return RegisterLayer({std::move(name), std::move(make), takes});
}

}  // namespace cleave
