package files

import (
	"bytes"
	"iter"
	"strings"

	"github.com/deskrig/deskrig/internal/base/charset"
)

// format is how a file stores its text.
type format struct {
	charset.Charset

	// mark is the size of the byte order mark, and lineEnd the usual line end.
	mark    int
	lineEnd string
}

// formatOf takes a file or its start. A named encoding is taken on trust.
func formatOf(head []byte, encoding string) (f format, isText bool, err error) {
	if f.Charset, isText = charset.Wide(head); encoding != "" {
		// These two names leave the byte order to the file's mark.
		if name := strings.ToLower(encoding); f.Unit() == 1 || name != "utf-16" && name != "utf-32" {
			f.Charset, err = charset.Lookup(encoding)
		}
		isText = true
	} else if isText && f.Unit() == 1 {
		f.Charset = charset.DetectNarrow(head)
	}
	f.mark = f.MarkSize(head)
	if f.Unit() > 1 {
		head = f.Decode(head[:min(len(head), 64<<10)])
	}
	f.lineEnd = charset.LineEnd(head)
	return f, isText, err
}

// separator is the stored character that ends a line.
func (f *format) separator() []byte {
	separator, _ := f.Encode(f.lineEnd[len(f.lineEnd)-1:])
	return separator
}

// breaks yields the offset after each line end in stored text.
func breaks(raw, separator []byte) iter.Seq[int] {
	return func(yield func(int) bool) {
		for at := 0; ; {
			skip := bytes.Index(raw[at:], separator)
			if skip < 0 {
				return
			}
			// In UTF-16 the same bytes can be halves of two characters.
			if at += skip; at%len(separator) != 0 {
				at++
			} else if at += len(separator); !yield(at) {
				return
			}
		}
	}
}

func countBreaks(raw, separator []byte) (n int) {
	if len(separator) == 1 {
		return bytes.Count(raw, separator)
	}
	for range breaks(raw, separator) {
		n++
	}
	return n
}

// storedOffsets turns ascending offsets in the decoded text into offsets in
// raw. It asks the decoder how much it consumed, so it is exact even where the
// encoding was mistaken or the bytes are not valid in it.
func (f *format) storedOffsets(raw []byte, offsets []int) {
	if f.IsUTF8() {
		return
	}
	decoder, scratch := f.Decoder(), make([]byte, 4096)
	var decoded, stored int
	for i, offset := range offsets {
		for decoded < offset {
			wrote, read, _ := decoder.Transform(scratch[:min(len(scratch), offset-decoded)], raw[stored:], true)
			if read == 0 {
				break
			}
			decoded, stored = decoded+wrote, stored+read
		}
		offsets[i] = stored
	}
}

// withLineEnd gives each bare LF the file's line end. A CRLF that the caller
// spelt out stays.
func withLineEnd(text, lineEnd string) string {
	if lineEnd == "\n" {
		return text
	}
	return strings.NewReplacer("\r\n", "\r\n", "\n", lineEnd).Replace(text)
}

func withoutCRLF(text string) string { return strings.ReplaceAll(text, "\r\n", "\n") }
