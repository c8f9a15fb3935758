package nofollow

import (
	"errors"
	"io/fs"
	"os"
	"testing"

	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/base/realpath"
)

func TestALinkThatAppearsLaterIsRefused(t *testing.T) {
	top, _ := realpath.Resolve(t.TempDir())
	err := errors.Join(os.Mkdir(top+"/out", 0o755), os.WriteFile(top+"/out/a", nil, 0o644),
		os.WriteFile(top+"/b", nil, 0o644), os.Symlink("out", top+"/door"), os.Symlink("b", top+"/link"))
	if err != nil {
		t.Fatal(err)
	}
	second := func(_ any, err error) error { return err }
	for name, err := range map[string]error{
		"read":      second(Reader(top + "/door/a")),
		"last name": second(Open(top+"/link", os.O_RDWR, 0)),
		"create":    second(Open(top+"/door/new", os.O_CREATE|os.O_WRONLY, 0o644)),
		"list":      second(ReadDir(top + "/door/.")),
		"remove":    Remove(top + "/door/a"),
		"mkdir":     Mkdir(top+"/door/new", 0o755),
		"move in":   Rename(top+"/b", top+"/door/b", false),
		"move out":  Rename(top+"/door/a", top+"/a", false),
	} {
		if !fault.Is(err, fault.Conflict) {
			t.Errorf("%s: got %v", name, err)
		}
	}
	for path, opens := range map[string]bool{"/door/a": false, "/link": false, "/out/a": true} {
		if _, err := openByNames(top+path, os.O_RDONLY, 0); (err == nil) != opens {
			t.Errorf("without openat2, %s gave %v", path, err)
		}
	}
	if err := Rename(top+"/b", top+"/out/a", false); !errors.Is(err, fs.ErrExist) {
		t.Errorf("moving onto a file gave %v", err)
	}
	if entries, err := ReadDir(top + "/out"); err != nil || len(entries) != 1 || entries[0] != (Entry{Name: "a"}) {
		t.Errorf("out holds %v, %v", entries, err)
	}
}
