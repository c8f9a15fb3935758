//go:build unix

package spawn

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
)

func TestMergedPATH(t *testing.T) {
	const login = "/shims:/usr/local/bin:/usr/bin:/bin:/late"
	for caller, want := range map[string]string{
		"":                                 login,
		"/usr/bin:/bin:/usr/local/bin":     login,
		"/usr/bin:/bin:/sbin":              login + ":/sbin",
		"/venv:/usr/bin:/bin":              "/venv:" + login,
		"/usr/local/bin:/venv:/usr/bin":    "/usr/local/bin:/venv:/shims:/usr/bin:/bin:/late",
		"/usr/bin:/bin:/fallback":          "/shims:/usr/local/bin:/usr/bin:/bin:/fallback:/late",
		"/usr/bin:/bin:/late:/shims:/mine": "/usr/local/bin:/usr/bin:/bin:/late:/shims:/mine",
		"/only":                            "/only:" + login,
	} {
		if got := mergePaths(caller, login); got != want {
			t.Errorf("%q became %q, not %q", caller, got, want)
		}
	}
}

func TestLoginHasTheRCFilesToolsAndKeepsItsSecrets(t *testing.T) {
	for shell, rc := range map[string]string{"bash": ".bashrc", "zsh": ".zshrc", "fish": ".config/fish/config.fish"} {
		path, err := Env(os.Environ()).LookPath("", shell)
		if err != nil && os.Getenv("CI") == "" {
			continue
		}
		home := t.TempDir()
		rc = filepath.Join(home, rc)
		_ = os.MkdirAll(filepath.Dir(rc), 0o700)
		_ = os.MkdirAll(filepath.Join(home, ".local/share/fish/generated_completions"), 0o700)
		text := "printf noise; export PATH=\"/tools:$PATH\" JAVA_HOME=/jdk API_TOKEN=hunter2\n"
		if err := os.WriteFile(rc, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		login := FindLogin(t.Context(), Env{"HOME=" + home, "SHELL=" + path, "PATH=/usr/bin:/bin"})
		login.Wait()
		got := login.Complete(Env{"PATH=/usr/bin", "LANG="})
		if filepath.SplitList(got.Get("PATH"))[0] != "/tools" || got.Get("JAVA_HOME") != "/jdk" || got.Get("LANG") == "" {
			t.Errorf("%s: the environment is %q", shell, got)
		}
		if got.Get("API_TOKEN") != "" || !slices.Contains(login.Secrets(), "hunter2") {
			t.Errorf("%s: the environment is %q, the secrets %q", shell, got, login.Secrets())
		}
	}
}
