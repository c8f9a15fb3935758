package project

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestKindsOfFolder(t *testing.T) {
	for system, kinds := range map[string]map[folderKind]string{
		"windows": {
			launchFolder: `C:\WINDOWS\system32|C:\Windows|\\?\C:\Windows\SysWOW64\a|C:\Program Files\WindowsApps\Claude_1.0\app`,
			topFolder:    `C:\|D:\|C:\Users|C:\Program Files (x86)|C:\Users\ann\AppData\Local`,
			systemFolder: `C:\Users\ann\AppData\Local\AnthropicClaude\app-1.0.0|C:\Users\张三\AppData\Local\Programs\cursor|` +
				`C:\Program Files\Microsoft VS Code|C:\ProgramData\ssh|C:\Users\ann\AppData\Local\Temp`,
			ordinaryFolder: `C:\code\windows|C:\Users\ann\source\app|C:\Users\ann\AppData\Local\Temp\a\b|\\nas\code\app|C:\Windows-tools`,
		},
		"darwin": {
			launchFolder:   "/Applications/Claude.app/Contents/MacOS|/Users/ann/Applications/Cursor.app",
			topFolder:      "/|/Users|/opt/homebrew|/usr/local|/private/etc|/System/Volumes/Data",
			systemFolder:   "/Applications|/Library/Fonts|/Users/ann/Library/Application Support/Claude|/usr/bin",
			ordinaryFolder: "/Users/ann/code/my.app|/Users/ann/Library/CloudStorage/Box/app|/private/var/folders/a/T/b|/Volumes/Work",
		},
		"linux": {
			launchFolder:   "/mnt/c/Windows/System32",
			topFolder:      "/|/etc|/home|/opt|/usr|/var/lib",
			systemFolder:   "/etc/nginx|/usr/share/code|/snap/code/1|/usr/src|/mnt/c/Users/ann/AppData/Local/Programs/cursor",
			ordinaryFolder: "/app|/usr/src/app|/opt/app|/var/www/html|/srv/app|/home/ann/etc|/library|/run/media/ann/disk|/mnt/c/code",
		},
	} {
		for want, dirs := range kinds {
			for dir := range strings.SplitSeq(dirs, "|") {
				if got := kindOf(system, dir); got != want {
					t.Errorf("%s on %s is of kind %d, want %d", dir, system, got, want)
				}
			}
		}
	}
}

func TestFit(t *testing.T) {
	home := t.TempDir()
	app := filepath.Join(home, "editor")
	if err := os.MkdirAll(filepath.Join(app, "v8_context_snapshot.bin"), 0o755); err != nil {
		t.Fatal(err)
	}
	top := filepath.VolumeName(home) + string(filepath.Separator)
	for dir, want := range map[string]bool{
		filepath.Join(home, "code"): true, home: false, filepath.Dir(home): false, app: false, top: false,
	} {
		if Fit(dir, home) != want {
			t.Errorf("Fit(%s) is %v", dir, !want)
		}
	}
}
