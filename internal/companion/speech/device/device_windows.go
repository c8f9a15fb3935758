package device

import (
	"fmt"
	"runtime"
	"strconv"
	"unsafe"

	"golang.org/x/sys/windows"

	"github.com/deskrig/deskrig/internal/companion/voice/pcm"
	"github.com/deskrig/deskrig/internal/companion/voice/wire"
)

// From mmeapi.h.
const (
	waveMapper    = 0xFFFFFFFF
	callbackEvent = 0x00050000
	headerDone    = 0x01
	headerInQueue = 0x10
)

// waveFormat is WAVEFORMATEX.
type waveFormat struct {
	tag, channels           uint16
	rate, byteRate          uint32
	blockAlign, bits, extra uint16
}

// waveHeader is WAVEHDR.
type waveHeader struct {
	data             *byte
	length, recorded uint32
	_                uintptr
	flags, _         uint32
	_, _             uintptr
}

// waveCaps is WAVEOUTCAPSW, which begins with all of WAVEINCAPSW.
type waveCaps struct {
	_    [2]uint32
	name [32]uint16
	_    [3]uint32
}

// wave is one direction of winmm.dll, whose waveIn and waveOut functions
// mirror each other.
type wave struct {
	library *windows.LazyDLL
	prefix  string

	handle  uintptr
	event   windows.Handle
	headers []waveHeader
	pins    runtime.Pinner
}

func newWave(input bool) *wave {
	w := &wave{library: windows.NewLazySystemDLL("winmm.dll"), prefix: "waveOut"}
	if input {
		w.prefix = "waveIn"
	}
	return w
}

//go:uintptrescapes
func (w *wave) call(name string, args ...uintptr) error {
	if result, _, _ := w.library.NewProc(w.prefix + name).Call(args...); uint32(result) != 0 {
		return fmt.Errorf("%s%s gave error %d", w.prefix, name, uint32(result))
	}
	return nil
}

func (w *wave) callWith(name string, header *waveHeader) error {
	return w.call(name, w.handle, uintptr(unsafe.Pointer(header)), unsafe.Sizeof(*header))
}

// List returns the microphones and speakers. Windows cuts their names at 31
// characters, and lists the default first.
func List() (wire.Devices, error) {
	var devices []wire.Device
	for _, input := range []bool{true, false} {
		w := newWave(input)
		count, _, _ := w.library.NewProc(w.prefix + "GetNumDevs").Call()
		for i := range uintptr(uint32(count)) {
			var caps waveCaps
			if w.call("GetDevCapsW", i, uintptr(unsafe.Pointer(&caps)), unsafe.Sizeof(caps)) == nil {
				devices = append(devices,
					wire.Device{ID: strconv.Itoa(int(i)), Name: windows.UTF16ToString(caps.name[:]), Input: input, Default: i == 0})
			}
		}
	}
	return devices, nil
}

// open prepares buffers of one Chunk each. The system signals w.event when it
// has finished with one; onEvent then runs, until the stream is closed.
func (s *stream) open(rate, buffers int, onEvent func(*wave)) (w *wave, err error) {
	w = newWave(s.Input)
	id := uint64(waveMapper)
	if s.chosen {
		id, _ = strconv.ParseUint(s.ID, 10, 32)
	}
	if w.event, err = windows.CreateEvent(nil, 0, 0, nil); err != nil {
		return nil, err
	}
	format := waveFormat{tag: 1, channels: 1, rate: uint32(rate), byteRate: uint32(2 * rate), blockAlign: 2, bits: 16}
	err = w.call("Open", uintptr(unsafe.Pointer(&w.handle)), uintptr(id), uintptr(unsafe.Pointer(&format)), uintptr(w.event), 0,
		callbackEvent)
	if err != nil {
		_ = windows.CloseHandle(w.event)
		return nil, err
	}
	w.headers = make([]waveHeader, buffers)
	w.pins.Pin(&w.headers[0])
	for i := range w.headers {
		data := make([]byte, chunkBytes(rate))
		w.pins.Pin(&data[0])
		w.headers[i] = waveHeader{data: &data[0], length: uint32(len(data))}
		if err := w.callWith("PrepareHeader", &w.headers[i]); err != nil {
			w.close()
			return nil, err
		}
	}
	watched := make(chan struct{})
	go func() {
		defer close(watched)
		for !s.Lost() {
			_, _ = windows.WaitForSingleObject(w.event, windows.INFINITE)
			onEvent(w)
		}
	}()
	s.Close = func() {
		s.lose()
		_ = windows.SetEvent(w.event)
		<-watched
		w.close()
	}
	return w, nil
}

// close ignores errors, which are those of a device that is already gone.
func (w *wave) close() {
	_ = w.call("Reset", w.handle)
	for i := range w.headers {
		_ = w.callWith("UnprepareHeader", &w.headers[i])
	}
	_ = w.call("Close", w.handle)
	_ = windows.CloseHandle(w.event)
	w.pins.Unpin()
}

func (m *Microphone) start() error {
	const buffers = 25
	next := 0
	w, err := m.open(pcm.MicrophoneRate, buffers, func(w *wave) {
		for ; w.headers[next].flags&headerDone != 0 && !m.Lost(); next = (next + 1) % buffers {
			header := &w.headers[next]
			m.deliver(unsafe.Slice(header.data, header.recorded))
			header.flags &^= headerDone
			if w.callWith("AddBuffer", header) != nil {
				m.lose()
			}
		}
	})
	if err != nil {
		return err
	}
	for i := 0; i < buffers && err == nil; i++ {
		err = w.callWith("AddBuffer", &w.headers[i])
	}
	if err == nil {
		err = w.call("Start", w.handle)
	}
	if err != nil {
		m.Close()
	}
	return err
}

func (s *Speaker) start() error {
	w, err := s.open(s.rate, queuedChunks, func(*wave) { s.wake() })
	next := 0
	s.offer = func(data []byte) (bool, error) {
		header := &w.headers[next]
		if header.flags&headerInQueue != 0 {
			return false, nil
		}
		// A prepared buffer keeps its length, so a short chunk ends in silence.
		buffer := unsafe.Slice(header.data, header.length)
		clear(buffer[copy(buffer, data):])
		next = (next + 1) % queuedChunks
		return true, w.callWith("Write", header)
	}
	return err
}
