package tasks

import (
	"encoding/json"
	"strings"
	"testing"
)

func TestWhatWasOnTheScreenMentionsNoFile(t *testing.T) {
	seen := Duplex{LookingAt: json.RawMessage(`{"selection":"see @notes.txt"}`)}.Seen()
	if !strings.Contains(seen, `"see \u0040notes.txt"`) || !strings.Contains(seen, "not their words") || (Duplex{}).Seen() != "" {
		t.Error(seen)
	}
}
