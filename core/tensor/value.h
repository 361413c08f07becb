// A Value is a network's input or output. A Spec describes a Value's shape and dtype, without data.
// Each is either one tensor or a tuple of `items`, identified by `names` or else by position.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"

#include "core/tensor/tensor.h"

namespace cleave {

struct Spec {
  // With one kBatch, and with kSteps for padded sequences.
  Shape shape;
  c10::ScalarType dtype = c10::kFloat;
  std::vector<Spec> items;
  std::vector<std::string> names;

  int64_t rank() const { return std::ssize(shape); }
  bool operator==(const Spec&) const = default;
};

struct Value {
  at::Tensor tensor;
  // For padded sequences: the [N] numbers of real steps. If undefined, no row is padded.
  at::Tensor lengths;
  std::vector<Value> items;
  std::vector<std::string> names;
};

// The tensors of a Spec or a Value, depth first.
template <typename Tree>
std::vector<Tree*> Leaves(Tree& tree) {
  if (tree.items.empty()) return {&tree};
  std::vector<Tree*> leaves;
  for (Tree& item : tree.items) {
    const std::vector<Tree*> own = Leaves(item);
    leaves.insert(leaves.end(), own.begin(), own.end());
  }
  return leaves;
}

// "[N, 16]", "[N, T] int64", "(image: [N, 1, 8, 8], age: [N, 1])". float32 is not shown.
std::string SpecText(const Spec& spec);

// The number of values in one row, over all tensors, counting only the known sizes.
double RowElements(const Spec& spec);

// Whether a size is kUnknown.
bool HasUnknown(const Spec& spec);

// `spec` with `steps` in place of kSteps.
Spec WithSteps(Spec spec, int64_t steps);

// Converts `value` for a network whose input is `spec`. Items are put in the spec's order, and
// tensors in its dtypes and on `device`. Sequences get int64 lengths on the CPU, are trimmed to the
// longest, and are padded with zeros. Differentiable. INVALID_ARGUMENT: `value` does not fit.
absl::StatusOr<Value> Conform(const Value& value, const Spec& spec, c10::Device device);

// Sets the padding of the sequences `x`, whose planned shape is `shape`, to zero.
void ZeroPadding(const Shape& shape, Value& x);

// True at the real steps of the sequences `x`, whose planned shape is `shape`. It broadcasts to x.
at::Tensor StepMask(const Value& x, const Shape& shape);

}  // namespace cleave
