// Package charset turns a file's bytes into text and back. Which encoding they
// are in is the chardet library's answer, and converting is x/text's. It knows
// nothing of paths, or of what the text is for.
package charset

import (
	"bytes"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/wlynxg/chardet"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/simplifiedchinese"
	"golang.org/x/text/encoding/unicode/utf32"

	"github.com/deskrig/deskrig/internal/base/fault"
)

// -- convincing
const (
	byteOrderMark = "\uFEFF"

	// sampleSize bounds the detector's work, which is slow for each byte.
	sampleSize = 8 << 10

	// sureYes is the confidence by which the detector says that it is not guessing.
	sureYes = 0.99
)

// Charset is a text encoding. The zero value is UTF-8.
type Charset struct {
	name  string
	codec encoding.Encoding

	// Uncertain says that it is only a guess. Then only ASCII and the characters in seen
	// may be written, whose bytes are what the file has for them, even if the guess is wrong.
	Uncertain bool
	seen      string
}

// Text decodes a whole file, without its byte order mark. Line ends stay.
func Text(data []byte) string { return string(UTF8(data)) }

// UTF8 is Text without a copy of what is UTF-8 already.
func UTF8(data []byte) []byte {
	c := Detect(data)
	return c.Decode(data[c.MarkSize(data):])
}

// Detect returns the encoding of data, which starts at the start of a file or
// of a line, and may end anywhere.
func Detect(data []byte) Charset {
	if sample := data[:min(len(data), sampleSize)]; zeroPadded(sample) {
		found, _ := Lookup(chardet.Detect(sample).Encoding)
		return found
	}
	// UTF-8 is text already, and leaves nothing to decode.
	if validUTF8(data) {
		return Charset{}
	}
	// Leading ASCII says nothing of the encoding, so most of it is not sent.
	first := bytes.IndexFunc(data, func(r rune) bool { return r >= utf8.RuneSelf })
	sample := data[max(0, first-sampleSize/8):]
	sample = sample[:min(len(sample), sampleSize)]
	answer := chardet.Detect(sample)
	found, _ := Lookup(answer.Encoding)

	// Any bytes fit an encoding of one byte a character, so that is always a guess.
	text := found.Decode(sample)
	isMultiByte := !found.IsUTF8() && utf8.RuneCount(text) < len(sample)
	switch {
	case isMultiByte:
	case isCommonGBK(sample):
		found, _ = Lookup("gbk")
	case !found.IsUTF8():
		found.seen = string(text)
	}
	found.Uncertain = found.MarkSize(data) == 0 && (!isMultiByte || answer.Confidence < sureYes)
	return found
}

// isCommonGBK reports whether text is valid GBK, and at least half of its characters
// are everyday ones. The detector names no multi-byte encoding for fewer than four
// frequent characters, and a line such as "name=张三" is what many of our users have.
func isCommonGBK(text []byte) bool {
	common, rare := 0, 0
	for i := 0; i < len(text); i++ {
		lead := text[i]
		if lead < utf8.RuneSelf {
			continue
		}
		i++
		if i == len(text) || text[i] < 0x40 {
			return false
		}
		// These rows of GB 2312 have its punctuation and its 3,755 commonest characters.
		inCommonRow := (0xA1 <= lead && lead <= 0xA3) || (0xB0 <= lead && lead <= 0xD7)
		if inCommonRow && text[i] >= 0xA1 {
			common++
		} else {
			rare++
		}
	}
	return common >= rare
}

// ErrUncertain refuses a change, such as "the edit", whose bytes would depend on the guess.
func (c Charset) ErrUncertain(what string) error {
	guess := "is not UTF-8"
	if !c.IsUTF8() {
		guess = "may be in " + c.name
	}
	return fault.New(fault.InvalidArgument,
		"The file %s, but its encoding cannot be told from its text, and a wrong one would garble %s. Nothing was written. "+
			"Call again with encoding; file_read shows how one reads.", guess, what)
}

// validUTF8 reports whether data is UTF-8, of which the last character may be
// cut. So may a few others, as in a log that shortens its lines: the detector
// rules UTF-8 out at the first such byte.
func validUTF8(data []byte) bool {
	for cut := len(data) - 1; len(data) >= sampleSize && cut > len(data)-utf8.UTFMax; cut-- {
		if !utf8.FullRune(data[cut:]) {
			data = data[:cut]
		}
	}
	if utf8.Valid(data) {
		return true
	}
	whole, stray := 0, 0
	for _, r := range string(data[:min(len(data), 1<<20)]) {
		if r == utf8.RuneError {
			stray++
		} else if r >= utf8.RuneSelf {
			whole++
		}
	}
	return whole > 4*stray
}

// Lookup returns the encoding that a person or the detector named.
func Lookup(name string) (Charset, error) {
	label := strings.ToLower(strings.TrimSpace(name))
	switch label {
	case "utf-8", "utf8", "utf-8-sig", "utf-8-bom", "ascii":
		return Charset{}, nil
	case "utf-32", "utf-32le":
		return Charset{name: "utf-32le", codec: utf32.UTF32(utf32.LittleEndian, utf32.IgnoreBOM)}, nil
	case "utf-32be":
		return Charset{name: label, codec: utf32.UTF32(utf32.BigEndian, utf32.IgnoreBOM)}, nil
	case "latin-1":
		label = "latin1"
	case "cp932":
		label = "shift_jis"
	case "cp936":
		label = "gbk"
	case "cp949":
		label = "euc-kr"
	case "macroman":
		label = "macintosh"
	case "maccyrillic":
		label = "x-mac-cyrillic"
	}
	codec, err := htmlindex.Get(label)
	if err != nil || codec == encoding.Replacement {
		return Charset{}, fault.New(fault.InvalidArgument,
			"There is no encoding %q. Use a name such as utf-8, utf-16le, gbk, shift_jis or latin1.", name)
	}
	label, err = htmlindex.Name(codec)
	return Charset{name: label, codec: codec}, err
}

// Name is a name that Lookup accepts.
func (c Charset) Name() string {
	if c.codec == nil {
		return "utf-8"
	}
	return c.name
}

// IsUTF8 reports whether text in this encoding needs no converting.
func (c Charset) IsUTF8() bool { return c.codec == nil }

// Unit is the size in bytes of an ASCII character.
func (c Charset) Unit() int {
	switch c.name {
	case "utf-16le", "utf-16be":
		return 2
	case "utf-32le", "utf-32be":
		return 4
	}
	return 1
}

// Mark returns the encoding's byte order mark, if it has one.
func (c Charset) Mark() []byte {
	c.Uncertain = false
	mark, _ := c.Encode(byteOrderMark)
	return mark
}

// MarkSize returns the size of the byte order mark that starts data, or 0.
func (c Charset) MarkSize(data []byte) int {
	if len(data) == 0 || (data[0] != 0 && data[0] < 0x80) {
		return 0
	}
	if mark := c.Mark(); bytes.HasPrefix(data, mark) {
		return len(mark)
	}
	return 0
}

// Decoder returns a transformer from this encoding to UTF-8.
func (c Charset) Decoder() *encoding.Decoder {
	switch c.codec {
	case nil:
		return encoding.Nop.NewDecoder()
	case simplifiedchinese.GBK:
		// The Encoding Standard reads GBK as its superset.
		return simplifiedchinese.GB18030.NewDecoder()
	}
	return c.codec.NewDecoder()
}

// Decode returns data as UTF-8. If it is that already, it is not copied.
func (c Charset) Decode(data []byte) []byte {
	if c.codec == nil {
		return data
	}
	// These decoders do not fail: they put U+FFFD for what they cannot read.
	text, _ := c.Decoder().Bytes(data)
	return text
}

// Encode returns text in this encoding, or names what it cannot hold.
func (c Charset) Encode(text string) ([]byte, error) {
	if c.Uncertain {
		for _, r := range text {
			if r >= utf8.RuneSelf && !strings.ContainsRune(c.seen, r) {
				return nil, c.ErrUncertain(strconv.QuoteRune(r))
			}
		}
	}
	if c.codec == nil {
		return []byte(text), nil
	}
	encoder := c.codec.NewEncoder()
	data, err := encoder.Bytes([]byte(text))
	if err == nil {
		return data, nil
	}
	at := strings.IndexFunc(text, func(r rune) bool {
		_, err := encoder.String(string(r))
		return err != nil
	})
	r, _ := utf8.DecodeRuneInString(text[max(at, 0):])
	return nil, fault.New(fault.InvalidArgument,
		"The encoding %s cannot hold %q (%U), so nothing was written. Use other characters, or write the whole file with encoding utf-8.",
		c.name, r, r)
}
