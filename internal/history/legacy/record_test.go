package legacy

import (
	"bytes"
	"io"
	"os"
	"path/filepath"
	"testing"
)

// The stores that the released versions wrote are undone in the tests of files.
func FuzzJournal(f *testing.F) {
	journals, _ := filepath.Glob("../../files/testdata/store-version-*/*" + journalSuffix)
	if len(journals) == 0 {
		f.Fatal("there are no journals to start from")
	}
	for _, path := range journals {
		data, err := os.ReadFile(path)
		if err != nil {
			f.Fatal(err)
		}
		f.Add(data)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		_, _ = decodeSteps(data) // the checksum keeps most input away from it
		journal := io.NewSectionReader(bytes.NewReader(data), 0, int64(len(data)))
		for _, at := range recordStarts(journal) {
			_, wholeErr := decode(journal, at, true)
			if _, err := decode(journal, at, false); wholeErr == nil && err != nil {
				t.Fatalf("a whole record has no summary: %v", err)
			}
		}
	})
}
