package documents

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/deskrig/deskrig/internal/base/charset"
)

// notebook is what is shown of nbformat 4.
type notebook struct {
	Cells []struct {
		Type        string `json:"cell_type"`
		Source      multiline
		Attachments map[string]bundle
		Outputs     []output
	}
}

type output struct {
	Text          multiline
	Data          bundle
	Ename, Evalue string
	Traceback     []string
}

// A bundle is one result in several media types.
type bundle map[string]multiline

// multiline is a string, or a list of its lines. Any other JSON stands for itself.
type multiline string

func (m *multiline) UnmarshalJSON(data []byte) error {
	var lines []string
	var text string
	switch {
	case json.Unmarshal(data, &lines) == nil:
		text = strings.Join(lines, "")
	case json.Unmarshal(data, &text) != nil:
		text = string(data)
	}
	*m = multiline(text)
	return nil
}

func readNotebook(w *writer, data []byte) error {
	var book notebook
	if json.Unmarshal(charset.UTF8(data), &book) != nil || book.Cells == nil {
		return ErrPlainText
	}
	n := notebookWriter{writer: w}
	for i, cell := range book.Cells {
		if err := w.room(); err != nil {
			return err
		}
		w.section(fmt.Sprintf("cell %d: %.20s", i+1, cell.Type))
		w.line(string(cell.Source))
		for _, name := range slices.Sorted(maps.Keys(cell.Attachments)) {
			n.image(cell.Attachments[name])
		}
		if len(cell.Outputs) > 0 {
			w.line("[output]")
		}
		for _, o := range cell.Outputs {
			n.output(o)
		}
	}
	return nil
}

type notebookWriter struct {
	*writer
	imageBytes int
}

func (n *notebookWriter) output(o output) {
	n.line(asShown(string(o.Text)))
	if len(o.Traceback) > 0 {
		n.line(asShown(strings.Join(o.Traceback, "\n")))
	} else if o.Ename != "" {
		n.line(o.Ename + ": " + o.Evalue)
	}
	if n.image(o.Data) {
		return
	}
	text := o.Data["text/plain"]
	// Beside a rich result, the plain one may be only "<IPython.core.display.HTML object>".
	if text == "" || strings.HasPrefix(string(text), "<IPython.") {
		text = cmp.Or(o.Data["text/markdown"], o.Data["text/latex"], o.Data["application/json"], o.Data["text/html"], text)
	}
	n.line(asShown(string(text)))
}

// image adds a bundle's picture, and reports whether it has one.
func (n *notebookWriter) image(b bundle) bool {
	encoded := cmp.Or(b["image/png"], b["image/jpeg"], b["image/gif"], b["image/webp"])
	data, err := base64.StdEncoding.DecodeString(string(encoded))
	if err != nil || len(data) == 0 {
		return false
	}
	n.imageBytes += len(data)
	if n.imageBytes > maxImages || n.room() != nil {
		n.line("[image, left out: the notebook has too many]")
		return true
	}
	n.Images = append(n.Images, Image{Offset: len(n.Text), Data: data})
	n.line(fmt.Sprintf("[image %d]", len(n.Images)))
	return true
}

var terminalNoise = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?m)^.*\r|\x1b\[[0-9;?]*[A-Za-z]`) })

// asShown drops colours, and all but the last state of a progress bar.
func asShown(text string) string {
	if !strings.ContainsAny(text, "\r\x1b") {
		return text
	}
	text = strings.TrimRight(strings.ReplaceAll(text, "\r\n", "\n"), "\r")
	return terminalNoise().ReplaceAllString(text, "")
}
