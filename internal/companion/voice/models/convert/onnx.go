// Package convert rewrites models, as their makers publish them, into the
// files that sherpa-onnx loads. It knows nothing of downloads.
package convert

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
)

// message is an encoded protocol buffer. The field numbers in this file are
// those of onnx.proto.
type message []byte

func (m message) number(field, value int) message {
	return binary.AppendUvarint(binary.AppendUvarint(m, uint64(field<<3)), uint64(value))
}

func (m message) nested(field int, value []byte) message {
	return append(binary.AppendUvarint(binary.AppendUvarint(m, uint64(field<<3|2)), uint64(len(value))), value...)
}

func (m message) text(field int, value string) message { return m.nested(field, []byte(value)) }

// metadata can be appended to any model: a message that follows another is
// merged into it.
func metadata(values map[string]any) (model message) {
	for _, key := range slices.Sorted(maps.Keys(values)) {
		model = model.nested(14, message{}.text(1, key).text(2, fmt.Sprint(values[key])))
	}
	return model
}

// The element types of tensors.
const (
	typeFloat = 1
	typeUint8 = 2
	typeInt64 = 7
)

const runtimeDomain = "com.microsoft"

// graph writes a model piece by piece, relying on that same merging, so that
// only one tensor is in memory at a time. Values are known by their names.
type graph struct {
	file   *os.File
	out    *bufio.Writer // keeps its first error until close
	values int
}

func newGraph(path string, facts map[string]any) (*graph, error) {
	file, err := os.Create(path)
	if err != nil {
		return nil, err
	}
	g := &graph{file: file, out: bufio.NewWriter(file)}
	const irVersion, opset = 9, 20
	_, _ = g.out.Write(metadata(facts).number(1, irVersion).
		nested(8, message{}.number(2, opset)).
		nested(8, message{}.text(1, runtimeDomain).number(2, 1)))
	g.add(2, []byte("model"))
	return g, nil
}

func (g *graph) close() error { return errors.Join(g.out.Flush(), g.file.Close()) }

func (g *graph) add(field int, value []byte) {
	_, _ = g.out.Write(message{}.nested(7, message{}.nested(field, value)))
}

func (g *graph) newName() string {
	g.values++
	return fmt.Sprint("v", g.values)
}

// describe declares a value whose dimensions may have any size.
func describe(name string, elementType, rank int) message {
	var shape message
	for range rank {
		shape = shape.nested(1, nil)
	}
	return message{}.text(1, name).nested(2, message{}.nested(1, message{}.number(1, elementType).nested(2, shape)))
}

func (g *graph) input(elementType, rank int) string {
	name := g.newName()
	g.add(11, describe(name, elementType, rank))
	return name
}

func (g *graph) output(name string, rank int) { g.add(12, describe(name, typeFloat, rank)) }

// constant stores a slice of numbers.
func (g *graph) constant(elementType int, values any, dims ...int) string {
	name := g.newName()
	tensor := message{}.number(2, elementType).text(8, name)
	for _, size := range dims {
		tensor = tensor.number(1, size)
	}
	data, _ := binary.Append(nil, binary.LittleEndian, values)
	g.add(5, tensor.nested(9, data))
	return name
}

func (g *graph) ints(values ...int64) string { return g.constant(typeInt64, values, len(values)) }
func (g *graph) index(value int) string      { return g.constant(typeInt64, int64(value)) }
func (g *graph) float(value float32) string  { return g.constant(typeFloat, value) }

// attributes holds ints and lists of them.
type attributes map[string]any

func (g *graph) op(operator string, inputs ...string) string {
	return g.opWith(operator, nil, inputs...)
}

func (g *graph) opWith(operator string, settings attributes, inputs ...string) string {
	name := g.newName()
	node := message{}.text(2, name).text(4, operator)
	if operator == "MatMulNBits" {
		node = node.text(7, runtimeDomain)
	}
	for _, input := range inputs {
		node = node.text(1, input)
	}
	for _, key := range slices.Sorted(maps.Keys(settings)) {
		const oneInt, manyInts = 2, 7
		attribute := message{}.text(1, key)
		switch value := settings[key].(type) {
		case int:
			attribute = attribute.number(20, oneInt).number(3, value)
		case []int:
			attribute = attribute.number(20, manyInts)
			for _, each := range value {
				attribute = attribute.number(8, each)
			}
		}
		node = node.nested(5, attribute)
	}
	g.add(1, node)
	return name
}
