// Every kind of layer that a dict can name: the built-in tables, and those that a program adds.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/base/fields.h"
#include "core/nn/layer.h"

namespace cleave {

// The context in which a layer is planned.
struct Site {
  Spec input;
  // Of the model's weights.
  c10::ScalarType dtype = c10::kFloat;
  // Under `trainable: false`.
  bool frozen = false;
  // The number of spatial axes, such as 2 for Conv2d. Copied from LayerKind::dims.
  int64_t dims = 0;
};

// Reads all of a layer's arguments, which are PyTorch's, and records invalid ones in `args`. The
// input has a form that the kind accepts, but any of its sizes may be kUnknown.
using LayerFactory = std::function<Layer(Fields& args, const Site& site)>;

// The inputs that a kind of layer takes.
struct Takes {
  enum class Form : uint8_t {
    // One tensor, which is converted to the model's dtype.
    kFloats,
    // One tensor of any dtype.
    kTensor,
    // One tensor of any dtype, or a tuple.
    kAnything,
  };

  // For messages and the reference.
  std::string_view text = "any tensor";
  int64_t min_rank = 1;
  int64_t max_rank = 16;
  bool batch_first = false;
  Form form = Form::kFloats;
};

inline constexpr Takes kTakesAnything = {.text = "anything", .form = Takes::Form::kAnything};

struct LayerKind {
  std::string name;
  LayerFactory make;
  Takes takes;
  int64_t dims = 0;
};

struct LayerFamily {
  std::string title;
  std::vector<LayerKind> kinds;
};

// Both are safe from any thread.
std::vector<LayerFamily> LayerFamilies();
std::optional<LayerKind> FindLayerKind(std::string_view name);

// Adds a kind for the life of the process. ALREADY_EXISTS: the name is taken.
absl::Status RegisterLayer(LayerKind kind);

}  // namespace cleave
