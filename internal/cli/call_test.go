package cli

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/deskrig/deskrig/internal/tool"
)

func TestAFlagThatTheSchemaLacksKeepsItsValue(t *testing.T) {
	got, err := flagsToJSON(&tool.Schema{}, nil, []flag{{name: "host", value: "build"}})
	if err != nil || string(got) != `{"host":"build"}` {
		t.Errorf("got %s, %v", got, err)
	}
}

func TestOnlyOldImagesOfOursAreRemoved(t *testing.T) {
	temp, old := t.TempDir(), time.Now().Add(-2*imageLife)
	t.Setenv("TMPDIR", temp)
	t.Setenv("TMP", temp)
	save := func() []string {
		reply := tool.Reply{Fields: tool.Encoded(`{"ok":true}`), Content: tool.Content{Images: []tool.Image{{MIME: "image/png", Data: []byte("a")}}}}
		if err := saveImages(&reply); err != nil {
			t.Fatal(err)
		}
		paths, _ := filepath.Glob(filepath.Join(temp, "*"))
		return paths
	}
	_ = os.WriteFile(filepath.Join(temp, "deskrig-logo.png"), nil, 0o600)
	for _, path := range save() {
		_ = os.Chtimes(path, old, old)
	}
	save()
	if left := save(); len(left) != 3 || filepath.Base(left[2]) != "deskrig-logo.png" {
		t.Errorf("%q are left", left)
	}
}
