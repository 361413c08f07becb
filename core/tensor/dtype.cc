#include "core/tensor/dtype.h"

#include <string>
#include <vector>

#include "core/base/status.h"
#include "core/base/text.h"

namespace cleave {
namespace {

struct DtypeRow {
  c10::ScalarType dtype;
  std::string_view name;
  std::string_view code;
};
using DtypeColumn = std::string_view DtypeRow::*;

constexpr DtypeRow kDtypes[] = {
    {c10::kFloat, "float32", "F32"},
    {c10::kDouble, "float64", "F64"},
    {c10::kHalf, "float16", "F16"},
    {c10::kBFloat16, "bfloat16", "BF16"},
    {c10::kFloat8_e4m3fn, "float8_e4m3fn", "F8_E4M3"},
    {c10::kFloat8_e5m2, "float8_e5m2", "F8_E5M2"},
    {c10::kChar, "int8", "I8"},
    {c10::kShort, "int16", "I16"},
    {c10::kInt, "int32", "I32"},
    {c10::kLong, "int64", "I64"},
    {c10::kByte, "uint8", "U8"},
    {c10::kUInt16, "uint16", "U16"},
    {c10::kUInt32, "uint32", "U32"},
    {c10::kBool, "bool", "BOOL"},
};

absl::StatusOr<c10::ScalarType> FindDtype(DtypeColumn column, std::string_view text) {
  for (const DtypeRow& row : kDtypes) {
    if (row.*column == text) return row.dtype;
  }
  std::vector<std::string> valid;
  for (const DtypeRow& row : kDtypes) valid.emplace_back(row.*column);
  return Invalid("unknown dtype ", Quoted(text), ". ", Suggestion(text, valid));
}

std::string_view SpellDtype(DtypeColumn column, c10::ScalarType dtype) {
  for (const DtypeRow& row : kDtypes) {
    if (row.dtype == dtype) return row.*column;
  }
  return c10::toString(dtype);
}

}  // namespace

absl::StatusOr<c10::ScalarType> DtypeFromName(std::string_view name) {
  ABSL_ASSIGN_OR_RETURN(const c10::ScalarType dtype, FindDtype(&DtypeRow::name, name));
  return Widened(dtype);
}

c10::ScalarType Widened(c10::ScalarType dtype) {
  if (dtype == c10::kUInt16) return c10::kInt;
  return dtype == c10::kUInt32 ? c10::kLong : dtype;
}

std::string_view DtypeName(c10::ScalarType dtype) { return SpellDtype(&DtypeRow::name, dtype); }

absl::StatusOr<c10::ScalarType> DtypeFromCode(std::string_view code) {
  return FindDtype(&DtypeRow::code, code);
}

std::string_view DtypeCode(c10::ScalarType dtype) { return SpellDtype(&DtypeRow::code, dtype); }

}  // namespace cleave
