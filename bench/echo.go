package main

import (
	"bufio"
	"context"
	"os"

	"github.com/segmentio/encoding/json"

	"github.com/deskrig/deskrig/internal/base/spawn"
)

// echo starts the floor of a call: one process that only decodes and answers.
func (b *bench) echo() *server {
	self, err := os.Executable()
	b.must(err)
	return b.start(floor, spawn.Env{}.Command(context.Background(), self, "-echo"))
}

// serveEcho answers each request with its text argument, or its path's content.
func serveEcho() {
	type block struct {
		Type string `json:"type"`
		Text string `json:"text"`
	}
	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
		var request struct {
			ID     int
			Params struct{ Arguments struct{ Text, Path string } }
		}
		if json.Unmarshal(lines.Bytes(), &request) != nil || request.ID == 0 {
			continue
		}
		text := request.Params.Arguments.Text
		if path := request.Params.Arguments.Path; path != "" {
			content, _ := os.ReadFile(path)
			text = string(content)
		}
		reply, _ := json.Marshal(args{"jsonrpc": "2.0", "id": request.ID, "result": args{"content": []block{{"text", text}}}})
		_, _ = os.Stdout.Write(append(reply, '\n'))
	}
}
