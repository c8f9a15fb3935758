package bridge

import (
	"encoding/json"
	"testing"

	"github.com/deskrig/deskrig/internal/tool"
)

func FuzzALineInGivesALineOfJSONOut(f *testing.F) {
	f.Add(`{"type":"tool.invoke","id":[1, "a"],"arguments":{"a":"\u00e9"}}`, "<é>\n\xff")
	f.Fuzz(func(t *testing.T, line, body string) {
		var m message
		if m.parse([]byte(line)) == nil && (m.Arguments != nil && !json.Valid(m.Arguments) || !json.Valid(withID(event{}, &m).line())) {
			t.Errorf("%q was read as %+v", line, m)
		}
		var got struct {
			OK     bool
			Text   string
			Images []struct{ Data []byte }
		}
		out := encode(whole(tool.ReplyOf(&tool.Content{Body: body, Images: []tool.Image{{Data: []byte(body)}}}, nil)))
		if json.Unmarshal(out, &got) != nil || !got.OK || got.Text != string([]rune(body)) || string(got.Images[0].Data) != body {
			t.Errorf("%q was written as %s", body, out)
		}
	})
}
