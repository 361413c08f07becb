// What goes into a network and comes out of it, and the same without data.
// Each is one tensor, or a tuple of `items`, which have `names` or else go by position.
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
  // For padded sequences: the [N] numbers of real steps. Left out, no row is padded.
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

// "[N, 16]", "[N, T] int64", "(image: [N, 1, 8, 8], age: [N, 1])". float32 goes without saying.
std::string SpecText(const Spec& spec);

// The known values of one row, over all tensors.
double RowElements(const Spec& spec);

// Whether a size is kUnknown.
bool HasUnknown(const Spec& spec);

// `spec` with `steps` in place of kSteps.
Spec WithSteps(Spec spec, int64_t steps);

// `value` as a network of input `spec` needs it: items in the spec's order, tensors in its dtypes
// and on `device`, and sequences with int64 lengths on the CPU, cut to the longest and padded with
// zeros. Gradients flow through it. INVALID_ARGUMENT: it does not fit the spec.
absl::StatusOr<Value> Conform(const Value& value, const Spec& spec, c10::Device device);

// Sets the padding of the sequences `x`, whose planned shape is `shape`, to zero.
void ZeroPadding(const Shape& shape, Value& x);

// True at the real steps of the sequences `x`, whose planned shape is `shape`. It broadcasts to x.
at::Tensor StepMask(const Value& x, const Shape& shape);

}  // namespace cleave
