package audit

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/deskrig/deskrig/internal/base/secret"
)

// How much of a string is kept. Commands are the point of the log; a file's
// content is not, and history has it.
const (
	CommandLength = 16 << 10
	OtherLength   = 256

	// maxArguments is the size past which lists and maps are cut. Each argument
	// is still named, or a long list of edits would hide the path after it.
	maxArguments = 64 << 10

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

// Redact returns a call's decoded arguments as they may be recorded, as JSON.
func Redact(args map[string]any, r Redaction) []byte {
	pass := redactor{Redaction: r}
	pass.object(args, 0, false)
	// A value given for a secret name may also stand in a neighbouring command.
	if len(pass.named) > 0 {
		r.Known = r.Known.With(pass.named...)
		pass = redactor{Redaction: r}
		pass.object(args, 0, false)
	}
	return pass.kept
}

// redactor is one pass over a call's arguments.
type redactor struct {
	Redaction

	// kept is the JSON so far.
	kept []byte

	// named are the values that were found under secret names.
	named []string
}

func (w *redactor) value(value any, depth int, hidden bool) {
	switch typed := value.(type) {
	case map[string]any:
		w.object(typed, depth, hidden)
		return
	case []any:
		w.array(typed, depth, hidden)
		return
	case string:
		if !hidden {
			w.text(typed)
			return
		}
		if depth > 1 && len(typed) >= len("secret") && len(typed) < CommandLength && len(w.named) < 64 {
			w.named = append(w.named, typed)
		}
	}
	if hidden {
		value = secret.Mask
	}
	encoded, _ := json.Marshal(value) // none of its types can fail
	w.kept = append(w.kept, encoded...)
}

func (w *redactor) object(members map[string]any, depth int, hidden bool) {
	w.kept = append(w.kept, '{')
	for i, name := range slices.Sorted(maps.Keys(members)) {
		if depth > 0 && i > 0 && len(w.kept) > maxArguments {
			break
		}
		hide := hidden || secret.IsName(name)
		if depth == 0 {
			// At the top, key and keys are those of a keyboard.
			hide = slices.Contains(w.Hidden, name) || (hide && !strings.HasPrefix(name, "key"))
		}
		if i > 0 {
			w.kept = append(w.kept, ',')
		}
		w.text(name)
		w.kept = append(w.kept, ':')
		w.value(members[name], depth+1, hide)
	}
	w.kept = append(w.kept, '}')
}

func (w *redactor) array(items []any, depth int, hidden bool) {
	w.kept = append(w.kept, '[')
	for i, item := range items {
		if i > 0 && len(w.kept) > maxArguments {
			break
		}
		if i > 0 {
			w.kept = append(w.kept, ',')
		}
		w.value(item, depth+1, hidden)
	}
	w.kept = append(w.kept, ']')
}

// text masks and shortens a string, without looking at all of a long one.
func (w *redactor) text(whole string) {
	long := len(whole) > w.Length+overhang
	text := w.Known.Mask(whole[:min(len(whole), w.Length+overhang)])
	if long {
		text = secret.Text(text[:len(text)-w.Known.Unfinished(text)])
		text = text[:max(0, len(text)-overhang/2)]
	} else {
		text = secret.Text(text)
	}
	if long || min(len(whole), len(text)) > w.Length {
		text = strings.ToValidUTF8(text[:min(len(text), w.Length)], "") + "… (" + strconv.Itoa(len(whole)) + " bytes)"
	}
	w.kept, _ = jsontext.AppendQuote(w.kept, text) // it also mends what is not UTF-8
}
