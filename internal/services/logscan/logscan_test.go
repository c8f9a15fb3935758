package logscan

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/simplifiedchinese"
	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	"github.com/deskrig/deskrig/internal/base/fault"
)

// The seed is fixed, unless -rapid.seed gives another.
func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1")
	m.Run()
}

func logOf(text string) *Log { return Text(strings.NewReader(text), 0, int64(len(text))) }

func fileOf(t testing.TB, data string) (*Log, error) {
	path := filepath.Join(t.TempDir(), "app.log")
	if err := os.WriteFile(path, []byte(data), 0o600); err != nil {
		t.Fatal(err)
	}
	file, err := os.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { file.Close() })
	return File(file)
}

// latest is the plain way to answer a query.
func latest(lines []string, q Query) string {
	show := make([]bool, len(lines))
	for i, found := len(lines)-1, 0; i >= 0 && found < q.Lines; i-- {
		if strings.Contains(strings.ToLower(lines[i]), q.Keyword) && strings.Contains(lines[i], q.Regex) {
			found++
			for j := max(i-q.Context, 0); j <= min(i+q.Context, len(lines)-1); j++ {
				show[j] = true
			}
		}
	}
	var out strings.Builder
	for i, line := range lines {
		if show[i] && out.Len() > 0 && !show[i-1] && q.Context > 0 {
			out.WriteString("--\n")
		}
		if show[i] {
			out.WriteString(line + "\n")
		}
	}
	return out.String()
}

func TestAgreesWithAPlainScanAcrossChunksAndLogs(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		long := strings.Repeat("x", 9000)
		lines := rapid.SliceOfN(rapid.SampledFrom([]string{"", "ok", "ok db", long, "ERROR db", "an error " + long}), 0, 60).Draw(t,
			"lines")
		lines = slices.CompactFunc(lines, func(a, b string) bool { return a+b == "" }) // a run of blanks is shown as one
		q := Query{
			Keyword: rapid.SampledFrom([]string{"", "error"}).Draw(t, "keyword"),
			Regex:   rapid.SampledFrom([]string{"", "db"}).Draw(t, "regex"),
			Lines:   rapid.IntRange(1, 20).Draw(t, "most"),
			Context: rapid.IntRange(0, 3).Draw(t, "context"),
			Limit:   1 << 20,
		}
		end := rapid.SampledFrom([]string{"\n", "\r\n"}).Draw(t, "end")
		join := func(lines []string) *Log { return logOf(strings.Join(append(slices.Clone(lines), ""), end)) }
		cut := rapid.IntRange(0, len(lines)).Draw(t, "cut")
		got, err := Run(t.Context(), q, join(lines[cut:]), join(lines[:cut]))
		if want := latest(lines, q); err != nil || got.Text != want {
			t.Fatalf("got %q, %v; want %q", strings.ReplaceAll(got.Text, long, "X"), err, strings.ReplaceAll(want, long, "X"))
		}
	})
}

func TestAgreesWithAPlainScanWhereMatchesAreFarApart(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		// Lines of 256 bytes end exactly where chunks do, until another kind shifts them.
		var lines []string
		for range rapid.IntRange(1, 4).Draw(t, "stretches") {
			lines = append(lines, rapid.SampledFrom([]string{"error", "error" + strings.Repeat("y", 250), "ok",
				strings.Repeat("z", 20_000) + "error"}).Draw(t, "head"))
			for range 1024*rapid.IntRange(0, 7).Draw(t, "chunks") + rapid.IntRange(-3, 3).Draw(t, "shift") {
				lines = append(lines, strconv.Itoa(10000+len(lines))+strings.Repeat("x", 250))
			}
		}
		q := Query{Keyword: "error", Lines: 3, Context: rapid.IntRange(0, 3).Draw(t, "context"), Limit: 1 << 20}
		join := func(lines []string) *Log { return logOf(strings.Join(append(slices.Clone(lines), ""), "\n")) }
		cut := rapid.SampledFrom([]int{0, 1}).Draw(t, "cut")
		got, err := Run(t.Context(), q, join(lines[cut:]), join(lines[:cut]))
		if want := latest(lines, q); err != nil || got.Text != want {
			short := strings.NewReplacer("x", "", "y", "", "z", "")
			t.Fatalf("got %q, %v; want %q", short.Replace(got.Text), err, short.Replace(want))
		}
	})
}

func TestKeepsTheNewestWithinTheLimit(t *testing.T) {
	got, _ := Run(t.Context(), Query{Lines: 10, Limit: 11}, logOf("one\ntwo\nthree\nfour"))
	if want := (Result{Text: "three\nfour\n", Matches: 2, Earlier: 8, Truncated: true}); got != want {
		t.Errorf("got %+v", got)
	}
}

func TestLongColouredLineIsCutAroundItsMatch(t *testing.T) {
	line := strings.Repeat("\x1b[31ma\x1b[0m", 5000) + "needle" + strings.Repeat("b", 50_000)
	if got, _ := Run(t.Context(), Query{Keyword: "needle", Lines: 1, Limit: 12_000}, logOf(line)); !strings.Contains(got.Text, "aneedleb") {
		t.Errorf("got %.80q", got.Text)
	}
}

func TestDropsColours(t *testing.T) {
	if got, _ := Run(t.Context(), Query{Keyword: "error", Lines: 1, Limit: 100},
		logOf("\x1b[1;31mERROR\x1b[0m\x1b[K [1m]\n")); got.Text != "ERROR [1m]\n" {
		t.Errorf("got %q", got.Text)
	}
}

func TestShowsTheMatchInAHugeLine(t *testing.T) {
	side := strings.Repeat("é", 1<<20)
	got, _ := Run(t.Context(), Query{Keyword: "needle", Lines: 1, Limit: 12000}, logOf("a\n"+side+"needle"+side+"\nb\n"))
	if !strings.Contains(got.Text, "éneedleé") || len(got.Text) > maxShown+1 {
		t.Errorf("got %d bytes: %.80q", len(got.Text), got.Text)
	}
}

func TestReadsAFileInItsEncoding(t *testing.T) {
	const line = "2026-05-01 10:00:00 错误：无法连接到数据库服务器，请检查网络设置之后再试一次\n"
	text := strings.Repeat("2026-05-01 09:00:00 plain start\n", 2000) + strings.Repeat(line, 5)
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(text, "\n", "\r\n"))
	gbk, _ := simplifiedchinese.GBK.NewEncoder().String(text)
	far, _ := unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder().String("start\n" + line + strings.Repeat("plain\n", 200_000))
	if log, err := fileOf(t, far); err != nil {
		t.Error(err)
	} else if got, _ := Run(t.Context(), Query{Keyword: "错误", Lines: 5, Context: 1, Limit: 12000},
		log); got.Text != "start\n"+line+"plain\n" {
		t.Errorf("far back in UTF-16: %q", got.Text)
	}
	for name, data := range map[string]string{"bom": "\uFEFF" + text, "utf-16": wide, "gbk": gbk,
		"cr": strings.ReplaceAll(text, "\n", "\r")} {
		log, err := fileOf(t, data)
		if err == nil {
			err = log.Since(t.Context(), time.Date(2026, 5, 1, 9, 30, 0, 0, time.UTC), time.Now().UTC())
		}
		if err != nil {
			t.Fatal(name, err)
		}
		if got, err := Run(t.Context(), Query{Lines: 100, Limit: 12000}, log); got.Text != strings.Repeat(line, 5) {
			t.Errorf("%s: %.200q, %v", name, got.Text, err)
		}
	}
	if _, err := fileOf(t, "\x1f\x8b\x08\x00\x00\x00\xa7\xc3\x01\xfe\x03"); !fault.Is(err, fault.InvalidArgument) {
		t.Errorf("a compressed file: %v", err)
	}
}

func TestSinceCutsAtTheFirstEntryOfThatTime(t *testing.T) {
	start := time.Date(2026, 12, 31, 23, 59, 0, 0, time.FixedZone("", 2*3600))
	forms := []func(time.Time) string{
		func(at time.Time) string { return at.UTC().Format(time.RFC3339Nano) },
		func(at time.Time) string { return at.Format("[2006-01-02 15:04:05,000]") },
		func(at time.Time) string { return at.Format("2006/01/02 15:04:05") },
		func(at time.Time) string { return at.UTC().Format("::1 - - [02/Jan/2006:15:04:05 -0700]") },
		func(at time.Time) string { return "7:M " + at.Format("02 Jan 2006 15:04:05.000") },
		func(at time.Time) string { return at.Format(time.Stamp) },
		func(at time.Time) string { return fmt.Sprintf(`{"level":30,"time":%d,`, at.UnixMilli()) },
	}
	rapid.Check(t, func(t *rapid.T) {
		form := rapid.SampledFrom(forms).Draw(t, "form")
		var entries []string
		for i, traceLines := range rapid.SliceOfN(rapid.SampledFrom([]int{0, 1, 900}), 1, 12).Draw(t, "entries") {
			trace := strings.Repeat("    at some.frame(File:1)\n", traceLines)
			entries = append(entries, form(start.Add(time.Duration(i)*time.Minute))+" event\n"+trace)
		}
		first := rapid.IntRange(0, len(entries)).Draw(t, "first")
		log := logOf(strings.Join(entries, ""))
		err := log.Since(t.Context(), start.Add(time.Duration(first)*time.Minute), start.Add(time.Hour))
		if want := len(strings.Join(entries[:first], "")); err != nil || log.start != int64(want) {
			t.Fatalf("cut at %d, %v; want %d", log.start, err, want)
		}
	})
	if err := logOf("no\ntimes\n").Since(t.Context(), start, start); !fault.Is(err, fault.InvalidArgument) {
		t.Errorf("without times: %v", err)
	}
}

func TestParseSince(t *testing.T) {
	now := time.Date(2026, 5, 2, 12, 0, 0, 0, time.FixedZone("", 3600))
	for text, age := range map[string]time.Duration{
		"10m": 10 * time.Minute, "1.5d": 36 * time.Hour, "60000": time.Minute, "2026-05-02": 12 * time.Hour,
		"2026-05-02 11:30": 30 * time.Minute, "2026-05-02T10:00:00Z": time.Hour, "2026-05-02T05:00:00-05:00": time.Hour,
	} {
		if got, err := ParseSince(text, now); err != nil || now.Sub(got) != age {
			t.Errorf("%s: %v, %v", text, got, err)
		}
	}
	if _, err := ParseSince("yesterday", now); !fault.Is(err, fault.InvalidArgument) {
		t.Error(err)
	}
}

func FuzzScan(f *testing.F) {
	f.Add("2026-05-01T10:00:00+02 a\r\nMay  1 10:00:00 b\n\xff", "a", "^$|x*", 60)
	f.Fuzz(func(t *testing.T, text, keyword, regex string, limit int) {
		log := logOf(text)
		_ = log.Since(t.Context(), time.Unix(0, 0), time.Now())
		limit = max(limit, 1)
		if got, _ := Run(t.Context(), Query{Keyword: keyword, Regex: regex, Lines: 3, Context: 1, Limit: limit},
			log); len(got.Text) > limit {
			t.Errorf("%d bytes are over the limit of %d", len(got.Text), limit)
		}
	})
}

func FuzzParseSince(f *testing.F) {
	for _, seed := range []string{"10m", "-1.5d", "60000", "2026-05-02", "2026-05-02T05:00:00-05:00", "May  1 10:00:00"} {
		f.Add(seed)
	}
	now := time.Date(2026, 5, 2, 12, 0, 0, 0, time.UTC)
	f.Fuzz(func(t *testing.T, text string) {
		at, err := ParseSince(text, now)
		if err != nil || at.UTC().Year() < 0 || at.UTC().Year() > 9999 {
			return
		}
		if again, err := ParseSince(at.UTC().Format(time.RFC3339), now); err != nil || !again.Equal(at.Truncate(time.Second)) {
			t.Errorf("%q is %v, which reads back as %v, %v", text, at, again, err)
		}
		if !strings.ContainsAny(text, ":-/") && at.After(now) {
			t.Errorf("the age %q lies in the future", text)
		}
	})
}
