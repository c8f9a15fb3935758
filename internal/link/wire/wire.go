// Package wire is the daemon's own protocol, spoken over its socket and over
// the link to another host. It knows neither end.
//
// The daemon writes Marker and a greeting; after that, frames flow both ways
// and calls overlap. A frame is a 32-bit length and then parts, each with its
// own length. The first part is a JSON header, which may only gain members,
// so that any two releases understand each other. Arguments, bodies and
// images travel as further parts, never escaped.
package wire

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"sync"
	"time"
	"unsafe"

	"github.com/segmentio/encoding/json"

	"github.com/deskrig/deskrig/internal/tool"
)

// Marker ends whatever a login printed before the daemon's first frame.
const Marker = "\x00deskrig-wire-1\n"

// MaxFrame leaves room for the largest request that any interface accepts.
const MaxFrame = tool.MaxRequest + 8<<20

const (
	// lengthSize is the bytes of the length before a frame and before each part.
	lengthSize = 4

	bufferSize = 16 << 10
	maxParts   = 1024

	// maxBrackets bounds how deep a header nests, which the JSON library does not.
	maxBrackets = 50_000
)

// Slots is how many claims one connection holds at a time.
const Slots = 256

// Op says what a frame is.
type Op string

// A client sends the first six; the daemon sends the rest.
const (
	OpList    Op = "list"
	OpCall    Op = "call"
	OpCancel  Op = "cancel"
	OpPing    Op = "ping"
	OpRetire  Op = "retire"  // exit, if nothing would be lost
	OpPackets Op = "packets" // see AskForPackets

	OpGreeting Op = "greeting"
	OpProgress Op = "progress"
	OpReply    Op = "reply"
	OpFarewell Op = "farewell" // the daemon is going, and runs no call that it has not answered
)

// Greeting introduces the daemon.
type Greeting struct {
	Version   string    `json:"version"`
	Installed time.Time `json:"installed"`
	PID       int       `json:"pid"`

	// ClientRules says that it obeys those of a forwarded call.
	ClientRules bool `json:"client_rules,omitempty"`

	// Packets offers them, on a link that other programs may write to.
	Packets bool `json:"packets,omitempty"`

	// Nice is the least nice value that it can give a command, unless it is root.
	Nice int `json:"nice,omitempty"`

	// HandsOver says that it can be restarted. Returns says that it then comes back by itself.
	HandsOver bool `json:"hands_over,omitempty"`
	Returns   bool `json:"returns,omitempty"`
}

// Header describes a frame.
type Header struct {
	Op Op     `json:"op"`
	ID uint64 `json:"id,omitempty"`

	// Claim is sent once, and is then known by its Slot.
	Slot    int           `json:"slot,omitempty"`
	Claim   *tool.Claim   `json:"claim,omitempty"`
	Request *tool.Request `json:"request,omitempty"`

	Greeting *Greeting      `json:"greeting,omitempty"`
	Progress string         `json:"progress,omitempty"`
	Failed   bool           `json:"failed,omitempty"`
	Question *tool.Question `json:"question,omitempty"`
	Images   []string       `json:"images,omitempty"`

	// Adopts comes with OpRetire, from a program that takes over what the keeper holds.
	Adopts bool `json:"adopts,omitempty"`

	// NotRun comes with the refusal of a daemon that is going. The next one may have the call.
	NotRun bool `json:"not_run,omitempty"`

	// Stream says that raw bytes follow this reply, both ways.
	Stream bool `json:"stream,omitempty"`
}

// Frame is a header and the parts after it. A part is never modified, so a
// reply's body shares its memory.
type Frame struct {
	Header
	Parts [][]byte
}

// Part returns a part, or nil if the frame has none at that place.
func (f *Frame) Part(i int) []byte {
	if i >= len(f.Parts) {
		return nil
	}
	return f.Parts[i]
}

// ReplyFrame carries a reply to the request with this id.
func ReplyFrame(id uint64, reply tool.Reply) Frame {
	frame := Frame{
		Header: Header{Op: OpReply, ID: id, Failed: reply.Error != nil, Question: reply.Question, Stream: reply.Stream != nil},
		Parts:  [][]byte{reply.Head(), unsafe.Slice(unsafe.StringData(reply.Body), len(reply.Body))},
	}
	for _, image := range reply.Images {
		frame.Images = append(frame.Images, image.MIME)
		frame.Parts = append(frame.Parts, image.Data)
	}
	return frame
}

// Reply is the inverse of ReplyFrame, but for the stream.
func (f *Frame) Reply() tool.Reply {
	body := f.Part(1)
	reply := tool.Received(f.Part(0), f.Failed)
	reply.Body = unsafe.String(unsafe.SliceData(body), len(body))
	reply.Question = f.Question
	for i, mime := range f.Images {
		reply.Images = append(reply.Images, tool.Image{MIME: mime, Data: f.Part(2 + i)})
	}
	return reply
}

// Conn sends and receives frames. One goroutine receives; any may send. As an
// io.ReadWriteCloser it is the raw stream after a reply that announced one.
type Conn struct {
	*bufio.Reader
	io.WriteCloser

	sending sync.Mutex
	out     *bufio.Writer
}

// NewConn frames a byte stream.
func NewConn(stream io.ReadWriteCloser) *Conn {
	return &Conn{Reader: bufio.NewReaderSize(stream, bufferSize), WriteCloser: stream, out: bufio.NewWriterSize(stream, bufferSize)}
}

// Send writes one frame, whole.
func (c *Conn) Send(frame Frame) error {
	header, err := json.Marshal(&frame.Header)
	if err != nil {
		return err
	}
	parts := append([][]byte{header}, frame.Parts...)
	size := 0
	for _, part := range parts {
		size += lengthSize + len(part)
	}
	c.sending.Lock()
	defer c.sending.Unlock()
	// The writer gathers small parts into one write, and passes large ones on as
	// they are. Its first error stays, for Flush to return.
	c.writeLength(size)
	for _, part := range parts {
		c.writeLength(len(part))
		_, _ = c.out.Write(part)
	}
	return c.out.Flush()
}

func (c *Conn) writeLength(length int) {
	_, _ = c.out.Write(binary.BigEndian.AppendUint32(c.out.AvailableBuffer(), uint32(length)))
}

var (
	errMalformed  = errors.New("malformed frame")
	errNotDeskrig = errors.New("the other end is not Deskrig")
)

// NextSize waits for the next frame, and returns its size without reading it. After
// a failure that is 0, and Receive has the error.
func (c *Conn) NextSize() int {
	length, err := c.Peek(lengthSize)
	if err != nil {
		return 0
	}
	return int(min(binary.BigEndian.Uint32(length), MaxFrame))
}

// Receive reads one frame.
func (c *Conn) Receive() (Frame, error) {
	var length [lengthSize]byte
	if _, err := io.ReadFull(c.Reader, length[:]); err != nil {
		return Frame{}, err
	}
	size := binary.BigEndian.Uint32(length[:])
	if size > MaxFrame {
		return Frame{}, fmt.Errorf("%w: %d bytes", errMalformed, size)
	}
	data := make([]byte, size)
	if _, err := io.ReadFull(c.Reader, data); err != nil {
		return Frame{}, err
	}
	parts := make([][]byte, 0, 3)
	for len(data) > 0 {
		if len(data) < lengthSize || len(parts) > maxParts {
			return Frame{}, errMalformed
		}
		length := int(binary.BigEndian.Uint32(data))
		data = data[lengthSize:]
		if length < 0 || length > len(data) {
			return Frame{}, errMalformed
		}
		parts = append(parts, data[:length:length])
		data = data[length:]
	}
	if len(parts) == 0 || bytes.Count(parts[0], []byte("["))+bytes.Count(parts[0], []byte("{")) > maxBrackets {
		return Frame{}, errMalformed
	}
	frame := Frame{Parts: parts[1:]}
	return frame, json.Unmarshal(parts[0], &frame.Header)
}

// Greet opens the conversation, on the daemon's side.
func (c *Conn) Greet(greeting Greeting) error {
	_, _ = c.out.WriteString(Marker) // it goes in one write with the frame, so nothing comes between
	return c.Send(Frame{Header: Header{Op: OpGreeting, Greeting: &greeting}})
}

// AwaitGreeting skips up to a mebibyte of other output and reads the greeting.
func (c *Conn) AwaitGreeting() (Greeting, error) {
	if err := skipPast(&limitedBytes{from: c.Reader, left: 1 << 20}, Marker); err != nil {
		return Greeting{}, err
	}
	frame, err := c.Receive()
	if err != nil {
		return Greeting{}, err
	}
	if frame.Greeting == nil {
		return Greeting{}, errMalformed
	}
	return *frame.Greeting, nil
}
