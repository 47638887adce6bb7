package chainfile

import (
	"fmt"

	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/relu2onnx/relu2onnx/internal/formats/onnxpb"
)

// maxMessages is enough for a chain of 100,000 layers.
const maxMessages = 1 << 20

func refuseDamage() {
	Refuse("the file is truncated, damaged or not ONNX or .nnet: export or copy it again")
}

// eachField visits the fields of a message. A payload is what follows the length
// of a field that has one, and field is the whole of it, tag included.
func eachField(message []byte, visit func(number protowire.Number, wire protowire.Type, payload, field []byte)) {
	for len(message) > 0 {
		number, wire, tag := protowire.ConsumeTag(message)
		if tag < 0 || wire == protowire.StartGroupType {
			refuseDamage()
		}
		size := protowire.ConsumeFieldValue(number, wire, message[tag:])
		if size < 0 {
			refuseDamage()
		}
		var payload []byte
		if wire == protowire.BytesType {
			payload, _ = protowire.ConsumeBytes(message[tag:])
		}
		visit(number, wire, payload, message[:tag+size])
		message = message[tag+size:]
	}
}

// WithoutMetadata returns a copy of a file that [OpenONNX] has taken, less the model's metadata.
func WithoutMetadata(data []byte) (rest []byte) {
	eachField(data, func(number protowire.Number, _ protowire.Type, _, field []byte) {
		if number != onnxpb.ModelMetadata {
			rest = append(rest, field...)
		}
	})
	return rest
}

// A survey looks a file over before protobuf allocates for it.
type survey struct {
	room     *Allowance
	messages int
	// unknown tells of the first field outside our subset of ONNX, or inside it with
	// the wrong encoding. Either might change the function, or lead another decoder
	// to see a different one.
	unknown error
}

// scan recurses no deeper than the schema, which has no cycle.
func (s *survey) scan(message []byte, schema protoreflect.MessageDescriptor) {
	if s.messages++; s.messages > maxMessages {
		Refuse("the file has over %d nodes, attributes, tensors and dimensions in all: export a smaller model", maxMessages)
	}
	s.room.Take(1, 200)
	eachField(message, func(number protowire.Number, wire protowire.Type, payload, _ []byte) {
		field := schema.Fields().ByNumber(number)
		packed := field != nil && field.IsList() && wire == protowire.BytesType
		switch {
		case field == nil || wire != wireType(field) && !packed:
			if s.unknown == nil {
				s.unknown = fmt.Errorf("%s field %d is damaged, or is a feature that is not supported: export the model again without it",
					schema.Name(), number)
			}
		case field.Message() != nil:
			s.scan(payload, field.Message())
		case packed && wireType(field) == protowire.VarintType:
			s.room.Take(len(payload), 8)
		case field.IsList() && wire == protowire.BytesType:
			s.room.Take(1, 64)
		case field.IsList():
			s.room.Take(1, 16)
		}
	})
}

func wireType(field protoreflect.FieldDescriptor) protowire.Type {
	switch field.Kind() {
	case protoreflect.FloatKind:
		return protowire.Fixed32Type
	case protoreflect.DoubleKind:
		return protowire.Fixed64Type
	case protoreflect.StringKind, protoreflect.BytesKind, protoreflect.MessageKind:
		return protowire.BytesType
	default:
		return protowire.VarintType
	}
}

// unmarshal decodes a model whose initializers keep their raw data in place,
// where protobuf alone would copy nearly the whole file.
func unmarshal(data []byte) *onnxpb.Model {
	file := &onnxpb.Model{Graph: new(onnxpb.Graph)}
	mergeExcept(file, data, onnxpb.ModelGraph, func(graph []byte) {
		mergeExcept(file.Graph, graph, onnxpb.GraphInitializer, func(initializer []byte) {
			t := new(onnxpb.Tensor)
			mergeExcept(t, initializer, onnxpb.TensorRawData, func(raw []byte) { t.RawData = raw })
			file.Graph.Initializer = append(file.Graph.Initializer, t)
		})
	})
	return file
}

// mergeExcept decodes data into m, but hands the payloads of one field to visit.
func mergeExcept(m proto.Message, data []byte, except protowire.Number, visit func(payload []byte)) {
	start, end := 0, 0
	merge := func() {
		if (proto.UnmarshalOptions{Merge: true, DiscardUnknown: true}).Unmarshal(data[start:end], m) != nil {
			refuseDamage()
		}
	}
	eachField(data, func(number protowire.Number, wire protowire.Type, payload, field []byte) {
		if number == except && wire == protowire.BytesType {
			merge()
			visit(payload)
			start = end + len(field)
		}
		end += len(field)
	})
	merge()
}
