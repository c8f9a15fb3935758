package files

import (
	"context"
	"encoding/json"
	"strings"

	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/files"
	"github.com/deskrig/deskrig/internal/tool"
)

// headerRoom is the most that a file's header takes, besides its name.
const headerRoom = 320

// SeveralFacts counts the files of a read with also.
type SeveralFacts struct {
	Files  int      `json:"files"`
	Failed int      `json:"failed,omitempty"`
	Unread []string `json:"unread,omitempty"`
}

type failedFields struct {
	Path  string       `json:"path"`
	Error *fault.Error `json:"error"`
}

// readSeveral puts each file's text under a line of its facts, while there is
// room. One that cannot be read does not keep the others from the caller.
func (t *Toolset) readSeveral(ctx context.Context, c *tool.Caller, in *readInput, limit int) (*readResult, error) {
	var body strings.Builder
	fields := &SeveralFacts{}
	result := &readResult{SeveralFacts: fields}
	imageBytes, names := 0, in.names()
	for i, name := range names {
		page, err := t.read(ctx, c, in.real[i], in.span(max(1, limit-body.Len()-len(name)-headerRoom)))
		section, images := in.section(name, page, err)
		for _, image := range images {
			imageBytes += len(image.Data)
		}
		// The first is shown whatever the limit, so that the caller gets on.
		if i > 0 && (body.Len()+len(section) > limit || imageBytes > files.MaxPictureBytes || ctx.Err() != nil) {
			result.Truncated, fields.Unread = true, names[i:]
			break
		}
		body.WriteString(section)
		result.Images = append(result.Images, images...)
		if err != nil {
			fields.Failed++
		} else if fields.Files++; page.Omitted > 0 {
			result.Truncated, fields.Unread = true, names[i+1:]
			break
		}
	}
	result.Body = body.String()
	return result, nil
}

func (in *readInput) section(name string, page *files.Page, failure error) (string, []tool.Image) {
	var text strings.Builder
	text.WriteString("==> ")
	header := json.NewEncoder(&text)
	header.SetEscapeHTML(false)
	if failure != nil {
		_ = header.Encode(failedFields{name, fault.From(failure)})
		return text.String(), nil
	}
	facts, images := in.describe(name, page)
	facts.Encoding, facts.Mtime = unlessUTF8(facts.Encoding), ""
	// The next header must start a line, and the text must not seem to end in one.
	facts.NoFinalNewline = page.Text != "" && !strings.HasSuffix(page.Text, "\n")
	_ = header.Encode(facts)
	if text.WriteString(page.Text); facts.NoFinalNewline {
		text.WriteByte('\n')
	}
	return text.String(), images
}
