package search

import (
	"bytes"
	"context"
	"errors"
	"io"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/deskrig/deskrig/internal/files/documents"
)

// documentTime bounds what a folder's documents add to a search. Their text is kept
// for a while, so the same search gets further when it is repeated.
const documentTime = 10 * time.Second

type document struct {
	path string
	kind documents.Kind
}

// putAside reports whether the current file, which starts with head, is a document.
func (s *scanner) putAside(head []byte) bool {
	kind := documents.Detect(s.path, head)
	// Office keeps ~$NAME beside an open document, with nothing of its text.
	if kind == documents.None || strings.HasPrefix(filepath.Base(s.path), "~$") {
		return false
	}
	s.results.mu.Lock()
	defer s.results.mu.Unlock()
	s.results.documents = append(s.results.documents, document{s.path, kind})
	return true
}

// searchDocuments searches the text that file_read gives for each, so that the
// numbers of their lines agree.
func searchDocuments(ctx context.Context, q *Query, results *collector) {
	found := results.documents
	if len(found) == 0 {
		return
	}
	slices.SortFunc(found, func(a, b document) int { return comparePaths(a.path, b.path) })
	s := newScanner(ctx, q, results)
	if found[0].path != q.Root {
		limited, cancel := context.WithTimeout(ctx, documentTime)
		defer cancel()
		ctx = limited
	}
	for _, d := range found {
		text, err := q.Documents.Extract(ctx, d.path, d.kind)
		switch {
		case errors.Is(err, documents.ErrPlainText):
			s.document = &documents.Document{}
			s.scan(filepath.Dir(d.path), []string{d.path})
		case err != nil && ctx.Err() != nil:
			results.unsearched(d.path, "Time ran out. Search again, or name it as path.")
		case err != nil:
			results.unsearched(d.path, strings.TrimPrefix(err.Error(), d.path+": "))
		default:
			s.scanDocument(d.path, text)
		}
	}
}

func (s *scanner) scanDocument(path string, text *documents.Document) {
	if text.Missing != "" {
		s.results.unsearched(path, text.Missing)
	}
	s.document = text
	s.scanFile(path, func(string) (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(text.Searchable())), nil })
}
