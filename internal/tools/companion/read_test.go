package companion

import (
	"context"
	"crypto/sha256"
	"fmt"
	"strings"
	"testing"

	"github.com/deskrig/deskrig/internal/base/config"
	"github.com/deskrig/deskrig/internal/tool"
)

// book is a window that shows other text to OCR after each scroll, until its last page.
type book struct {
	tool.Conn
	page, pages int
}

func (b *book) Call(_ context.Context, request tool.Request) tool.Reply {
	if request.Tool == "mouse_scroll" {
		b.page = min(b.page+1, b.pages)
	}
	return tool.Reply{Fields: tool.Encoded(`{"source":"ocr"}`), Content: tool.Content{Body: textOf(b.page)}}
}

func textOf(page int) string { return fmt.Sprintf("%x", sha256.Sum256(fmt.Append(nil, page))) }

func TestTheReaderTakes200Views(t *testing.T) {
	// It takes one more view to see that a page was the last.
	for pages, want := range map[int]string{199: "Reached the end", 201: "max_pages"} {
		toolset := &Toolset{Config: config.Open(config.Home(t.TempDir()))}
		views, text := 0, ""
		ending, err := toolset.readWindow(t.Context(), &tool.Caller{Conn: &book{page: 1, pages: pages}}, readStartInput{}, func(_, all string) { views, text = views+1, all })
		if err != nil || views != 200 || !strings.Contains(ending, want) || !strings.HasSuffix(text, textOf(min(pages, 200))) {
			t.Errorf("%d pages ended after %d views with %q, %v", pages, views, ending, err)
		}
	}
}
