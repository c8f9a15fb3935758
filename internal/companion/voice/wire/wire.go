// Package wire is the protocol between the daemon and deskrig-speech, on that
// program's standard input and output. A message is a line of JSON followed by
// its samples. It knows nothing of what either side does with them.
package wire

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"sync"

	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/companion/voice/pcm"
)

// Version is deskrig-speech's only argument. It changes with the messages.
const Version = "protocol-1"

// FrameSize is the number of samples in each event of Capture: 32 ms.
const FrameSize = 512

const (
	maxLine    = 1 << 18
	maxSamples = 1 << 25
)

// Op is what a request asks for.
type Op string

// Each request but Cancel gets any number of events and then one message with
// Done, all with its ID.
const (
	// Transcribe turns Sound into Text. Without sound it only loads the model.
	Transcribe Op = "transcribe"
	// Synthesize turns Text into Sound. Without text it only loads the model.
	Synthesize Op = "synthesize"
	// Play ends when the device has taken all of Sound or, with Drain, has
	// played it. Its events carry Level.
	Play Op = "play"
	// Capture goes on until it is cancelled. Its first event names the Device,
	// and each later one is a frame of Sound.
	Capture Op = "capture"
	// ListDevices answers with Devices.
	ListDevices Op = "devices"
	// Cancel ends the request with the same ID.
	Cancel Op = "cancel"
)

// Message is a request, an event or a result.
type Message struct {
	ID    uint64       `json:"id"`
	Op    Op           `json:"op,omitempty"`
	Done  bool         `json:"done,omitempty"`
	Error *fault.Error `json:"error,omitempty"`

	// Runtime is the folder of the sherpa-onnx libraries.
	Runtime string `json:"runtime,omitempty"`
	Model   Model  `json:"model,omitzero"`
	Threads int    `json:"threads,omitempty"`

	Text     string  `json:"text,omitempty"`
	Language string  `json:"language,omitempty"`
	Speaker  int     `json:"speaker,omitempty"`
	Speed    float64 `json:"speed,omitempty"`

	Device  string  `json:"device,omitempty"`
	Devices Devices `json:"devices,omitempty"`
	Drain   bool    `json:"drain,omitempty"`
	Level   float64 `json:"level,omitempty"`

	// Voiced marks a frame with speech that is not our own, and Overlap one
	// that was heard while our own may have been in the air.
	Voiced  bool `json:"voiced,omitempty"`
	Overlap bool `json:"overlap,omitempty"`

	Sound pcm.Clip `json:"-"`
}

// Kind is a model's architecture.
type Kind string

// The kinds of model.
const (
	SenseVoice Kind = "sense-voice"
	Whisper    Kind = "whisper"
	Piper      Kind = "piper"
	Kokoro     Kind = "kokoro"
	Silero     Kind = "silero"
)

// Model names a model's files. Rules are joined by commas.
type Model struct {
	Kind     Kind   `json:"kind"`
	Weights  string `json:"weights"`
	Decoder  string `json:"decoder,omitempty"`
	Tokens   string `json:"tokens,omitempty"`
	Voices   string `json:"voices,omitempty"`
	Lexicon  string `json:"lexicons,omitempty"`
	Rules    string `json:"rules,omitempty"`
	Phonemes string `json:"phonemes,omitempty"`
}

type header struct {
	*Message
	Rate    int `json:"rate,omitempty"`
	Samples int `json:"samples,omitempty"`
}

// Conn is one end of the protocol. Send may be called concurrently.
type Conn struct {
	in  *bufio.Reader
	mu  sync.Mutex
	out io.Writer
}

// NewConn speaks the protocol on a pair of pipes.
func NewConn(in io.Reader, out io.Writer) *Conn {
	return &Conn{in: bufio.NewReaderSize(in, maxLine), out: out}
}

// Send writes one message.
func (c *Conn) Send(m Message) error {
	line, err := json.Marshal(header{&m, m.Sound.Rate, len(m.Sound.Samples)})
	if err != nil {
		return err
	}
	frame := append(append(line, '\n'), pcm.Bytes(m.Sound.Samples)...)
	c.mu.Lock()
	defer c.mu.Unlock()
	_, err = c.out.Write(frame)
	return err
}

// Receive reads the next message.
func (c *Conn) Receive() (Message, error) {
	line, err := c.in.ReadSlice('\n')
	if err != nil {
		return Message{}, err
	}
	head := header{Message: &Message{}}
	if err := json.Unmarshal(line, &head); err != nil {
		return Message{}, err
	}
	if head.Samples < 0 || head.Samples > maxSamples {
		return Message{}, fmt.Errorf("a message cannot hold %d samples", head.Samples)
	}
	data := make([]byte, 2*head.Samples)
	_, err = io.ReadFull(c.in, data)
	head.Sound = pcm.Clip{Rate: head.Rate, Samples: pcm.Samples(data)}
	return *head.Message, err
}
