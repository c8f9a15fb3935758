package pcm

import (
	"encoding/binary"
	"errors"
	"fmt"
)

const (
	wavInteger    = 1
	wavExtensible = 0xFFFE
)

// wavFormat is the start of a "fmt " chunk.
type wavFormat struct {
	Tag, Channels    uint16
	Rate, ByteRate   uint32
	BlockAlign, Bits uint16
}

// WAV encodes the clip as a file.
func (c Clip) WAV() []byte {
	size, order := uint32(2*len(c.Samples)), binary.LittleEndian
	file := order.AppendUint32([]byte("RIFF"), 36+size)
	file = order.AppendUint32(append(file, "WAVEfmt "...), 16)
	file, _ = binary.Append(file, order, wavFormat{wavInteger, 1, uint32(c.Rate), uint32(2 * c.Rate), 2, 16})
	file = order.AppendUint32(append(file, "data"...), size)
	return append(file, Bytes(c.Samples)...)
}

// FromWAV decodes a 16-bit file, mixing its channels down to one.
func FromWAV(file []byte) (Clip, error) {
	if len(file) < 12 || string(file[:4]) != "RIFF" || string(file[8:12]) != "WAVE" {
		return Clip{}, errors.New("it is not a WAV file")
	}
	var format wavFormat
	for rest := file[12:]; len(rest) >= 8; {
		name, size, body := string(rest[:4]), int64(binary.LittleEndian.Uint32(rest[4:])), rest[8:]
		// A program that writes to a pipe cannot go back to fill in the size.
		if size > int64(len(body)) || (name == "data" && size == 0) {
			size = int64(len(body))
		}
		switch name {
		case "fmt ":
			_, _ = binary.Decode(body[:size], binary.LittleEndian, &format)
		case "data":
			return format.decode(body[:size])
		}
		rest = body[min(size+size%2, int64(len(body))):]
	}
	return Clip{}, errors.New("the WAV file holds no sound")
}

func (f wavFormat) decode(data []byte) (Clip, error) {
	if (f.Tag != wavInteger && f.Tag != wavExtensible) || f.Bits != 16 || f.Channels == 0 || f.Rate < 4000 || f.Rate > 192000 {
		return Clip{}, fmt.Errorf("the WAV file is not 16-bit PCM (format %d, %d bits, %d Hz)", f.Tag, f.Bits, f.Rate)
	}
	samples, channels := Samples(data), int(f.Channels)
	frames := len(samples) / channels
	for i := range frames {
		sum := 0
		for _, sample := range samples[i*channels:][:channels] {
			sum += int(sample)
		}
		samples[i] = int16(sum / channels)
	}
	return Clip{Rate: int(f.Rate), Samples: samples[:frames]}, nil
}
