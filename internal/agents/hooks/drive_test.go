package hooks

import (
	"slices"
	"testing"
)

func TestCursorsWindowsPathsAreMended(t *testing.T) {
	report := Report{Dir: "/c:/Users/ann", Paths: []string{"/D:/a.txt", `C:\b.txt`, "//server/share", "/"}}
	report.dropSlashesBeforeDrives()
	if report.Dir != "c:/Users/ann" || !slices.Equal(report.Paths, []string{"D:/a.txt", `C:\b.txt`, "//server/share", "/"}) {
		t.Errorf("got %+v", report)
	}
}
