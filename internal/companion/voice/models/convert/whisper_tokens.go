package convert

import (
	"encoding/base64"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/encoding/simplifiedchinese"
)

// never is a score that nothing can make up for.
const never = -1e9

// whisperTokens returns the bytes of the first count tokens. The vocabulary
// spells each byte that is not printable as a character from U+0100 on.
func whisperTokens(vocabulary map[string]int, count int) []string {
	var unprintable []byte
	for b := range 256 {
		if b == ' ' || !unicode.IsPrint(rune(b)) {
			unprintable = append(unprintable, byte(b))
		}
	}
	tokens := make([]string, count)
	for spelling, id := range vocabulary {
		var token []byte
		for _, r := range spelling {
			if i := int(r) - 256; i >= 0 && i < len(unprintable) {
				r = rune(unprintable[i])
			}
			token = append(token, byte(r))
		}
		if id >= 0 && id < count {
			tokens[id] = string(token)
		}
	}
	return tokens
}

// tokenTable percent-encodes each token, because sherpa-onnx drops those that
// are not UTF-8 by themselves. deskrig-speech decodes the whole text.
func tokenTable(tokens []string) (table []byte) {
	for id, token := range tokens {
		if token != "" {
			table = fmt.Appendf(table, "%s %d\n", base64.StdEncoding.EncodeToString([]byte(url.PathEscape(token))), id)
		}
	}
	return table
}

// tokenBias stands in for the decoding rules that sherpa-onnx lacks: no
// timestamps and no captions such as "[Music]". Whisper also picks between
// Simplified and Traditional Chinese at random, so the latter gets a handicap
// that is too small to matter where it is the only reading, as in Japanese.
func (c *whisperConfig) tokenBias(tokens []string) []float32 {
	const handicap = -10
	bias := make([]float32, c.Vocabulary)
	simplified := simplifiedchinese.HZGB2312.NewEncoder()
	for id, token := range tokens {
		for _, r := range token {
			if !unicode.Is(unicode.Han, r) {
				continue
			}
			if _, err := simplified.String(string(r)); err != nil {
				bias[id] = handicap
			}
		}
	}
	for id := range bias {
		if id >= c.NoTimestamps || slices.Contains(c.Suppressed, id) {
			bias[id] = never
		}
	}
	return bias
}

// facts is the metadata that sherpa-onnx reads.
func (c *whisperConfig) facts() map[string]any {
	var codes, ids []string
	for _, language := range slices.Sorted(maps.Keys(c.Languages)) {
		codes, ids = append(codes, strings.Trim(language, "<|>")), append(ids, fmt.Sprint(c.Languages[language]))
	}
	return map[string]any{
		"model_type":          "whisper",
		"n_mels":              c.MelBins,
		"n_text_layer":        c.DecoderLayers,
		"n_text_ctx":          c.TextLength,
		"n_text_state":        c.Width,
		"n_vocab":             c.Vocabulary,
		"sot":                 c.Start,
		"eot":                 c.End,
		"blank_id":            220,
		"translate":           c.Tasks["translate"],
		"transcribe":          c.Tasks["transcribe"],
		"no_speech":           c.NoTimestamps - 1,
		"no_timestamps":       c.NoTimestamps,
		"sot_sequence":        fmt.Sprintf("%d,%d,%d", c.Start, c.Languages["<|en|>"], c.Tasks["transcribe"]),
		"is_multilingual":     1,
		"all_language_codes":  strings.Join(codes, ","),
		"all_language_tokens": strings.Join(ids, ","),
	}
}
