package convert

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
)

// whisperConfig is config.json and generation_config.json together.
type whisperConfig struct {
	Width         int `json:"d_model"`
	Heads         int `json:"decoder_attention_heads"`
	EncoderLayers int `json:"encoder_layers"`
	DecoderLayers int `json:"decoder_layers"`
	MelBins       int `json:"num_mel_bins"`
	AudioLength   int `json:"max_source_positions"`
	TextLength    int `json:"max_target_positions"`
	Vocabulary    int `json:"vocab_size"`

	Start        int            `json:"decoder_start_token_id"`
	End          int            `json:"eos_token_id"`
	NoTimestamps int            `json:"no_timestamps_token_id"`
	Languages    map[string]int `json:"lang_to_id"`
	Tasks        map[string]int `json:"task_to_id"`
	Suppressed   []int          `json:"suppress_tokens"`
}

func readJSON(path string, into any) error {
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	if err := json.Unmarshal(data, into); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}

// WhisperFiles are what Whisper reads from OpenAI's repository.
func WhisperFiles() []string {
	return []string{"config.json", "generation_config.json", "vocab.json", "model.safetensors"}
}

// Whisper writes encoder.onnx, decoder.onnx and tokens.txt, with 8-bit weights.
func Whisper(from, to string) error {
	var (
		w          whisper
		vocabulary map[string]int
	)
	err := errors.Join(
		readJSON(filepath.Join(from, "config.json"), &w.whisperConfig),
		readJSON(filepath.Join(from, "generation_config.json"), &w.whisperConfig),
		readJSON(filepath.Join(from, "vocab.json"), &vocabulary))
	if err != nil {
		return err
	}
	// These size what is built before the weights can gainsay them.
	const mostTokens, mostLayers = 1 << 20, 64
	if w.End <= 0 || w.End > w.Vocabulary || w.Vocabulary > mostTokens || max(w.EncoderLayers, w.DecoderLayers) > mostLayers ||
		min(w.EncoderLayers, w.DecoderLayers, w.Heads) <= 0 {
		return errors.New("config.json does not describe a Whisper model")
	}
	if w.weights, err = openWeights(filepath.Join(from, "model.safetensors")); err != nil {
		return err
	}
	defer w.weights.file.Close()
	tokens := whisperTokens(vocabulary, w.End)
	for name, build := range map[string]func(){
		"encoder.onnx": w.encoder,
		"decoder.onnx": func() { w.decoder(w.tokenBias(tokens)) },
	} {
		if w.graph, err = newGraph(filepath.Join(to, name), w.facts()); err != nil {
			return err
		}
		build()
		if err := cmp.Or(w.close(), w.weights.err); err != nil {
			return err
		}
	}
	return os.WriteFile(filepath.Join(to, "tokens.txt"), tokenTable(tokens), 0o600)
}

// whisper builds the network. States are shaped [time, width].
type whisper struct {
	whisperConfig
	*graph
	weights *weights
}

// encoder takes a spectrogram [1, bins, time], and gives each decoder layer
// the keys and values that it attends to, already split into heads.
func (w *whisper) encoder() {
	x := w.convolve("conv1", w.input(typeFloat, 3), w.MelBins, 1)
	x = w.convolve("conv2", x, w.Width, 2)
	x = w.op("Transpose", w.op("Squeeze", x, w.ints(0)))
	positions := w.tensor("encoder.embed_positions.weight", w.AudioLength, w.Width)
	x = w.op("Add", x, w.op("Slice", positions, w.ints(0), w.length(x)))
	for i := range w.EncoderLayers {
		layer := fmt.Sprintf("encoder.layers.%d.", i)
		normal := w.normalize(layer+"self_attn_layer_norm", x)
		keys, values := w.project(layer+"self_attn", normal)
		x = w.op("Add", x, w.attend(layer+"self_attn", normal, w.keyHeads(keys), w.heads(values), ""))
		x = w.feedForward(layer, x)
	}
	x = w.normalize("encoder.layer_norm", x)
	var allKeys, allValues []string
	for i := range w.DecoderLayers {
		keys, values := w.project(fmt.Sprintf("decoder.layers.%d.encoder_attn", i), x)
		allKeys, allValues = append(allKeys, w.keyHeads(keys)), append(allValues, w.heads(values))
	}
	w.output(w.stack(allKeys, 0), 4)
	w.output(w.stack(allValues, 0), 4)
}

// decoder takes new tokens and the keys and values of the offset tokens before
// them, and gives the scores of the next token and the longer keys and values.
func (w *whisper) decoder(bias []float32) {
	tokens := w.op("Squeeze", w.input(typeInt64, 2), w.ints(0))
	pastKeys, pastValues := w.input(typeFloat, 4), w.input(typeFloat, 4)
	audioKeys, audioValues := w.input(typeFloat, 4), w.input(typeFloat, 4)
	offset := w.input(typeInt64, 1)

	end := w.op("Squeeze", w.op("Add", offset, w.length(tokens)))
	places := w.op("Range", w.op("Squeeze", offset), end, w.index(1))
	later := w.op("Greater", w.op("Range", w.index(0), end, w.index(1)), w.op("Unsqueeze", places, w.ints(1)))
	mask := w.op("Where", later, w.float(never), w.float(0))

	table, scales := w.quantized("decoder.embed_tokens", w.Vocabulary, w.Width)
	x := w.op("Sub", w.opWith("Cast", attributes{"to": typeFloat}, w.op("Gather", table, tokens)), w.float(128))
	x = w.op("Mul", x, w.op("Unsqueeze", w.op("Gather", scales, tokens), w.ints(2)))
	x = w.op("Add", w.op("Flatten", x), w.op("Gather", w.tensor("decoder.embed_positions.weight", w.TextLength, w.Width), places))

	var allKeys, allValues []string
	for i := range w.DecoderLayers {
		layer := fmt.Sprintf("decoder.layers.%d.", i)
		afterPast := func(past, present string) string {
			past = w.op("Slice", past, w.ints(int64(i), 0), w.opWith("Concat", attributes{"axis": 0}, w.ints(int64(i+1)), offset),
				w.ints(0, 2))
			return w.opWith("Concat", attributes{"axis": 0}, w.op("Squeeze", past, w.ints(0, 1)), present)
		}
		normal := w.normalize(layer+"self_attn_layer_norm", x)
		keys, values := w.project(layer+"self_attn", normal)
		keys, values = afterPast(pastKeys, keys), afterPast(pastValues, values)
		allKeys, allValues = append(allKeys, keys), append(allValues, values)
		x = w.op("Add", x, w.attend(layer+"self_attn", normal, w.keyHeads(keys), w.heads(values), mask))

		normal = w.normalize(layer+"encoder_attn_layer_norm", x)
		x = w.op("Add", x, w.attend(layer+"encoder_attn", normal, w.op("Gather", audioKeys, w.index(i)),
			w.op("Gather", audioValues, w.index(i)), ""))
		x = w.feedForward(layer, x)
	}
	last := w.normalize("decoder.layer_norm", w.op("Gather", x, w.ints(-1)))
	scores := w.op("Add", w.multiply(last, table, scales, w.Vocabulary, w.Width), w.constant(typeFloat, bias, 1, 1, len(bias)))
	w.output(scores, 3)
	w.output(w.stack(allKeys, 0, 1), 4)
	w.output(w.stack(allValues, 0, 1), 4)
}

func (w *whisper) tensor(name string, shape ...int) string {
	return w.constant(typeFloat, w.weights.read("model."+name, shape...), shape...)
}

func (w *whisper) quantized(name string, outputs, inputs int) (table, scales string) {
	bytes, factors := quantize(w.weights.read("model."+name+".weight", outputs, inputs))
	return w.constant(typeUint8, bytes, outputs, inputs/block, block), w.constant(typeFloat, factors, outputs, inputs/block)
}

func (w *whisper) multiply(x, table, scales string, outputs, inputs int) string {
	const inIntegers = 4
	settings := attributes{"N": outputs, "K": inputs, "bits": 8, "block_size": block, "accuracy_level": inIntegers}
	return w.opWith("MatMulNBits", settings, x, table, scales)
}

func (w *whisper) linear(name, x string, outputs, inputs int) string {
	table, scales := w.quantized(name, outputs, inputs)
	x = w.multiply(x, table, scales, outputs, inputs)
	if _, biased := w.weights.tensors["model."+name+".bias"]; biased {
		x = w.op("Add", x, w.tensor(name+".bias", outputs))
	}
	return x
}

func (w *whisper) convolve(name, x string, inputs, stride int) string {
	weight, bias := w.tensor("encoder."+name+".weight", w.Width, inputs, 3), w.tensor("encoder."+name+".bias", w.Width)
	return w.op("Gelu", w.opWith("Conv", attributes{"pads": []int{1, 1}, "strides": []int{stride}}, x, weight, bias))
}

func (w *whisper) normalize(name, x string) string {
	return w.op("LayerNormalization", x, w.tensor(name+".weight", w.Width), w.tensor(name+".bias", w.Width))
}

func (w *whisper) feedForward(layer, x string) string {
	hidden := w.op("Gelu", w.linear(layer+"fc1", w.normalize(layer+"final_layer_norm", x), 4*w.Width, w.Width))
	return w.op("Add", x, w.linear(layer+"fc2", hidden, w.Width, 4*w.Width))
}

func (w *whisper) project(name, x string) (keys, values string) {
	return w.linear(name+".k_proj", x, w.Width, w.Width), w.linear(name+".v_proj", x, w.Width, w.Width)
}

func (w *whisper) attend(name, x, keys, values, mask string) string {
	scale := w.float(float32(math.Sqrt(float64(w.Heads) / float64(w.Width))))
	scores := w.op("MatMul", w.heads(w.op("Mul", w.linear(name+".q_proj", x, w.Width, w.Width), scale)), keys)
	if mask != "" {
		scores = w.op("Add", scores, mask)
	}
	mixed := w.opWith("Transpose", attributes{"perm": []int{1, 0, 2}}, w.op("MatMul", w.op("Softmax", scores), values))
	return w.linear(name+".out_proj", w.op("Flatten", mixed), w.Width, w.Width)
}

// heads gives [head, time, width], and keyHeads [head, width, time].
func (w *whisper) heads(x string) string    { return w.split(x, 1, 0, 2) }
func (w *whisper) keyHeads(x string) string { return w.split(x, 1, 2, 0) }

func (w *whisper) split(x string, order ...int) string {
	return w.opWith("Transpose", attributes{"perm": order}, w.op("Reshape", x, w.ints(0, int64(w.Heads), -1)))
}

func (w *whisper) length(x string) string { return w.opWith("Shape", attributes{"end": 1}, x) }

// stack joins values along the first of some new axes.
func (w *whisper) stack(values []string, axes ...int64) string {
	raised := make([]string, len(values))
	for i, value := range values {
		raised[i] = w.op("Unsqueeze", value, w.ints(axes...))
	}
	return w.opWith("Concat", attributes{"axis": 0}, raised...)
}
