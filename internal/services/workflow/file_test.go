package workflow

import (
	"flag"
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// The seed is fixed, unless -rapid.seed gives another.
func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1")
	m.Run()
}

const sample = `[services.db]
command = """
redis-server \\
  --port 6390"""
port = 6390

[steps.migrate]
command = "./migrate up"
needs = ["db"]

[services.api]
command = "npm start"
env = { PORT = 3000, DEBUG = true }
needs = ["migrate"]

[workflows]
dev = ["api"]
`

func TestReadsAFileHoweverItWasSaved(t *testing.T) {
	for _, text := range []string{sample, "\uFEFF" + strings.ReplaceAll(sample, "\n", "\r\n")} {
		f, err := parse(TOMLName, []byte(text))
		if err != nil {
			t.Fatal(err)
		}
		members, _ := f.Members(Default)
		if got := fmt.Sprint(members, f.entries["api"].Env,
			f.entries["db"].Command); got != "[db migrate api] map[DEBUG:true PORT:3000]redis-server \\\n  --port 6390" {
			t.Errorf("got %q", got)
		}
	}
}

func TestAMistakeIsNamedWithItsLine(t *testing.T) {
	for _, c := range []struct{ old, new, want string }{
		{`port = 6390`, `needs = ["api"]`, "line 5: there is a dependency cycle: api -> migrate -> db -> api"},
		{`["db"]`, `["migrate"]`, "line 9: there is a dependency cycle: migrate -> migrate"},
		{`["db"]`, `["bd"]`, `line 9: migrate needs "bd", which is not a service or step`},
		{`port = 6390`, `prot = 6390`, `line 5: there is no key "services.db.prot". Did you mean "port"?`},
		{`port = 6390`, `port = 70000`, "line 5: 70000 is not a port"},
		{`port = 6390`, `port = "6390"`, "line 5: "},
		{`port = 6390`, `wait = -1`, "line 5: wait is in milliseconds"},
		{`port = 6390`, `ready_log = "("`, "line 5: ready_log is not a regular expression"},
		{`command = "npm start"`, ``, "line 11: api has no command"},
		{`DEBUG = true`, `VERSION = 1.10`, "line 13: the value of VERSION is not text"},
		{`[steps.migrate]`, `[steps.db]`, "line 7: db is both a service and a step"},
		{`dev = ["api"]`, `dev = ["apy"]`, `line 17: the workflow dev lists "apy", which is not a service or step. Did you mean "api"?`},
	} {
		if _, err := parse(TOMLName, []byte(strings.Replace(sample, c.old, c.new, 1))); err == nil || !strings.Contains(err.Error(),
			"deskrig.toml, "+c.want) {
			t.Errorf("%s: %v", c.new, err)
		}
	}
	for text, want := range map[string]string{"a: x\n\nb x\n": "line 3: this is not", "a: x\r\na: y": "line 2: a is also on line 1",
		"# none\na:\n": "line 2: a has no command"} {
		if _, err := parse("Procfile", []byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: %v", text, err)
		}
	}
}

func TestUnitsStartAfterAndStopBeforeWhatTheyNeed(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		names := rapid.Permutation(strings.Split("abcdefgh", "")).Draw(t, "names")
		f := &File{entries: map[string]*entry{names[0]: {}}}
		candidates := []candidate{{name: names[0]}}
		for i, name := range names[1:] {
			needs := rapid.SliceOfN(rapid.SampledFrom(names[:i+1]), 0, 3).Draw(t, name)
			f.entries[name] = &entry{Rules: Rules{Needs: needs}}
			candidates = append(candidates, candidate{name: name, needs: needs})
		}
		order, err := f.Members(Default)
		if err != nil || len(order) != len(names) {
			t.Fatalf("got %v, %v", order, err)
		}
		waveOf := map[string]int{}
		for i, wave := range stopOrder(candidates) {
			for _, c := range wave {
				waveOf[c.name] = i
			}
		}
		for name, e := range f.entries {
			for _, need := range e.Needs {
				if slices.Index(order, need) > slices.Index(order, name) || waveOf[need] <= waveOf[name] {
					t.Fatalf("%s needs %s; starts %v, stops %v", name, need, order, waveOf)
				}
			}
		}
	})
}

func FuzzParse(f *testing.F) {
	f.Add([]byte(sample))
	f.Add([]byte("web: serve $PORT\nrelease: migrate\n"))
	f.Fuzz(func(t *testing.T, data []byte) {
		for _, name := range []string{TOMLName, "Procfile"} {
			if file, err := parse(name, data); err == nil {
				if members, err := file.Members(file.Workflows()[0]); len(members) == 0 {
					t.Errorf("an accepted file has nothing to run: %v", err)
				}
			}
		}
	})
}
