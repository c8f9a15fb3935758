//go:build unix

package spawn

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
)

func TestASiblingIsFoundThroughALinkOnPath(t *testing.T) {
	bundle, _ := filepath.EvalSymlinks(t.TempDir())
	program, helper := filepath.Join(bundle, "deskrig"), filepath.Join(bundle, "deskrig-speech")
	link := filepath.Join(t.TempDir(), "deskrig")
	err := errors.Join(os.WriteFile(program, nil, 0o755), os.WriteFile(helper, nil, 0o755), os.Symlink(program, link))
	if err != nil {
		t.Fatal(err)
	}
	if found, err := (Env{"PATH=" + filepath.Dir(link)}).findBeside(link, "deskrig-speech"); found != helper {
		t.Errorf("found %q, %v", found, err)
	}
}
