#include "tests/support/frame_edits.h"

#include <cmath>

#include "absl/strings/str_cat.h"
#include "google/protobuf/reflection.h"

namespace cleave {
namespace {

using google::protobuf::FieldDescriptor;
using google::protobuf::Message;
using google::protobuf::Reflection;

// One value of a message: a field, or the last element of a list.
class Spot {
 public:
  Spot(Message& message, const FieldDescriptor* field, std::string name, FrameEdits& edits)
      : message_(&message), field_(field), name_(std::move(name)), edits_(&edits) {}

  void OfferAll() const {
    const Reflection& fields = *message_->GetReflection();
    if (field_->is_repeated()) {
      if (fields.FieldSize(*message_, field_) == 0) return;
      Offer("one fewer", [*this, &fields] { fields.RemoveLast(message_, field_); });
      Offer("none", [*this, &fields] { fields.ClearField(message_, field_); });
    }
    switch (field_->cpp_type()) {
      case FieldDescriptor::CPPTYPE_MESSAGE:
        OfferWithin();
        break;
      case FieldDescriptor::CPPTYPE_STRING:
        OfferBytes();
        break;
      case FieldDescriptor::CPPTYPE_INT64:
        OfferNumbers(&Reflection::SetInt64, {-1, 0, 1, 3, INT64_MAX});
        break;
      case FieldDescriptor::CPPTYPE_INT32:
        OfferNumbers(&Reflection::SetInt32, {-1, 0, INT32_MAX});
        break;
      case FieldDescriptor::CPPTYPE_UINT32:
        OfferNumbers(&Reflection::SetUInt32, {0, UINT32_MAX});
        break;
      case FieldDescriptor::CPPTYPE_ENUM:
        OfferNumbers(&Reflection::SetEnumValue, {1, 99});
        break;
      case FieldDescriptor::CPPTYPE_BOOL:
        OfferNumbers(&Reflection::SetBool, {false, true});
        break;
      default:
        OfferNumbers(&Reflection::SetDouble, {-1, 0, 1e308, NAN});
    }
  }

 private:
  void Offer(std::string_view edit, std::function<void()> make) const {
    (*edits_)[absl::StrCat(name_, ": ", edit)] = std::move(make);
  }

  int Last() const { return message_->GetReflection()->FieldSize(*message_, field_) - 1; }

  template <typename T>
  void OfferNumbers(void (Reflection::*set)(Message*, const FieldDescriptor*, T) const,
                    std::initializer_list<std::type_identity_t<T>> values) const {
    for (const T value : values) {
      Offer(absl::StrCat(+value), [*this, set, value] {
        const Reflection& fields = *message_->GetReflection();
        if (field_->is_repeated()) {
          fields.GetMutableRepeatedFieldRef<T>(message_, field_).Set(Last(), value);
        } else {
          (fields.*set)(message_, field_, value);
        }
      });
    }
  }

  void OfferBytes() const {
    const Reflection& fields = *message_->GetReflection();
    const std::string own = field_->is_repeated()
                                ? fields.GetRepeatedString(*message_, field_, Last())
                                : fields.GetString(*message_, field_);
    std::map<std::string, std::string> values = {{"longer", own + "U"}};
    if (!own.empty()) {
      // As floats, these are zeros, the largest and NaN.
      values.insert({{"shorter", own.substr(1)},
                     {"empty", ""},
                     {"zeros", std::string(own.size(), '\0')},
                     {"large", std::string(own.size(), '\x7F')}});
      if (field_->type() == FieldDescriptor::TYPE_BYTES) values["ones"].assign(own.size(), '\xFF');
    }
    for (const auto& [edit, value] : values) {
      Offer(edit, [*this, &fields, value] {
        if (field_->is_repeated()) {
          fields.SetRepeatedString(message_, field_, Last(), value);
        } else {
          fields.SetString(message_, field_, value);
        }
      });
    }
  }

  void OfferWithin() const {
    const Reflection& fields = *message_->GetReflection();
    if (!field_->is_repeated() && !fields.HasField(*message_, field_)) return;
    Message& inner = field_->is_repeated()
                         ? *fields.MutableRepeatedMessage(message_, field_, Last())
                         : *fields.MutableMessage(message_, field_);
    Offer("cleared", [&inner] { inner.Clear(); });
    for (int i = 0; i < inner.GetDescriptor()->field_count(); ++i) {
      const FieldDescriptor* field = inner.GetDescriptor()->field(i);
      Spot(inner, field, absl::StrCat(name_, ".", field->name()), *edits_).OfferAll();
    }
  }

  Message* message_;
  const FieldDescriptor* field_;
  std::string name_;
  FrameEdits* edits_;
};

}  // namespace

FrameEdits EditsOf(Frame& frame, const std::string& prefix) {
  FrameEdits edits = {{prefix + ": another kind", [&frame] { frame.mutable_offer(); }}};
  const FieldDescriptor* body = Frame::descriptor()->FindFieldByNumber(frame.body_case());
  Spot(frame, body, absl::StrCat(prefix, ": ", body->name()), edits).OfferAll();
  return edits;
}

}  // namespace cleave
