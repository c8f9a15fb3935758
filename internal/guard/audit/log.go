// Package audit keeps the record of what callers did and were refused, and
// each tool's statistics. It knows nothing of why a call was allowed.
//
// A call is one line in the file of its day. The line is appended before the
// call runs, with the outcome "started" and blank room after it, and the end
// is written into that room. So a crash leaves the intent on record, and
// several processes can share a file. A line that gains the paths which its call
// changed is appended anew, and the old one is blanked.
package audit

import (
	"bytes"
	"crypto/rand"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/segmentio/encoding/json"

	"github.com/deskrig/deskrig/internal/base/event"
	"github.com/deskrig/deskrig/internal/base/fault"
)

const (
	formatVersion = 1

	logSuffix = ".jsonl"

	// endRoom holds the longest End.
	endRoom = 148

	// usualLine is more than most lines take.
	usualLine = 1024
)

// Log is the audit folder. It opens nothing until it is first written.
type Log struct {
	dir     string
	changed event.Signal
	stats   tally

	// now is replaced by tests.
	now func() time.Time

	mu       sync.Mutex
	file     *dayFile
	idPrefix string
	count    uint64
	closed   bool

	pruning sync.WaitGroup
}

// dayFile has two handles, since one that appends cannot write in place.
type dayFile struct {
	path            string
	until           time.Time
	info            fs.FileInfo
	append, inPlace *os.File
}

// New returns the log in a folder.
func New(dir string) *Log {
	return &Log{dir: dir, now: time.Now, idPrefix: strings.ToLower(rand.Text()[:6]) + "-"}
}

// Changed returns a channel that is closed when a line is added or ended.
func (l *Log) Changed() <-chan struct{} { return l.changed.Changed() }

// Pending is a call's line, whose end may still change.
type Pending struct {
	log   *Log
	entry Entry
	line  place
}

// place is where a line stands, without its line end.
type place struct {
	file       *dayFile
	start, end int64
}

// Begin records an intent. If it fails, the call must not run.
func (l *Log) Begin(entry *Entry) (*Pending, error) {
	entry.End = End{Destructive: entry.Destructive, Outcome: Started}
	line, err := l.add(entry, endRoom)
	return &Pending{log: l, entry: *entry, line: line}, err
}

// Record adds a call that has ended already, such as a refusal.
func (l *Log) Record(entry *Entry) error {
	_, err := l.add(entry, 0)
	return err
}

// add gives an entry its id and time, and appends it.
func (l *Log) add(entry *Entry, room int) (place, error) {
	defer l.changed.Notify()
	l.mu.Lock()
	defer l.mu.Unlock()
	l.count++
	entry.Version = formatVersion
	entry.ID = l.idPrefix + strconv.FormatUint(l.count, 10)
	entry.Time = l.now().UTC()
	line, err := l.appendLine(entry, room)
	if err != nil {
		return line, fault.New(fault.Unavailable,
			"Nothing was done, because the audit log cannot be written (%w). Free some disk space, or repair %s.", err, l.dir)
	}
	return line, nil
}

func (l *Log) appendLine(entry *Entry, room int) (place, error) {
	line, err := json.Append(make([]byte, 0, usualLine), entry, json.TrustRawMessage) // Redact wrote the arguments
	if err != nil {
		return place{}, err
	}
	// The line ends with its End, which is padded to the size of the room.
	line = append(line, blanks(room-len(members(entry.End)))...)
	line = append(line, '\n')

	var end int64
	err = l.open(l.now())
	if err == nil {
		_, err = l.file.append.Write(line)
	}
	if err == nil {
		end, err = l.file.append.Seek(0, io.SeekCurrent)
	}
	if err != nil {
		l.closeFile()
		return place{}, err
	}
	return place{file: l.file, start: end - int64(len(line)), end: end - 1}, nil
}

// Finish records how the call ended, and the paths that it changed, unless those
// are nil. It may be called again, for work that outlasts its call.
func (p *Pending) Finish(end End, paths []string) error {
	l := p.log
	defer l.changed.Notify()
	l.mu.Lock()
	defer l.mu.Unlock()
	text := members(end)
	if len(text) > endRoom {
		return errors.New("the end of an audit line does not fit its room")
	}
	// This needs no more space, so it holds on a full disk.
	if err := l.overwrite(p.line.file, append(text, blanks(endRoom-len(text))...), p.line.end-endRoom); err != nil {
		return err
	}
	p.entry.End = end
	if paths == nil {
		return nil
	}
	known := p.entry.Paths
	p.entry.SetPaths(paths)
	if slices.Equal(known, p.entry.Paths) {
		return nil
	}
	return p.rewrite()
}

// SetArguments replaces the recorded arguments.
func (p *Pending) SetArguments(arguments []byte) error {
	defer p.log.changed.Notify()
	p.log.mu.Lock()
	defer p.log.mu.Unlock()
	if bytes.Equal(p.entry.Arguments, arguments) {
		return nil
	}
	p.entry.Arguments = arguments
	return p.rewrite()
}

// SetConsent records an answer that was given after the call began.
func (p *Pending) SetConsent(choice string) error {
	defer p.log.changed.Notify()
	p.log.mu.Lock()
	defer p.log.mu.Unlock()
	if p.entry.Consent == choice {
		return nil
	}
	p.entry.Consent = choice
	return p.rewrite()
}

// rewrite appends the line anew, and blanks the old one. The caller holds the log's lock.
func (p *Pending) rewrite() error {
	l := p.log
	moved, err := l.appendLine(&p.entry, endRoom)
	if err != nil {
		return err
	}
	old := p.line
	p.line = moved
	return l.overwrite(old.file, blanks(int(old.end-old.start)), old.start)
}

func (l *Log) overwrite(day *dayFile, text []byte, offset int64) error {
	file := day.inPlace
	if day != l.file {
		// The day has changed during the call.
		var err error
		file, err = os.OpenFile(day.path, os.O_WRONLY, 0)
		if err != nil {
			return err
		}
		defer file.Close()
		if info, err := file.Stat(); err != nil || !os.SameFile(info, day.info) {
			return err
		}
	}
	_, err := file.WriteAt(text, offset)
	return err
}

// members returns an end as the last members of its line, with the closing brace.
func members(end End) []byte {
	text, _ := json.Append(make([]byte, 0, endRoom+1), &end, 0) // it holds nothing that can fail
	return text[1:]
}

func blanks(count int) []byte { return bytes.Repeat([]byte{' '}, max(0, count)) }

// open makes l.file the file of the day. It looks at the folder each time,
// since writing to a file that has been removed would succeed.
func (l *Log) open(now time.Time) error {
	if l.closed {
		return fs.ErrClosed
	}
	if f := l.file; f != nil && now.Before(f.until) && now.After(f.until.Add(-25*time.Hour)) {
		if info, err := os.Stat(f.path); err == nil && os.SameFile(info, f.info) {
			return nil
		}
	}
	l.closeFile()
	year, month, day := now.Date()
	f := &dayFile{path: l.path(now, logSuffix), until: time.Date(year, month, day+1, 0, 0, 0, 0, now.Location())}
	var err error
	if f.append, err = openToAppend(f.path); err != nil {
		return err
	}
	l.file = f
	if f.inPlace, err = os.OpenFile(f.path, os.O_RDWR, 0); err != nil {
		return err
	}
	if f.info, err = f.append.Stat(); err != nil {
		return err
	}
	if !f.info.Mode().IsRegular() {
		return errors.New(f.path + " is not a regular file")
	}
	// A full disk or a power cut may have left half a line.
	last := []byte{'\n'}
	if _, _ = f.inPlace.ReadAt(last, f.info.Size()-1); last[0] != '\n' {
		_, err = f.append.WriteString("\n")
	}
	l.pruning.Go(func() { l.prune(now) })
	return err
}

func (l *Log) path(day time.Time, suffix string) string {
	return filepath.Join(l.dir, day.Format(time.DateOnly)+suffix)
}

func openToAppend(path string) (*os.File, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	return os.OpenFile(path, os.O_RDWR|os.O_APPEND|os.O_CREATE, 0o600)
}

func (l *Log) closeFile() {
	if l.file != nil {
		l.file.append.Close()
		l.file.inPlace.Close()
		l.file = nil
	}
}

// Close saves the statistics. No intent can be recorded afterwards.
func (l *Log) Close() {
	l.mu.Lock()
	l.closed = true
	l.closeFile()
	l.mu.Unlock()
	l.saveStats()
	l.pruning.Wait()
}
