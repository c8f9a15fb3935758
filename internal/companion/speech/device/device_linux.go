package device

import (
	"cmp"
	"errors"
	"net"
	"os"
	"slices"
	"sync/atomic"

	"github.com/jfreymuth/pulse/proto"

	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/companion/voice/pcm"
	"github.com/deskrig/deskrig/internal/companion/voice/wire"
)

// connect uses the library's protocol layer, because its streams do not tell
// when their device is removed. Each stream has a connection of its own.
func connect(onEvent func(any)) (*proto.Client, net.Conn, error) {
	// The library would look for the socket in the working folder.
	if os.Getenv("PULSE_SERVER") == "" && os.Getenv("XDG_RUNTIME_DIR") == "" {
		return nil, nil, errors.New("neither XDG_RUNTIME_DIR nor PULSE_SERVER is set")
	}
	client, conn, err := proto.Connect("")
	if err != nil {
		return nil, nil, err
	}
	client.SetTimeout(stall)
	client.Callback = onEvent
	name := proto.PropList{"application.name": proto.PropListString("Deskrig")}
	if err := client.Request(&proto.SetClientName{Props: name}, &proto.SetClientNameReply{}); err != nil {
		conn.Close()
		return nil, nil, err
	}
	return client, conn, nil
}

// List returns the microphones and speakers.
func List() (wire.Devices, error) {
	devices, err := list()
	if err != nil {
		return nil, fault.New(fault.Unavailable, "No sound server answers (%w). Start PipeWire with pipewire-pulse, or PulseAudio.", err)
	}
	return devices, nil
}

func list() ([]wire.Device, error) {
	client, conn, err := connect(nil)
	if err != nil {
		return nil, err
	}
	defer conn.Close()
	var (
		server  proto.GetServerInfoReply
		sources proto.GetSourceInfoListReply
		sinks   proto.GetSinkInfoListReply
		devices []wire.Device
	)
	if err := client.Request(&proto.GetServerInfo{}, &server); err != nil {
		return nil, err
	}
	if err := client.Request(&proto.GetSourceInfoList{}, &sources); err != nil {
		return nil, err
	}
	if err := client.Request(&proto.GetSinkInfoList{}, &sinks); err != nil {
		return nil, err
	}
	// A headset's name is also in that of its speaker's monitor, which must not
	// be taken for its microphone. An index is Undefined, the highest, unless
	// the source is a monitor.
	slices.SortStableFunc(sources, func(a, b *proto.GetSourceInfoReply) int {
		return cmp.Compare(b.MonitorSourceIndex, a.MonitorSourceIndex)
	})
	for _, source := range sources {
		devices = append(devices, wire.Device{ID: source.SourceName, Name: source.Device, Input: true,
			Default: source.SourceName == server.DefaultSourceName})
	}
	for _, sink := range sinks {
		devices = append(devices, wire.Device{ID: sink.SinkName, Name: sink.Device, Default: sink.SinkName == server.DefaultSinkName})
	}
	return devices, nil
}

// open creates the stream that request describes.
func (s *stream) open(request proto.RequestArgs, reply proto.Reply, onEvent func(any)) (*proto.Client, error) {
	client, conn, err := connect(func(event any) {
		switch event.(type) {
		case *proto.RecordStreamKilled, *proto.PlaybackStreamKilled, *proto.ConnectionClosed:
			s.lose()
		default:
			onEvent(event)
		}
	})
	if err != nil {
		return nil, err
	}
	if err := client.Request(request, reply); err != nil {
		conn.Close()
		return nil, err
	}
	s.Close = func() { conn.Close() }
	return client, nil
}

// target is empty for the default device, so that the stream follows it.
func (s *stream) target() string {
	if s.chosen {
		return s.ID
	}
	return ""
}

func (m *Microphone) start() error {
	_, err := m.open(&proto.CreateRecordStream{
		SampleSpec:         proto.SampleSpec{Format: proto.FormatInt16LE, Channels: 1, Rate: pcm.MicrophoneRate},
		ChannelMap:         proto.ChannelMap{proto.ChannelMono},
		ChannelVolumes:     proto.ChannelVolumes{proto.VolumeNorm},
		SourceIndex:        proto.Undefined,
		SourceName:         m.target(),
		NoMove:             m.chosen,
		BufferMaxLength:    proto.Undefined,
		BufferFragSize:     chunkBytes(pcm.MicrophoneRate),
		AdjustLatency:      true,
		DirectOnInputIndex: proto.Undefined,
		Properties:         proto.PropList{"media.name": proto.PropListString("Listening")},
	}, &proto.CreateRecordStreamReply{}, func(event any) {
		if packet, ok := event.(*proto.DataPacket); ok {
			m.deliver(packet.Data)
		}
	})
	return err
}

func (s *Speaker) start() error {
	var (
		created proto.CreatePlaybackStreamReply
		room    atomic.Int64
	)
	client, err := s.open(&proto.CreatePlaybackStream{
		SampleSpec:            proto.SampleSpec{Format: proto.FormatInt16LE, Channels: 1, Rate: uint32(s.rate)},
		ChannelMap:            proto.ChannelMap{proto.ChannelMono},
		ChannelVolumes:        proto.ChannelVolumes{proto.VolumeNorm},
		SinkIndex:             proto.Undefined,
		SinkName:              s.target(),
		NoMove:                s.chosen,
		BufferMaxLength:       proto.Undefined,
		BufferTargetLength:    queuedChunks * chunkBytes(s.rate),
		BufferPrebufferLength: chunkBytes(s.rate),
		BufferMinimumRequest:  chunkBytes(s.rate),
		EarlyRequests:         true, // the device's own latency is then one chunk
		Properties:            proto.PropList{"media.name": proto.PropListString("Speech")},
	}, &created, func(event any) {
		if request, ok := event.(*proto.Request); ok {
			room.Add(int64(request.Length))
			s.wake()
		}
	})
	room.Add(int64(created.Missing))
	s.offer = func(data []byte) (bool, error) {
		if room.Load() <= 0 {
			return false, nil
		}
		room.Add(-int64(len(data)))
		return true, client.Send(created.StreamIndex, data)
	}
	return err
}
