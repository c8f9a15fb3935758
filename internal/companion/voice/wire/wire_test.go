package wire

import (
	"bytes"
	"slices"
	"testing"
)

func FuzzWhatIsReceivedCanBeSentAgain(f *testing.F) {
	f.Add([]byte(`{"id":1,"op":"play","text":"a\nb","rate":8000,"samples":2}` + "\n\n\x00\x01\x02"))
	f.Fuzz(func(t *testing.T, data []byte) {
		first, err := NewConn(bytes.NewReader(data), nil).Receive()
		if err != nil {
			return
		}
		var pipe bytes.Buffer
		conn := NewConn(&pipe, &pipe)
		if err := conn.Send(first); err != nil {
			t.Fatal(err)
		}
		second, err := conn.Receive()
		if err != nil || second.ID != first.ID || second.Text != first.Text || !slices.Equal(second.Sound.Samples, first.Sound.Samples) {
			t.Fatalf("%+v became %+v (%v)", first, second, err)
		}
	})
}
