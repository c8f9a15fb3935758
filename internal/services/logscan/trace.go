package logscan

import (
	"bytes"
	"regexp"
	"slices"
	"sync"
)

const (
	// maxTrace is the most lines that count as one stack trace.
	maxTrace = 500

	// maxHead is how far above its first frame a trace's message is looked for.
	maxHead = 12
)

var tracePatterns = sync.OnceValue(func() (p struct{ frame, goFrame, message, cause, chained *regexp.Regexp }) {
	// JavaScript, Java and .NET; Python; Ruby; Rust.
	p.frame = regexp.MustCompile(`^\s+(at \S|File "|from \S+:\d+:in |\d+: \S+::)`)
	p.goFrame = regexp.MustCompile(`^\t\S+\.(go|s):\d+`)
	p.message = regexp.MustCompile(`(?i)error|exception|panic|fatal|fail`)
	p.cause = regexp.MustCompile(`^(Caused by|\}\s*$|\]\s*$)`)
	p.chained = regexp.MustCompile(`^(During handling of the above|The above exception was|goroutine \d+ )`)
	return p
})

// span is some whole lines, as offsets.
type span struct{ start, end int }

// lines is text cut up. Asking for one beyond either end gives a blank.
type lines [][]byte

func (l lines) at(i int) []byte {
	if i < 0 || i >= len(l) {
		return nil
	}
	if line := l[i]; bytes.IndexByte(line, 0x1b) >= 0 {
		return colours().ReplaceAll(line, nil)
	}
	return l[i]
}

func (l lines) isBlank(i int) bool { return isBlank(l.at(i)) }

func (l lines) isIndented(i int) bool {
	line := l.at(i)
	return !isBlank(line) && (line[0] == ' ' || line[0] == '\t')
}

func (l lines) starts(i int, prefix string) bool { return bytes.HasPrefix(l.at(i), []byte(prefix)) }

func isBlank(line []byte) bool { return len(bytes.TrimSpace(line)) == 0 }

func hasIndentation(text []byte) bool {
	return bytes.Contains(text, []byte("\n ")) || bytes.Contains(text, []byte("\n\t")) || bytes.Contains(text, []byte("\n\x1b"))
}

// tracesIn finds the stack traces, each with its message.
func tracesIn(text []byte) (traces []span) {
	if !hasIndentation(text) {
		return nil
	}
	all := lines(slices.Collect(bytes.Lines(text)))
	offsets := make([]int, len(all)+1)
	for i, line := range all {
		offsets[i+1] = offsets[i] + len(line)
	}
	p := tracePatterns()
	for i, free := 0, 0; i < len(all); i++ {
		if all.isIndented(i) && (p.frame.Match(all.at(i)) || p.goFrame.Match(all.at(i))) {
			first := max(all.headOf(i), free)
			free = all.endOf(i)
			traces = append(traces, span{offsets[first], offsets[free]})
			i = free - 1
		}
	}
	return traces
}

// headOf returns the first line of the trace that has this first frame.
func (l lines) headOf(frame int) int {
	p, top := tracePatterns(), max(frame-maxHead, 0)
	head := max(frame-1, 0)
	for head > top && (l.isIndented(head) || l.isBlank(head)) {
		head--
	}
	// The message may be further up: before "Traceback", or Go's "goroutine", or as the
	// first of several lines.
	reach := head - 4
	if l.starts(head, "Traceback ") {
		reach = head - 1
	}
	for i := head; i >= max(reach, 0); i-- {
		if p.message.Match(l.at(i)) && (i == frame-1 || !p.goFrame.Match(l.at(i+1))) {
			head = i
			break
		}
	}
	// Node shows where an uncaught error was thrown: the file, its line, and carets.
	if l.isBlank(head-1) && bytes.HasSuffix(bytes.TrimSpace(l.at(head-2)), []byte("^")) {
		return max(head-4, 0)
	}
	return head
}

// endOf returns the line after the trace that has this first frame.
func (l lines) endOf(frame int) int {
	p := tracePatterns()
	// Python names the exception last, on a line that is not indented.
	owesException := bytes.Contains(l.at(frame), []byte(`File "`))
	i := frame + 1
	for ; i < min(len(l), frame+maxTrace); i++ {
		switch {
		case l.isIndented(i), p.cause.Match(l.at(i)), p.goFrame.Match(l.at(i + 1)):
		case l.isBlank(i) && p.chained.Match(l.at(i+1)):
			i++
			if l.starts(i+2, "Traceback ") {
				i += 2
				owesException = true
			}
		case owesException && !l.isBlank(i):
			owesException = false
		default:
			return i
		}
	}
	return min(i, len(l))
}

// firstBreak returns where a chunk that may begin inside a trace is sure to be outside
// any, or 0 if it is all one.
func firstBreak(raw []byte) int {
	cut, near := 0, 0
	for i := 0; i < 3*maxHead && near < len(raw); i++ {
		length := bytes.IndexByte(raw[near:], '\n') + 1
		if length == 0 {
			break
		}
		near += length
		if i == maxHead {
			cut = near
		}
	}
	if hasIndentation(raw[:near]) {
		for _, trace := range tracesIn(raw) {
			if trace.start < cut {
				cut = max(cut, trace.end)
			}
		}
	}
	if cut == len(raw) {
		return 0
	}
	return cut
}
