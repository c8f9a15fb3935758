package autostart

import (
	"encoding/xml"
	"io"
	"strings"
	"testing"

	"github.com/deskrig/deskrig/internal/base/spawn"
)

func TestOddPathsStayTextInXML(t *testing.T) {
	const program = "/R&D <é>/it's/deskrig"
	for _, document := range []string{launchAgent(spawn.Env{"HOME=/h"}, program, "/h").Text, scheduledTask(`PC\a&b`, program, "/h").Text} {
		var all struct {
			Plist []string `xml:"dict>array>string"`
			Task  []string `xml:"Actions>Exec>Arguments"`
		}
		decoder := xml.NewDecoder(strings.NewReader(document))
		decoder.CharsetReader = func(_ string, in io.Reader) (io.Reader, error) { return in, nil }
		if err := decoder.Decode(&all); err != nil || !strings.Contains(strings.Join(append(all.Plist, all.Task...), " "), program) {
			t.Errorf("got %q, %v from\n%s", all, err, document)
		}
	}
}
