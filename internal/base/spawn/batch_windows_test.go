package spawn

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestBatchFileGetsItsArgumentsAsText(t *testing.T) {
	path := filepath.Join(t.TempDir(), "two words.cmd")
	if err := os.WriteFile(path, []byte("@echo %1 %2\r\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	out, err := Env(os.Environ()).Command(t.Context(), path, "a&ver", "b").Output()
	if err != nil || strings.TrimSpace(string(out)) != `"a&ver" b` {
		t.Errorf("it printed %q, %v", out, err)
	}
	for _, word := range []string{`a"&ver`, "%OS%", "a\nver"} {
		if err := Env(os.Environ()).Command(t.Context(), path, word).Run(); err == nil {
			t.Errorf("%q was passed on", word)
		}
	}
}
