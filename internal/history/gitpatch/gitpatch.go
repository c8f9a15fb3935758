// Package gitpatch writes one file's change in the format of git diff, as
// git-diff(1) gives it under "Generating patch text". It knows nothing of the disk.
package gitpatch

import (
	"bytes"
	"compress/zlib"
	"crypto/sha1"
	"encoding/binary"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/deskrig/deskrig/internal/history/linediff"
)

// Mode is a file's, as git has it.
type Mode string

// The modes. None is that of a side without a file.
const (
	None       Mode = ""
	Plain      Mode = "100644"
	Executable Mode = "100755"
	Link       Mode = "120000"
)

// Side is a file before or after. Its name is relative, with forward slashes.
type Side struct {
	Name    string
	Mode    Mode
	Content []byte
}

// File is a change to one.
type File struct {
	Old, New Side

	// Mask, if set, gives what is shown for a line.
	Mask func(line []byte) []byte
}

// Compared is a file with the edits to its lines, unless it is binary.
type Compared struct {
	File
	Binary bool
	Edits  []linediff.Edit

	lines [][]byte
}

// Compare finds the edits.
func (f File) Compare() Compared {
	if linediff.IsBinary(f.Old.Content) || linediff.IsBinary(f.New.Content) {
		return Compared{File: f, Binary: true}
	}
	c := Compared{File: f, lines: linediff.Split(f.Old.Content)}
	c.Edits = linediff.Edits(c.lines, linediff.Split(f.New.Content))
	if f.Mask == nil {
		return c
	}
	mask := func(lines [][]byte) {
		for i, line := range lines {
			lines[i] = f.Mask(line)
		}
	}
	mask(c.lines)
	for _, edit := range c.Edits {
		mask(edit.Lines)
	}
	return c
}

// Text returns the patch. It is empty for a change that git would not see, such as
// to who may read a file.
func (c Compared) Text(withBinary bool) []byte {
	if c.Old.Name == c.New.Name && c.Old.Mode == c.New.Mode && !c.Binary && len(c.Edits) == 0 {
		return nil
	}
	out := &bytes.Buffer{}
	c.writeHeader(out)
	switch {
	case c.Binary && withBinary:
		fmt.Fprintf(out, "index %x..%x\nGIT binary patch\n", c.Old.objectName(), c.New.objectName())
		writeLiteral(out, c.New.Content)
		writeLiteral(out, c.Old.Content)
	case c.Binary:
		fmt.Fprintf(out, "Binary files %s and %s differ\n", c.Old.label("a/"), c.New.label("b/"))
	case len(c.Edits) > 0:
		fmt.Fprintf(out, "--- %s\n+++ %s\n", endName(c.Old.label("a/")), endName(c.New.label("b/")))
		linediff.WriteUnified(out, c.lines, c.Edits)
	}
	return out.Bytes()
}

func (f File) writeHeader(out *bytes.Buffer) {
	fmt.Fprintf(out, "diff --git %s %s\n", quote("a/"+f.Old.Name), quote("b/"+f.New.Name))
	switch {
	case f.Old.Mode == None:
		fmt.Fprintf(out, "new file mode %s\n", f.New.Mode)
	case f.New.Mode == None:
		fmt.Fprintf(out, "deleted file mode %s\n", f.Old.Mode)
	case f.Old.Mode != f.New.Mode:
		fmt.Fprintf(out, "old mode %s\nnew mode %s\n", f.Old.Mode, f.New.Mode)
	}
	if f.Old.Name != f.New.Name {
		fmt.Fprintf(out, "rename from %s\nrename to %s\n", quote(f.Old.Name), quote(f.New.Name))
	}
}

func (s Side) label(prefix string) string {
	if s.Mode == None {
		return "/dev/null"
	}
	return quote(prefix + s.Name)
}

// endName marks with a tab where a name with spaces ends.
func endName(label string) string {
	if strings.Contains(label, " ") {
		return label + "\t"
	}
	return label
}

// quote is as git's with core.quotePath off, which leaves other scripts readable.
func quote(name string) string {
	isOdd := func(r rune) bool { return r == '"' || r == '\\' || r == utf8.RuneError || !unicode.IsGraphic(r) }
	if !strings.ContainsFunc(name, isOdd) {
		return name
	}
	quoted := []byte{'"'}
	for _, b := range []byte(name) {
		if b < ' ' || b > '~' || b == '"' || b == '\\' {
			quoted = fmt.Appendf(quoted, `\%03o`, b)
		} else {
			quoted = append(quoted, b)
		}
	}
	return string(append(quoted, '"'))
}

// objectName is what git apply checks binary content by.
func (s Side) objectName() []byte {
	if s.Mode == None {
		return make([]byte, sha1.Size)
	}
	hash := sha1.New()
	fmt.Fprintf(hash, "blob %d\x00", len(s.Content))
	hash.Write(s.Content)
	return hash.Sum(nil)
}

// writeLiteral writes content deflated, in git's own base 85. A letter starts each
// line, and gives its bytes: A is 1, and z is 52.
func writeLiteral(out *bytes.Buffer, content []byte) {
	const digits = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz!#$%&()*+-;<=>?@^_`{|}~"
	const lengths = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"
	var deflated bytes.Buffer
	deflater := zlib.NewWriter(&deflated)
	_, _ = deflater.Write(content) // a buffer takes everything
	_ = deflater.Close()
	fmt.Fprintf(out, "literal %d\n", len(content))
	for line := range slices.Chunk(deflated.Bytes(), len(lengths)) {
		out.WriteByte(lengths[len(line)-1])
		for group := range slices.Chunk(line, 4) {
			var padded [4]byte
			copy(padded[:], group)
			number := binary.BigEndian.Uint32(padded[:])
			for unit := uint32(85 * 85 * 85 * 85); unit > 0; unit /= 85 {
				out.WriteByte(digits[number/unit%85])
			}
		}
		out.WriteByte('\n')
	}
	out.WriteByte('\n')
}
