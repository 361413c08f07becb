// Makes a layer of a torch::nn::Module, so that dicts can name it.
//
//   RegisterModule("Gate", [](Fields& args, const Spec& input) {
//     const int64_t width = args.Int("width", {1, 1024});
//     return Wrap([=] { return std::make_shared<GateImpl>(input.shape.back(), width); });
//   });
//
// Its parameters and buffers become the model's, and are trained, saved and exported under their
// own names. Its output's shape is found by running it on zeros. Its draws from LibTorch's global
// generator come from the model's keys. To make that possible, wrapped modules run one at a time.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "core/nn/registry.h"

namespace torch::nn {
class Module;
}  // namespace torch::nn

namespace cleave {

struct WrappedModule {
  std::function<std::shared_ptr<torch::nn::Module>()> make;
  // Must treat each row independently. If the input is one tensor of padded sequences, this is
  // called once for each length, without the padding. In a tuple, sequences come padded, with their
  // lengths.
  std::function<Value(torch::nn::Module&, const Value&)> forward;
  // Both or neither: a serializer, for state that is neither a parameter nor a buffer.
  std::function<std::string(const torch::nn::Module&)> save;
  std::function<absl::Status(torch::nn::Module&, std::string_view)> load;
};

// For a module whose forward takes one tensor and gives one. `make` returns a std::shared_ptr.
template <typename Make>
WrappedModule Wrap(Make make) {
  using Impl = std::invoke_result_t<Make>::element_type;
  return {std::move(make), [](torch::nn::Module& module, const Value& x) {
            return Value{dynamic_cast<Impl&>(module).forward(x.tensor)};
          }};
}

// Reads the layer's arguments, which come from a job and so need bounds. `make` is called only once
// they are valid and no size of `input` is kUnknown.
using ModuleFactory = std::function<WrappedModule(Fields& args, const Spec& input)>;

// Fails as RegisterLayer does.
absl::Status RegisterModule(std::string name, ModuleFactory factory, Takes takes = {});

}  // namespace cleave
