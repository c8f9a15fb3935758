package convert

import (
	"cmp"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"os"
	"slices"
)

// weights is an open safetensors file. It keeps its first error.
type weights struct {
	file    *os.File
	start   int64
	size    int64
	tensors map[string]struct {
		Type    string   `json:"dtype"`
		Shape   []int    `json:"shape"`
		Offsets [2]int64 `json:"data_offsets"`
	}
	err error
}

func openWeights(path string) (*weights, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	w := &weights{file: file}
	var size int64
	if err = binary.Read(file, binary.LittleEndian, &size); err == nil {
		err = json.NewDecoder(io.LimitReader(file, size)).Decode(&w.tensors)
	}
	if err != nil {
		file.Close()
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	w.start = 8 + size
	w.size, w.err = file.Seek(0, io.SeekEnd)
	return w, nil
}

// read returns a tensor of 32-bit floats, which must have this shape. After an
// error it returns nothing.
func (w *weights) read(name string, shape ...int) []float32 {
	count := 1
	for _, size := range shape {
		count *= size
	}
	tensor := w.tensors[name]
	size := tensor.Offsets[1] - tensor.Offsets[0]
	if tensor.Type != "F32" || !slices.Equal(tensor.Shape, shape) || size != int64(4*count) || size <= 0 || size > w.size {
		w.err = cmp.Or(w.err, fmt.Errorf("%s has no tensor %s of 32-bit floats shaped %v", w.file.Name(), name, shape))
	}
	if w.err != nil {
		return nil
	}
	values := make([]float32, count)
	w.err = binary.Read(io.NewSectionReader(w.file, w.start+tensor.Offsets[0], size), binary.LittleEndian, values)
	return values
}

// block is how many weights share a scale once they are 8 bits each.
const block = 64

// quantize returns bytes centred on 128, and the scale of each block.
func quantize(values []float32) (quantized []byte, scales []float32) {
	quantized, scales = make([]byte, len(values)), make([]float32, len(values)/block)
	for i := range scales {
		group, peak := values[i*block:][:block], float32(1e-12)
		for _, value := range group {
			peak = max(peak, value, -value)
		}
		scales[i] = peak / 127
		for j, value := range group {
			quantized[i*block+j] = byte(128 + math.Round(float64(value/scales[i])))
		}
	}
	return quantized, scales
}
