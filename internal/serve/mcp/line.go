package mcp

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
)

// kept is how much of each end of an oversize line is searched for its id.
const kept = 256

// oversizeLine is a line that was skipped for its length.
type oversizeLine struct {
	limit      int
	head, tail []byte
}

func (o *oversizeLine) Error() string {
	return fmt.Sprintf("TOO_LARGE: the request is over %d MiB, and was skipped. Send less at once: a file can be written in parts.", o.limit>>20)
}

// id finds the request's id, so that the client need not wait for its own
// timeout. Some clients write it before the parameters, and some after.
func (o *oversizeLine) id() []byte {
	if id := leadingID(o.head); id != nil {
		return id
	}
	last := regexp.MustCompile(`"id"\s*:\s*(-?\d+|"[^"\\]*")\s*(,\s*"\w+"\s*:\s*"[^"\\]*"\s*)*}\s*$`)
	if match := last.FindSubmatch(o.tail); match != nil && json.Valid(match[1]) {
		return match[1]
	}
	return nil
}

// readLine returns the next line, in memory of its own.
func readLine(in *bufio.Reader, limit int) ([]byte, error) {
	chunk, err := in.ReadSlice('\n')
	chunks, size := [][]byte{}, len(chunk)
	for ; errors.Is(err, bufio.ErrBufferFull) && size <= limit; size += len(chunk) {
		chunks = append(chunks, bytes.Clone(chunk))
		chunk, err = in.ReadSlice('\n')
	}
	if size <= limit {
		return bytes.Join(append(chunks, chunk), nil), err
	}
	skipped := &oversizeLine{limit: limit, head: chunks[0][:kept], tail: append(chunks[len(chunks)-1], chunk...)}
	for errors.Is(err, bufio.ErrBufferFull) {
		chunk, err = in.ReadSlice('\n')
		skipped.tail = append(skipped.tail[len(skipped.tail)-kept:], chunk[max(0, len(chunk)-kept):]...)
	}
	skipped.tail = skipped.tail[len(skipped.tail)-kept:]
	return nil, skipped
}

// leadingID returns the id of an object that may be broken after it, or nil.
func leadingID(text []byte) []byte {
	decoder := json.NewDecoder(bytes.NewReader(text))
	if open, _ := decoder.Token(); open != json.Delim('{') {
		return nil
	}
	for {
		var value json.RawMessage
		key, err := decoder.Token()
		if err != nil || decoder.Decode(&value) != nil {
			return nil
		}
		if key == "id" && bytes.ContainsAny(value[:1], `"-0123456789`) {
			return value
		}
	}
}
