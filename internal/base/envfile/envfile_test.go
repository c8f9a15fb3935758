package envfile

import (
	"flag"
	"maps"
	"os/exec"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/base/spawn"
)

// The seed is fixed, unless -rapid.seed gives another.
func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1")
	m.Run()
}

const sample = `# a comment
PLAIN=one two  # why
export SPACED = café
EMPTY=
COLOUR=#fff
SINGLE='$PLAIN \n # kept'
DOUBLE="a\n\"b\" \$PLAIN ${PLAIN}" # why
LINES="first
second"

PASSWORD=pa$word
URL=http://$HOST:${PORT:-3000}/?a=b#top
WINDOWS=C:\new\table
`

func TestReadsAFileHoweverItWasSaved(t *testing.T) {
	want := map[string]string{
		"PLAIN": "one two", "SPACED": "café", "EMPTY": "", "COLOUR": "#fff",
		"SINGLE": `$PLAIN \n # kept`, "DOUBLE": "a\n\"b\" $PLAIN one two", "LINES": "first\nsecond",
		"PASSWORD": "pa$word", "URL": "http://localhost:3000/?a=b#top", "WINDOWS": `C:\new\table`,
	}
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(sample)
	for name, text := range map[string]string{
		"clean": sample, "bom": "\uFEFF" + sample, "utf-16": wide, "unended": strings.TrimSpace(sample),
		"crlf": strings.ReplaceAll(sample, "\n", "\r\n"), "cr": strings.ReplaceAll(sample, "\n", "\r"),
	} {
		if got, err := Parse(".env", []byte(text), spawn.Env{"HOST=localhost"}); !maps.Equal(got, want) {
			t.Errorf("%s: got %q, %v", name, got, err)
		}
	}
}

func TestNamesABrokenLineWithoutQuotingIt(t *testing.T) {
	for _, line := range []string{
		"hunter2", "my key=hunter2", "=hunter2", "KEY: hunter2", `KEY="hunter2`, `KEY='hunter2'x`,
		"KEY=\"hunter2\nNEXT=\"x\"", "KEY=${hunter2", "KEY=${B:?hunter2}", "KEY=${A/hunter2}", "KEY=${B:-${C:-hunter2}",
		"KEY=" + strings.Repeat("${B:-", 100_000) + "hunter2" + strings.Repeat("}", 100_000),
	} {
		_, err := Parse(".env", []byte("A=\"1\n2\"\n"+line+"\n"), nil)
		if !fault.Is(err, fault.InvalidArgument) || !strings.HasPrefix(err.Error(), ".env, line 3: ") ||
			strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%q: %v", line, err)
		}
	}
}

func TestDefaultsGiveWhatTheShellGives(t *testing.T) {
	if _, err := exec.LookPath("sh"); err != nil {
		t.Skip(err)
	}
	outer := spawn.Env{"SET=one", "EMPTY="}
	name := rapid.SampledFrom([]string{"SET", "EMPTY", "UNSET"})
	var braces func(t *rapid.T, depth int) string
	braces = func(t *rapid.T, depth int) string {
		word := ""
		for range rapid.IntRange(0, 3-depth).Draw(t, "parts") {
			switch rapid.IntRange(0, 3).Draw(t, "part") {
			case 0:
				word += "/data"
			case 1:
				word += "$" + name.Draw(t, "bare")
			case 2:
				word += "${" + name.Draw(t, "braced") + "}"
			default:
				word += braces(t, depth+1)
			}
		}
		operator := rapid.SampledFrom([]string{":-", "-", ":+", "+", ":?", "?"}).Draw(t, "operator")
		return "${" + name.Draw(t, "name") + operator + word + "}"
	}
	rapid.Check(t, func(t *rapid.T) {
		quote := rapid.SampledFrom([]string{"", `"`}).Draw(t, "quote")
		line := "V=" + quote + braces(t, 0) + "/end" + quote
		shell := exec.Command("sh", "-c", line+`; printf %s "$V"`)
		shell.Env = outer
		want, refused := shell.Output()
		got, err := Parse(".env", []byte(line), outer)
		if got["V"] != string(want) || (err == nil) != (refused == nil) {
			t.Fatalf("%s gave %q, %v; the shell %q, %v", line, got["V"], err, want, refused)
		}
	})
}

func TestDefaultsUseEarlierLines(t *testing.T) {
	got, err := Parse(".env", []byte("B=/srv\nA=${A:-${B}/data}\nC=${C:-$A}\n"), nil)
	if err != nil || got["A"] != "/srv/data" || got["C"] != "/srv/data" {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestRefusesValuesThatDoubleWithoutEnd(t *testing.T) {
	_, err := Parse(".env", []byte("A=x\n"+strings.Repeat("A=$A$A\n", 100)), nil)
	if err == nil || !strings.Contains(err.Error(), "4 MiB") {
		t.Error(err)
	}
}

func TestAnyValueSurvivesDoubleQuotes(t *testing.T) {
	escape := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "$", `\$`, "\r", `\r`)
	rapid.Check(t, func(t *rapid.T) {
		value := rapid.StringOf(rapid.RuneFrom([]rune("aA \t\n\r\\\"'`$#{}=né世"))).Draw(t, "value")
		got, err := Parse(".env", []byte(`A="`+escape.Replace(value)+"\"\nB=1"), nil)
		if err != nil || got["A"] != value || got["B"] != "1" {
			t.Fatalf("got %q, %v", got, err)
		}
	})
}

func FuzzParse(f *testing.F) {
	f.Add([]byte(sample))
	f.Add([]byte("A=${A:-${B+$C}/x}${D:?}"))
	f.Fuzz(func(t *testing.T, data []byte) {
		vars, _ := Parse(".env", data, nil)
		for name, value := range vars {
			if name == "" || strings.ContainsAny(name, "=\x00") || strings.Contains(value, "\x00") {
				t.Errorf("%q=%q cannot be in an environment", name, value)
			}
		}
	})
}
