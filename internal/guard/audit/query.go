package audit

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Refused is a filter for the errors of policy and consent. As a filter, Failed is any failure.
const Refused = "refused"

// maxResult bounds the bytes of one query's entries.
const maxResult = 8 << 20

// idWithin is how far into a line its id ends at the latest.
const idWithin = 64

// Filter selects entries. Its zero fields select everything.
type Filter struct {
	// Client is a client's name or an agent's.
	Client, Tool, Outcome string

	// Text is looked for in the whole line, in any letter case. Path, if set, is how
	// an entry would name the file that Text stands for, and will do in its place.
	Text, Path string

	Since       time.Time
	Destructive bool

	// Before is the id of an entry, and selects those that come after it in a listing.
	Before string
}

// IsRefusal reports whether an outcome is a refusal by policy or for want of
// consent.
func IsRefusal(outcome string) bool {
	return strings.HasPrefix(outcome, "POLICY_") || strings.HasPrefix(outcome, "CONSENT_")
}

func (f *Filter) selects(e *Entry) bool {
	outcome := f.Outcome == "" || strings.EqualFold(f.Outcome, e.Outcome) ||
		(f.Outcome == Failed && IsFailure(e.Outcome)) || (f.Outcome == Refused && IsRefusal(e.Outcome))
	client := f.Client == "" || f.Client == e.Client || f.Client == e.Agent
	return outcome && client && (f.Tool == "" || f.Tool == e.Tool) && (e.Destructive || !f.Destructive)
}

// textTest returns the test of a line for Text and Path.
func (f *Filter) textTest() func(line []byte) bool {
	if f.Text == "" {
		return func([]byte) bool { return true }
	}
	asLogged := func(text string) []byte {
		quoted, _ := jsontext.AppendQuote(nil, text)
		return bytes.ToLower(quoted[1 : len(quoted)-1])
	}
	text, path := asLogged(f.Text), asLogged(f.Path)
	return func(line []byte) bool {
		line = bytes.ToLower(line)
		return bytes.Contains(line, text) || (len(path) > 0 && bytes.Contains(line, path))
	}
}

// Query returns the latest entries that the filter selects, newest first.
func (l *Log) Query(ctx context.Context, f Filter, limit int) ([]Entry, error) {
	days, err := l.days(logSuffix)
	if err != nil {
		return nil, err
	}
	mentions := f.textTest()
	var before []byte
	if f.Before != "" {
		before = []byte(`"id":"` + f.Before + `"`)
	}
	entries, size := []Entry{}, 0
	for _, day := range slices.Backward(days) {
		for line, err := range linesBackward(day.path) {
			if err = errors.Join(err, ctx.Err()); err != nil {
				return nil, err
			}
			if before != nil {
				if bytes.Contains(line[:min(len(line), idWithin)], before) {
					before = nil
				}
				continue
			}
			if !mentions(line) {
				continue
			}
			var e Entry
			// A line that is torn, or of a later format, hides no others.
			if json.Unmarshal(line, &e, jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)) != nil || e.Version != formatVersion {
				continue
			}
			if e.ended().Before(f.Since) {
				return entries, nil
			}
			if !f.selects(&e) {
				continue
			}
			entries = append(entries, e)
			size += len(line)
			if len(entries) >= limit || size > maxResult {
				return entries, nil
			}
		}
	}
	return entries, nil
}

type dayPath struct {
	start time.Time
	path  string
}

// days lists the files of one kind, oldest first.
func (l *Log) days(suffix string) ([]dayPath, error) {
	files, err := os.ReadDir(l.dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	var days []dayPath
	for _, file := range files {
		date, ok := strings.CutSuffix(file.Name(), suffix)
		if start, err := time.ParseInLocation(time.DateOnly, date, time.Local); ok && err == nil && file.Type().IsRegular() {
			days = append(days, dayPath{start, filepath.Join(l.dir, file.Name())})
		}
	}
	return days, err
}

// linesBackward reads a file from its end, so that the latest lines cost the
// same in a log of any size.
func linesBackward(path string) iter.Seq2[[]byte, error] {
	const block, longestLine = 256 << 10, 4 << 20
	return func(yield func([]byte, error) bool) {
		file, err := os.Open(path)
		if errors.Is(err, fs.ErrNotExist) {
			return
		} else if err != nil {
			yield(nil, err)
			return
		}
		defer file.Close()
		info, err := file.Stat()
		if err != nil {
			yield(nil, err)
			return
		}
		var rest []byte
		for end := info.Size(); end > 0; {
			data := make([]byte, min(end, block), min(end, block)+int64(len(rest)))
			end -= int64(len(data))
			if _, err := file.ReadAt(data, end); err != nil {
				yield(nil, err)
				return
			}
			rest = append(data, rest...)
			for i := bytes.LastIndexByte(rest, '\n'); i >= 0; i = bytes.LastIndexByte(rest, '\n') {
				if !yield(rest[i+1:], nil) {
					return
				}
				rest = rest[:i]
			}
			rest = rest[:min(len(rest), longestLine)]
		}
		yield(rest, nil)
	}
}
