package connect

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"strings"
	"time"

	"github.com/deskrig/deskrig/internal/base/fault"
)

const (
	handshakeTimeout = 30 * time.Second
	maxHandshake     = 16 << 20
	maxComplaint     = 2000
)

// Handshake starts the entry as its client would, and returns the number of
// tools that it offers.
func (e Entry) Handshake(ctx context.Context, p Place) (int, error) {
	ctx, cancel := context.WithTimeout(ctx, handshakeTimeout)
	defer cancel()
	cmd := p.Env.Command(ctx, e.Program, e.Args...)
	var complaint head
	cmd.Dir, cmd.Stderr = p.Project, &complaint
	stdin, errIn := cmd.StdinPipe()
	stdout, errOut := cmd.StdoutPipe()
	tools, err := 0, errors.Join(errIn, errOut)
	if err == nil {
		err = cmd.Start()
	}
	if err == nil {
		tools, err = listTools(stdin, io.LimitReader(stdout, maxHandshake))
		_ = stdin.Close()
		_ = cmd.Wait()
	}
	if err == nil {
		return tools, nil
	}
	if refusal, ok := errors.AsType[*fault.Error](err); ok {
		return 0, refusal
	}
	if ctx.Err() != nil {
		err = errors.New("no answer in " + handshakeTimeout.String())
	}
	return 0, fault.New(fault.Unavailable, "`%s %s` did not start: %s", e.Program, strings.Join(e.Args, " "),
		cmp.Or(strings.TrimSpace(string(complaint)), err.Error()+". Run it by hand to see why."))
}

func listTools(server io.Writer, replies io.Reader) (int, error) {
	type object = map[string]any
	encoder, decoder := json.NewEncoder(server), json.NewDecoder(replies)
	var reply struct {
		ID     int
		Error  *struct{ Message string }
		Result struct{ Tools []struct{} }
	}
	for _, message := range []object{
		{"id": 1, "method": "initialize", "params": object{
			"protocolVersion": "2025-11-25", "capabilities": object{},
			"clientInfo": object{"name": "deskrig-connect", "version": "1"},
		}},
		{"method": "notifications/initialized"},
		{"id": 2, "method": "tools/list"},
	} {
		message["jsonrpc"] = "2.0"
		if err := encoder.Encode(message); err != nil {
			return 0, err
		}
		for id, isRequest := message["id"]; isRequest && reply.ID != id; {
			if err := decoder.Decode(&reply); err != nil {
				return 0, err
			}
		}
		if reply.Error != nil {
			return 0, fault.New(fault.Unavailable, "%s", reply.Error.Message)
		}
	}
	return len(reply.Result.Tools), nil
}

// head keeps the start of what is written to it.
type head []byte

func (h *head) Write(data []byte) (int, error) {
	*h = append(*h, data[:min(len(data), maxComplaint-len(*h))]...)
	return len(data), nil
}
