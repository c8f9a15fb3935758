package store

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestAValueComesBackAndAMissingFileIsEmpty(t *testing.T) {
	names := Value[[]string]{Path: filepath.Join(t.TempDir(), "new", "names.json"), Version: 2}
	if got, err := names.Read(); got != nil || err != nil {
		t.Fatalf("a missing file gave %v, %v", got, err)
	}
	if err := names.Write([]string{"a"}); err != nil {
		t.Fatal(err)
	}
	if data, _ := os.ReadFile(names.Path); string(data) != `{"version":2,"data":["a"]}` {
		t.Errorf("the file holds %s", data)
	}
	if got, err := names.Read(); len(got) != 1 || err != nil {
		t.Errorf("reading it gave %v, %v", got, err)
	}
}

func TestAnUnreadableFileSaysWhy(t *testing.T) {
	for text, want := range map[string]string{
		`{"version":3,"data":{"other":"shape"}}`: "newer Deskrig",
		`{"version":2,"data":[`:                  "damaged",
		`{"data":[]}`:                            "damaged",
	} {
		names := Value[[]string]{Path: filepath.Join(t.TempDir(), "names.json"), Version: 2}
		if err := os.WriteFile(names.Path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		if _, err := names.Read(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gave %v, not %q", text, err, want)
		}
	}
}
