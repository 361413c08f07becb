// Builds a graph in Graphviz's DOT language. Nodes are named by number and all text is escaped, so
// any text is safe in a label.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace cleave {

enum class Direction : uint8_t { kTopToBottom, kLeftToRight, kBottomToTop, kRightToLeft };

// In the order of Direction, by Graphviz's names.
inline constexpr std::string_view kDirections[] = {"TB", "LR", "BT", "RL"};

enum class NodeStyle : uint8_t { kData, kTensor, kWeighted, kPlain, kIdle, kFunction };
enum class BoxStyle : uint8_t { kParty, kNested };
// An edge within a party, activations sent to the leader (kCut), or gradients sent back (kError).
enum class EdgeStyle : uint8_t { kWithin, kCut, kError };

class Canvas {
 public:
  using Node = int64_t;

  Canvas(std::string_view title, Direction direction);

  // The first line is bold, and empty ones are left out.
  Node Add(NodeStyle style, const std::vector<std::string>& lines);
  void Connect(Node from, Node to, EdgeStyle style = EdgeStyle::kWithin,
               const std::vector<std::string>& lines = {});

  // Nodes that are added between OpenBox and CloseBox are drawn in a box.
  void OpenBox(BoxStyle style, const std::vector<std::string>& lines);
  void CloseBox();

  std::string Dot() const;

 private:
  std::string nodes_;
  // Kept apart from the nodes, because an edge declared within a box would pull both ends into it.
  std::string edges_;
  int64_t count_ = 0;
};

}  // namespace cleave
