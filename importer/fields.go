package importer

import (
	"fmt"

	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/reflect/protoreflect"
)

// checkFields refuses whatever protobuf set aside as unknown: fields outside our
// subset of ONNX, and fields inside it with the wrong encoding. Either might
// change the function, or lead another decoder to see a different one.
func checkFields(m protoreflect.Message) error {
	if unknown := m.GetUnknown(); len(unknown) > 0 {
		number, _, _ := protowire.ConsumeTag(unknown)
		return fmt.Errorf("%s field %d is damaged, or is a feature that a plain chain does not use: export the model again without it",
			m.Descriptor().Name(), number)
	}
	fields := m.Descriptor().Fields()
	for i := range fields.Len() {
		field := fields.Get(i)
		if field.Message() == nil || !m.Has(field) {
			continue
		}
		if !field.IsList() {
			if err := checkFields(m.Get(field).Message()); err != nil {
				return err
			}
			continue
		}
		list := m.Get(field).List()
		for j := range list.Len() {
			if err := checkFields(list.Get(j).Message()); err != nil {
				return err
			}
		}
	}
	return nil
}
