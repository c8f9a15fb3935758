package config

import (
	"os"
	"reflect"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

const sample = "# mine\n[policy]\nmode = \"strict\"\ndeny_commands = [\"zäp\"]\n\n[clients.writer]\ntools = [\"files\"]\n"

func TestFileAsPeopleSaveIt(t *testing.T) {
	want, err := Parse("config.toml", []byte(sample))
	if err != nil || want.Policy.Mode != Strict || want.HTTP.Port != 18766 {
		t.Fatalf("got %+v, %v", want, err)
	}
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(sample)
	for _, text := range []string{"\ufeff" + sample, strings.ReplaceAll(sample, "\n", "\r\n"), utf16, strings.ReplaceAll(sample, "[policy]\nmode", "[Policy]\nMode")} {
		if got, err := Parse("config.toml", []byte(text)); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%q gave %+v, %v", text, got, err)
		}
	}
}

func TestErrorsNameTheLine(t *testing.T) {
	for text, want := range map[string]string{
		"\n[polcy]\nmode = 1":                 `line 2: there is no key "polcy". Did you mean "policy"?`,
		"[clients.a]\n\ndeny_tool = []":       `line 3: there is no key "clients.a.deny_tool". Did you mean "deny_tools"?`,
		"[clients.a]\n#\nmode = \"stric\"":    `line 3: there is no mode "stric". Did you mean "strict"?`,
		"[policy]\nroots = \"~\"":             `line 2: this string must be a list of strings`,
		"[policy]\nmode = \"strict":           `line 2:`,
		"[http]\n\n\nport = 70000":            `line 4: 70000 is not a port`,
		"\n[hosts.build]\ndir = \"/srv\"":     `line 2: host build needs either ssh or exec`,
		"[policy]\nroots = [\"caf\xe9\"]":     `UTF-8`,
		"[policy]\nmode = \"\"\n[automation]": `line 2: there is no mode`,
	} {
		if _, err := Parse("config.toml", []byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gave %v, want %s", text, err, want)
		}
	}
}

func TestEachSaveIsSeenAndABrokenOneLoosensNothing(t *testing.T) {
	file := Open(Home(t.TempDir()))
	for _, step := range []struct {
		text, mode string
		broken     bool
	}{
		{`policy.mode = "trusted"`, Trusted, false},
		{`policy.mode = "strict" `, Strict, false},
		{`policy.mode = "trusted `, Strict, true},
		{``, Standard, false},
	} {
		if err := os.WriteFile(file.Path(), []byte(step.text), 0o600); err != nil {
			t.Fatal(err)
		}
		if cfg, err := file.Get(); cfg.Policy.Mode != step.mode || (err != nil) != step.broken {
			t.Errorf("%q gave %s, %v", step.text, cfg.Policy.Mode, err)
		}
	}
}

func FuzzParseGivesAConfigOrSaysWhy(f *testing.F) {
	f.Add([]byte("[policy]\nmode = 'x'\nroots = ['~/a']\n[clients.a]\ntools = [1]\n[hosts.b]\nssh = []\n[http]\nport = -1\n[[tts.x]]\n"))
	f.Add([]byte("hosts = {a = {exec = ['b'], dir = 'c'}}\nclients.'é'.mode = 'strict'\n"))
	f.Fuzz(func(t *testing.T, data []byte) {
		if cfg, err := Parse("config.toml", data); err == nil && cfg == nil || err != nil && !strings.HasPrefix(err.Error(), "config.toml") {
			t.Fatalf("%q gave %v, %v", data, cfg, err)
		}
	})
}
