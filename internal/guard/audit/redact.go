package audit

import (
	"bytes"
	"slices"
	"strconv"
	"strings"

	"github.com/segmentio/encoding/json"

	"github.com/deskrig/deskrig/internal/base/rawjson"
	"github.com/deskrig/deskrig/internal/base/secret"
)

// How much of a string is kept. Commands are the point of the log; a file's
// content is not, and the undo store has it.
const (
	CommandLength = 16 << 10
	OtherLength   = 256

	// maxArguments is the size past which lists and maps are cut. Each argument
	// is still named, or a long list of edits would hide the path after it.
	maxArguments = 64 << 10

	// maxDepth is past any tool's schema.
	maxDepth = 8

	// overhang is how far past a cut a secret that it would split is looked for.
	overhang = 128
)

// Redaction says what to leave out of a call's arguments.
type Redaction struct {
	// Hidden names the arguments that are masked whole.
	Hidden []string

	// Known masks the caller's secret values.
	Known *secret.Masker

	// Length is the most bytes kept of each string.
	Length int
}

// Redact returns valid JSON arguments as they may be recorded.
func Redact(args []byte, r Redaction) []byte {
	if args = bytes.TrimSpace(args); len(args) == 0 {
		return nil
	}
	w := redactor{Redaction: r, out: make([]byte, 0, min(len(args), 2*r.Length)+16)}
	// A value given for a secret name may also stand in a neighbouring command.
	if w.value(args, 0, false); len(w.named) > 0 {
		w.Known, w.out = r.Known.With(w.named...), w.out[:0]
		w.value(args, 0, false)
	}
	return w.out
}

// redactor is one pass over a call's arguments.
type redactor struct {
	Redaction
	out   []byte
	named []string
}

func (w *redactor) value(raw []byte, depth int, hidden bool) {
	switch {
	case (raw[0] == '{' || raw[0] == '[') && depth < maxDepth:
		w.members(raw, depth, hidden)
	case hidden:
		if depth > 1 && len(raw) >= len(`"secret"`) && len(raw) < CommandLength && len(w.named) < 64 {
			if text, ok := rawjson.Unquote(raw); ok {
				w.named = append(w.named, text)
			}
		}
		w.out = json.AppendEscape(w.out, secret.Mask, 0)
	case raw[0] == '"':
		w.out = json.AppendEscape(w.out, w.text(raw), 0)
	case len(raw) > OtherLength || depth == maxDepth || !json.Valid(raw):
		w.out = append(w.out, "null"...)
	default:
		w.out = append(w.out, raw...)
	}
}

func (w *redactor) members(raw []byte, depth int, hidden bool) {
	parts, _ := rawjson.Split(raw) // what cannot be split is recorded as empty
	w.out = append(w.out, raw[0])
	var counting map[string][]byte
	for i := 0; i < len(parts); i++ {
		if i > 0 && len(w.out) > maxArguments {
			if depth > 0 || raw[0] != '{' {
				break
			}
			// The schema bounds the names, but not how often one is repeated.
			if counting == nil {
				counting, _ = rawjson.Members(raw)
			}
			if name, _ := rawjson.Unquote(parts[i]); &counting[name][0] != &parts[i+1][0] {
				i++
				continue
			}
		}
		if i > 0 {
			w.out = append(w.out, ',')
		}
		hide := hidden
		if raw[0] == '{' {
			name := w.text(parts[i])
			// At the top, key and keys are those of a keyboard.
			hide = hidden || depth == 0 && slices.Contains(w.Hidden, name) || secret.IsName(name) && (depth > 0 || !strings.HasPrefix(name, "key"))
			w.out = append(json.AppendEscape(w.out, name, 0), ':')
			i++
		}
		w.value(parts[i], depth+1, hide)
	}
	w.out = append(w.out, raw[0]+2) // } and ] follow { and [ by two
}

// text masks and shortens a JSON string, without decoding all of a long one.
func (r *Redaction) text(quoted []byte) string {
	size := len(quoted) - len(`""`)
	if size > r.Length+overhang {
		quoted = append(slices.Clip(quoted[:r.Length+overhang]), '"')
	}
	text, whole := rawjson.Unquote(quoted)
	for !whole && len(quoted) > len(`""`) && size > r.Length+overhang { // the cut has split an escape
		quoted = append(quoted[:len(quoted)-2], '"')
		text, whole = rawjson.Unquote(quoted)
	}
	text = r.Known.Mask(text)
	if size > r.Length+overhang {
		text = secret.Text(text[:len(text)-r.Known.Unfinished(text)])
		text = text[:max(0, len(text)-overhang/2)]
	} else if text = secret.Text(text); min(size, len(text)) <= r.Length {
		return text
	}
	return strings.ToValidUTF8(text[:min(len(text), r.Length)], "") + "… (" + strconv.Itoa(size) + " bytes)"
}
