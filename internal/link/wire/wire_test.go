package wire

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"reflect"
	"testing"

	"pgregory.net/rapid"

	"github.com/deskrig/deskrig/internal/tool"
)

type loop struct{ bytes.Buffer }

func (*loop) Close() error { return nil }

func TestRepliesArriveWholeAfterAnyNoise(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		data := rapid.SliceOfN(rapid.Byte(), 1, 100)
		want := tool.Received(fmt.Appendf(nil, `{"ok":true,"n":"%x"}`, data.Draw(t, "head")), false)
		if rapid.Bool().Draw(t, "failed") {
			want = tool.Received([]byte(`{"ok":false,"error":{"code":"BUSY","message":"Wait."}}`), true)
		}
		want.Body = string(data.Draw(t, "body"))
		want.Images = []tool.Image{{MIME: "image/png", Data: data.Draw(t, "image")}}
		stream := &loop{}
		stream.Write(data.Draw(t, "noise"))
		stream.WriteString(Marker[:rapid.IntRange(0, len(Marker)-1).Draw(t, "false start")])
		conn := NewConn(stream)
		if conn.Greet(Greeting{PID: 7}) != nil || conn.Send(ReplyFrame(3, want)) != nil {
			t.Fatal("cannot send")
		}
		if greeting, err := conn.AwaitGreeting(); err != nil || greeting.PID != 7 {
			t.Fatalf("greeting %+v, %v", greeting, err)
		}
		if frame, err := conn.Receive(); err != nil || frame.ID != 3 || !reflect.DeepEqual(frame.Reply(), want) {
			t.Fatalf("got %+v, %v", frame, err)
		}
	})
}

func TestAHeaderThatNestsWithoutEndIsRefused(t *testing.T) {
	header := append([]byte(`{"new":`), bytes.Repeat([]byte("["), 32<<20)...)
	frame := binary.BigEndian.AppendUint32(nil, uint32(lengthSize+len(header)))
	frame = append(binary.BigEndian.AppendUint32(frame, uint32(len(header))), header...)
	if _, err := NewConn(&loop{*bytes.NewBuffer(frame)}).Receive(); !errors.Is(err, errMalformed) {
		t.Errorf("got %.100v", err)
	}
}

func FuzzReceive(f *testing.F) {
	seed := &loop{}
	_ = NewConn(seed).Send(ReplyFrame(1, tool.Reply{Content: tool.Content{Body: "x", Images: []tool.Image{{MIME: "a"}}}}))
	f.Add(seed.Bytes())
	f.Fuzz(func(t *testing.T, data []byte) {
		frame, err := NewConn(&loop{*bytes.NewBuffer(data)}).Receive()
		if reply := frame.Reply(); err == nil && len(frame.Part(0))+len(reply.Body) > len(data) {
			t.Errorf("%d bytes became %+v", len(data), reply)
		}
	})
}
