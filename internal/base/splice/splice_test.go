package splice

import (
	"encoding/json"
	"errors"
	"flag"
	"reflect"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

var (
	entryPath = []string{"servers", "ours"}
	entry     = Object{{"command", `C:\bin\a&b.exe`}, {"args", []string{"mcp", "-x"}}}
)

// The seed is fixed, unless -rapid.seed gives another.
func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1")
	m.Run()
}

type failer interface {
	Helper()
	Fatalf(string, ...any)
}

func must(t failer) func(*Document, error) *Document {
	return func(doc *Document, err error) *Document {
		t.Helper()
		if err != nil {
			t.Fatalf("unexpected error: %v", err)
		}
		return doc
	}
}

func TestSetFollowsTheDocumentsStyleAndRemoveUndoesIt(t *testing.T) {
	for name, c := range map[string]struct {
		format        Format
		before, after string
	}{
		"tabs, CRLF, BOM, comments, trailing commas": {JSON{},
			"\uFEFF{\r\n\t\"servers\": { // mine\r\n\t\t// first\r\n\t\t\"a\": 1.50,\r\n\t},\r\n} // end",
			"\uFEFF{\r\n\t\"servers\": { // mine\r\n\t\t\"ours\": {\r\n\t\t\t\"n\": 1\r\n\t\t},\r\n\t\t// first\r\n\t\t\"a\": 1.50,\r\n\t},\r\n} // end"},
		"one line":           {JSON{}, `{"servers":{"a":1}}`, `{"servers":{"ours": {"n": 1},"a":1}}`},
		"CR":                 {JSON{}, "// c\r{\r \"servers\": {\r }\r}\r", "// c\r{\r \"servers\": {\r  \"ours\": {\r   \"n\": 1\r  }\r }\r}\r"},
		"repeat key":         {JSON{}, `{"servers":{},"servers":{"a":1}}`, `{"servers":{},"servers":{"ours": {"n": 1},"a":1}}`},
		"tables":             {TOML{}, "x = 0x10 # hex\r\n[servers.a]\r\nb = 1\r\n", "x = 0x10 # hex\r\n[servers.a]\r\nb = 1\r\n\r\n[servers.ours]\r\nn = 1\r\n"},
		"no last line end":   {TOML{}, "x = 1", "x = 1\n\n[servers.ours]\nn = 1"},
		"header in a string": {TOML{}, "x = '''\n[servers.ours]\n'''\n", "x = '''\n[servers.ours]\n'''\n\n[servers.ours]\nn = 1\n"},
		"inline table":       {TOML{}, "servers = { a = { b = 1 } }\n", "servers = { ours = { n = 1 }, a = { b = 1 } }\n"},
	} {
		t.Run(name, func(t *testing.T) {
			ok := must(t)
			doc := ok(ok(Parse(c.format, c.before)).Set(entryPath, Object{{"n", 1}}))
			if doc.String() != c.after {
				t.Errorf("set gave %q, want %q", doc, c.after)
			}
			if back := ok(doc.Remove(entryPath...)); back.String() != c.before {
				t.Errorf("remove gave %q, want %q", back, c.before)
			}
		})
	}
}

func TestRemoveKeepsTheNeighbours(t *testing.T) {
	for _, c := range []struct {
		format        Format
		before, after string
	}{
		{JSON{}, "{\"servers\": {\n  \"a\": 1, // keep\n  \"ours\": {}\n}}", "{\"servers\": {\n  \"a\": 1 // keep\n}}"},
		{JSON{}, "{\"servers\": {\"ours\": 1, \"a\": 2, \"ours\": 3}}", "{\"servers\": { \"a\": 2 }}"},
		{JSON{}, "{\"servers\": { // c\n\"ours\": 1, \"a\": 2}}", "{\"servers\": { // c\n \"a\": 2}}"},
		{TOML{}, "[servers.ours]\nn = 1\n\n# about a\n[servers.a]\nn = 2\n\n[servers.\"ours\".env]\nK = 'v'\n", "\n# about a\n[servers.a]\nn = 2\n"},
		{TOML{}, "[servers]\nours.n = 1\na.n = 2\nours.m = [\n 1,\n]\n", "[servers]\na.n = 2\n"},
		{TOML{}, "servers = { a = { n = ',' }, ours = { n = 1 } }\n", "servers = { a = { n = ',' } }\n"},
	} {
		ok := must(t)
		if got := ok(ok(Parse(c.format, c.before)).Remove(entryPath...)); got.String() != c.after {
			t.Errorf("%q became %q, want %q", c.before, got, c.after)
		}
	}
}

func TestEverySpellingOfATOMLTableCanBeEditedOrReplaced(t *testing.T) {
	for _, before := range []string{
		"[servers.ours]\nn = 1 # keep\n[other]\n",
		"[servers.ours]\nn = 1\n[servers.ours.env]\nA = 'b'\n",
		"[servers.ours]\nn = 1\nenv = {}\n",
		"[servers.ours]\nn = 1\nenv.A = 'b'\n",
		"[servers.ours.env]\nA = 'b'\n",
		"[servers]\nours.n = 1\nz.n = 1\n",
		"[servers]\nours = { n = 1, env = { A = 'b' } }\n",
		"servers.ours.n = 1\n[other]\n",
		"servers = { ours.n = 1 }\n",
	} {
		doc := must(t)(Parse(TOML{}, before))
		for _, path := range [][]string{{"servers", "ours", "n"}, {"servers", "ours", "new"}, {"servers", "ours", "env", "K"}} {
			next, err := doc.Set(path, "v")
			if err != nil {
				t.Fatalf("%v in %q: %v", path, doc, err)
			}
			if got, _ := next.Get(path...); got != "v" {
				t.Errorf("%v is %v in %q", path, got, next)
			}
			doc = next
		}
		replaced := must(t)(doc.Set(entryPath, Object{{"only", "v"}}))
		if got, _ := replaced.Get(entryPath...); !reflect.DeepEqual(got, map[string]any{"only": "v"}) {
			t.Errorf("%q became %q", doc, replaced)
		}
	}
}

func TestErrorsNameTheLine(t *testing.T) {
	for _, c := range []struct {
		format Format
		text   string
		line   int
		reason string
	}{
		{JSON{}, "{\n\"a\": 1\n\"b\": 2}", 3, "invalid character"},
		{JSON{}, "{\n\"a\": 1\n", 2, "unexpected EOF"},
		{JSON{}, "\n[]", 2, "not a JSON object"},
		{JSON{}, "{\n\"servers\": []}", 2, "must be an object"},
		{JSON{}, "\xff\xfe{\x00}\x00", 1, "UTF-16"},
		{JSON{}, strings.Repeat("[", 1<<20), 1, "nested"},
		{TOML{}, "a = 1\nb = \n", 2, ""},
		{TOML{}, "a = 1\na = 2\n", 2, "already"},
		{TOML{}, "a = 1\nservers = 2\n", 2, "must be a table"},
	} {
		doc, err := Parse(c.format, c.text)
		if err == nil {
			_, err = doc.Set(entryPath, entry)
		}
		if broken, ok := errors.AsType[*SyntaxError](err); !ok || broken.Line != c.line || !strings.Contains(broken.Reason, c.reason) {
			t.Errorf("%.40q: got %v, want line %d: %s", c.text, err, c.line, c.reason)
		}
	}
}

// checkEdit holds for any document: a set changes one value and only adds
// text around the rest, and a removal leaves the rest.
func checkEdit(t failer, doc *Document) {
	others := func(d *Document) string {
		d = must(t)(Parse(d.format, d.String()))
		value, _ := d.Get()
		root, _ := value.(map[string]any)
		servers, _ := root["servers"].(map[string]any)
		if delete(servers, "ours"); len(servers) == 0 {
			delete(root, "servers")
		}
		text, _ := json.Marshal(root)
		return strings.Replace(string(text), "null", "{}", 1)
	}
	bare := must(t)(doc.Remove(entryPath...))
	added, err := bare.Set(entryPath, entry)
	if err != nil {
		if servers, _ := bare.Get("servers"); reflect.TypeOf(servers) == reflect.TypeFor[map[string]any]() || servers == nil {
			t.Fatalf("set in %q: %v", bare, err)
		}
		return
	}
	if got, _ := added.Get("servers", "ours", "command"); got != entry[0].Value {
		t.Fatalf("the entry is missing from %q", added)
	}
	removed := must(t)(added.Remove(entryPath...))
	if _, left := removed.Get(entryPath...); left || others(doc) != others(added) || others(doc) != others(removed) {
		t.Fatalf("%q became %q, then %q", doc, added, removed)
	}
}

func TestEditsSurviveAnySpacing(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		gap := rapid.SampledFrom([]string{"", " ", "\n", "\r\n\t", " // c,\"\n", "/* }\n */", "\n\n  "})
		tokens := strings.Fields(rapid.SampledFrom([]string{
			`{ }`, `{ "servers" : { } }`, `{ "servers" : null , }`, `{ "n" : 1e3 , "servers" : { "a" : [ ] , } }`,
			`{ "servers" : { "a" : 1 , "ours" : { } } }`, `{ "servers" : { "ours" : 1 , "a" : 2 , "ours" : 3 , } }`,
		}).Draw(t, "shape"))
		text := gap.Draw(t, "gap")
		for _, token := range tokens {
			text += token + gap.Draw(t, "gap")
		}
		doc := must(t)(Parse(JSON{}, text))
		checkEdit(t, doc)
		if !strings.Contains(text, "ours") {
			added := must(t)(doc.Set(entryPath, entry)).String()
			if strings.Count(added, "// c")+strings.Count(added, "/*") != strings.Count(text, "// c")+strings.Count(text, "/*") {
				t.Fatalf("%q lost a comment: %q", text, added)
			}
		}
	})
}

func FuzzEdit(f *testing.F) {
	for _, seed := range []string{
		"", `{"servers": {"a": 1, /* c */ "ours": {},},} // x`, "[servers.ours]\nn = 1\n[servers.a]\n",
		"servers = { a = 1, # c\n ours.n = { b = 2 } }\n", "[servers]\nours.n = 1\n[[x]]\ny = [{ z = 1 }]",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		for _, format := range []Format{JSON{}, TOML{}} {
			if doc, err := Parse(format, text); err == nil {
				checkEdit(t, doc)
			}
		}
	})
}
