package audit

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/base/secret"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t testing.TB, dir string) *Log {
	l := New(dir)
	t.Cleanup(l.Close)
	return l
}

func all(t *testing.T, l *Log, f Filter) []Entry {
	entries, err := l.Query(t.Context(), f, 1<<20)
	must(t, err)
	return entries
}

func TestWritersShareAFileWithOneLinePerCall(t *testing.T) {
	dir := t.TempDir()
	logs := []*Log{open(t, dir), open(t, dir)}
	var calls sync.WaitGroup
	for i := range 400 {
		calls.Go(func() {
			name := strconv.Itoa(i)
			pending, err := logs[i%2].Begin(&Entry{Tool: name, Message: strings.Repeat("x", 2000)})
			if err == nil {
				err = pending.Finish(End{Outcome: string(fault.ConsentUnavailable), DurationMS: 86400000.123, ExitCode: new(-1073741819), UndoID: "undo_0123456789abcdef" + name}, nil)
			}
			if err != nil {
				t.Error(err)
			}
		})
	}
	calls.Wait()
	ids := map[string]bool{}
	for _, e := range all(t, logs[0], Filter{}) {
		if ids[e.ID] = true; e.UndoID != "undo_0123456789abcdef"+e.Tool {
			t.Fatalf("call %s has the end of %s", e.Tool, e.UndoID)
		}
	}
	if len(ids) != 400 {
		t.Errorf("%d calls are on record", len(ids))
	}
}

func TestCrashLeavesTheIntentAndATornLineHidesNothing(t *testing.T) {
	dir := t.TempDir()
	first := open(t, dir)
	_, err := first.Begin(&Entry{Tool: "a"})
	must(t, err)
	_, err = first.file.append.WriteString(`{"v":1,"to`)
	must(t, err)
	second := open(t, dir)
	must(t, second.Record(&Entry{Tool: "b", End: End{Outcome: "POLICY_DENIED"}}))
	if got := all(t, second, Filter{}); len(got) != 2 || got[0].Tool != "b" || got[1].Outcome != Started {
		t.Errorf("got %+v", got)
	}
	if got := all(t, second, Filter{Outcome: Refused}); len(got) != 1 {
		t.Errorf("got %+v", got)
	}
}

func TestALineThatGainsItsPathsStaysOneLine(t *testing.T) {
	l := open(t, t.TempDir())
	pending, err := l.Begin(&Entry{Tool: "slow", Project: "/app"})
	must(t, err)
	must(t, l.Record(&Entry{Tool: "quick"}))
	must(t, pending.Finish(End{Outcome: OK}, []string{filepath.FromSlash("/app/a")}))
	must(t, pending.Finish(End{Outcome: OK, ExitCode: new(1)}, []string{"notes.md", "/elsewhere/b"}))
	found := all(t, l, Filter{Text: "notes.md"})
	if len(all(t, l, Filter{})) != 2 || len(found) != 1 || *found[0].ExitCode != 1 || len(found[0].Paths) != 2 {
		t.Errorf("got %+v", all(t, l, Filter{}))
	}
}

func TestAnyTextStaysOnItsLine(t *testing.T) {
	l := open(t, t.TempDir())
	const text, read = "<a>\"\\\n\x00\u2028好\xff", "<a>\"\\\n\x00\u2028好\uFFFD"
	arguments := Redact(map[string]any{text: text}, Redaction{Length: OtherLength})
	pending, err := l.Begin(&Entry{Client: text, Tool: "file_write", Arguments: arguments, Paths: []string{text}})
	must(t, err)
	must(t, pending.Finish(End{Outcome: OK, DurationMS: 0.001, ExitCode: new(0)}, nil))
	got := all(t, l, Filter{})
	if len(got) != 1 || got[0].Client != read || got[0].Paths[0] != read || decoded(string(got[0].Arguments))[read] != read {
		t.Fatalf("got %+v", got)
	}
	if end := got[0].End; end.Outcome != OK || end.DurationMS != 0.001 || end.ExitCode == nil {
		t.Errorf("its end is %+v", end)
	}
}

func TestDaysRotateAndExpire(t *testing.T) {
	l := open(t, t.TempDir())
	today := time.Now()
	var overnight *Pending
	for _, age := range []int{32, 29, 9, 6, 1, 0} {
		l.pruning.Wait()
		l.now = func() time.Time { return today.AddDate(0, 0, -age) }
		must(t, l.Record(&Entry{Tool: "plain" + strconv.Itoa(age), Arguments: []byte(`{"destructive":true}`)}))
		must(t, l.Record(&Entry{Tool: "grave" + strconv.Itoa(age), End: End{Destructive: true}}))
		if age == 1 {
			overnight, _ = l.Begin(&Entry{Tool: "overnight"})
		}
	}
	l.pruning.Wait()
	must(t, overnight.Finish(End{Outcome: OK}, nil))
	var got []string
	for _, e := range all(t, l, Filter{}) {
		got = append(got, e.Tool+e.Outcome)
	}
	if want := "grave0 plain0 overnightok grave1 plain1 grave6 plain6 grave9 grave29"; strings.Join(got, " ") != want {
		t.Errorf("got %v, want %s", got, want)
	}
}

func TestNothingIsWrittenToAFileThatIsGone(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "audit")
	l := open(t, dir)
	must(t, l.Record(&Entry{}))
	if err := os.RemoveAll(dir); err != nil {
		t.Skip("this system does not remove open files")
	}
	must(t, os.WriteFile(dir, nil, 0o600))
	if _, err := l.Begin(&Entry{}); !fault.Is(err, fault.Unavailable) {
		t.Errorf("got %v", err)
	}
	must(t, os.Remove(dir))
	if must(t, l.Record(&Entry{})); len(all(t, l, Filter{})) != 1 {
		t.Error("the log did not recover")
	}
}

func TestStatsOutliveTheProcess(t *testing.T) {
	dir := t.TempDir()
	for _, l := range []*Log{New(dir), New(dir)} {
		for ms := 1; ms <= 100; ms++ {
			l.Count("a", time.Duration(ms)*time.Millisecond, ms%4 == 0)
		}
		l.Close()
	}
	stats, err := open(t, dir).Stats(time.Time{})
	must(t, err)
	if s := stats[0]; s.Calls != 200 || s.SuccessRate != 0.75 || s.P50MS < 47 || s.P50MS > 53 || s.P95MS < 90 || s.P95MS > 100 {
		t.Errorf("got %+v", s)
	}
}

func decoded(text string) (args map[string]any) {
	_ = json.Unmarshal([]byte(text), &args)
	return args
}

func TestRedact(t *testing.T) {
	r := Redaction{Hidden: []string{"text", "list"}, Known: secret.NewMasker([]string{"A_KEY=damson"}), Length: OtherLength}
	for args, want := range map[string]string{
		`{"text": "plum", "keys": ["enter"], "n": -1.5e3, "b": null}`:          `{"b":null,"keys":["enter"],"n":-1500,"text":"***"}`,
		`{"list": ["p", {"a": "l"}], "after": "x"}`:                            `{"after":"x","list":["***",{"a":"***"}]}`,
		`{"command": "echo dams\u006fn quince7", "env": {"TOKEN": "quince7"}}`: `{"command":"echo *** ***","env":{"TOKEN":"***"}}`,
		`{"env": {"KEY": "a", "DB": "pg://u:p@h", "MODE": "dev"}}`:             `{"env":{"DB":"pg://u:***@h","KEY":"***","MODE":"dev"}}`,
	} {
		if got := string(Redact(decoded(args), r)); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestAStringIsKeptUpTo256Bytes(t *testing.T) {
	for size := range 600 {
		want := strings.Repeat("x", min(size, 256))
		if size > 256 {
			want += "… (" + strconv.Itoa(size) + " bytes)"
		}
		if got := Redact(decoded(`{"a":"`+strings.Repeat("x", size)+`"}`), Redaction{Length: OtherLength}); string(got) != `{"a":"`+want+`"}` {
			t.Fatalf("%d bytes are recorded as %s", size, got)
		}
	}
}

// Wherever a string is cut, the result is bounded JSON without the secret.
func TestRedactCutsSafely(t *testing.T) {
	const value = "QQQQQQQQQQQQQQQQQQQQQQQQ"
	r := Redaction{Known: secret.NewMasker([]string{"A_KEY=" + value}), Length: OtherLength}
	rapid.Check(t, func(t *rapid.T) {
		filler := rapid.StringOfN(rapid.RuneFrom([]rune("a \n\"\\é🙂\x01")), 0, 400, -1)
		text := filler.Draw(t, "before") + rapid.SampledFrom([]string{value, " pg://u:" + value[:9] + "@h "}).Draw(t, "secret") + filler.Draw(t, "after")
		edits := make([]map[string]string, rapid.SampledFrom([]int{1, 600}).Draw(t, "edits"))
		for i := range edits {
			edits[i] = map[string]string{"old": text}
		}
		args, _ := json.Marshal(map[string]any{"edits": edits})
		if got := Redact(decoded(string(args)), r); !json.Valid(got) || len(got) > maxArguments+4096 || strings.Contains(string(got), "Q") {
			t.Fatalf("got %.2000s", got)
		}
	})
}

func TestNoArgumentHidesTheNext(t *testing.T) {
	for _, before := range []string{
		`"edits":[` + strings.Repeat(`{"old":"a"},`, 20_000) + `{}],`,
		strings.Repeat(`"path":"decoy",`, 20_000),
	} {
		var recorded struct{ Path string }
		got := Redact(decoded(`{`+before+`"path":"real"}`), Redaction{Length: OtherLength})
		if must(t, json.Unmarshal(got, &recorded)); recorded.Path != "real" || len(got) > maxArguments+100 {
			t.Errorf("%d bytes have the path %q", len(got), recorded.Path)
		}
	}
}

func FuzzRedactGivesJSON(f *testing.F) {
	f.Add([]byte(`{"text":["a",{"b":1e3}],"env":{"TOKEN":"quince7"},"a":[[[[[[[[[[0]]]]]]]]]],"b":"` + strings.Repeat(`\u00e9`, 80) + `"}`))
	f.Fuzz(func(t *testing.T, args []byte) {
		if got := Redact(decoded(string(args)), Redaction{Hidden: []string{"text"}, Length: OtherLength}); got != nil && !json.Valid(got) {
			t.Fatalf("%q gave %q", args, got)
		}
	})
}

func BenchmarkCall(b *testing.B) {
	for name, args := range map[string]string{
		"command": `{"session_id":"sess_4f2a","command":"echo hi"}`,
		"4KB":     `{"path":"/srv/app/a.txt","content":"` + strings.Repeat(`a line of text\n`, 256) + `"}`,
		"1MB":     `{"path":"/srv/app/a.txt","content":"` + strings.Repeat(`a line of text\n`, 1<<16) + `"}`,
	} {
		b.Run(name, func(b *testing.B) {
			l, args := open(b, b.TempDir()), decoded(args)
			for b.Loop() {
				pending, err := l.Begin(&Entry{Tool: "a", Arguments: Redact(args, Redaction{Length: OtherLength})})
				must(b, err)
				must(b, pending.Finish(End{Outcome: OK}, nil))
				l.Count("a", time.Millisecond, false)
			}
		})
	}
}
