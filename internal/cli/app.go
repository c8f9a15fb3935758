package cli

import (
	"bufio"
	"encoding/json"
	"fmt"
	"os"
	"strings"

	"github.com/clipperhouse/displaywidth"

	"github.com/deskrig/deskrig/internal/base/config"
	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/base/spawn"
	"github.com/deskrig/deskrig/internal/link/client"
	"github.com/deskrig/deskrig/internal/tool"
)

// app is what the commands share. It is set up before any of them runs.
type app struct {
	home config.Home

	// claim may be adjusted until the first call.
	claim tool.Claim

	// service starts the daemon when it is first used.
	service *client.Client
	conn    tool.Conn
}

func (a *app) setUp() error {
	home, err := config.FindHome()
	if err != nil {
		return err
	}
	dir, err := os.Getwd()
	if err != nil {
		return fault.New(fault.NotFound, "The current folder is gone (%w). Change to another.", err)
	}
	a.home = home
	a.claim = tool.Claim{Via: tool.ViaCLI, Client: "cli", Dir: dir, Env: spawn.Own(), Tools: []string{"all"}}
	a.service = client.New(client.Local(home))
	return nil
}

// neverStartDaemon makes calls fail with client.ErrNotRunning's message if no
// daemon runs; service.Connect returns that error itself.
func (a *app) neverStartDaemon() {
	a.service = client.New(client.Running(a.home))
	a.conn = nil
}

func (a *app) close() {
	if a.service != nil {
		a.service.Close()
	}
}

// tools returns the command's handle on the daemon.
func (a *app) tools() tool.Conn {
	if a.conn == nil {
		a.conn = a.service.Open(a.claim)
	}
	return a.conn
}

// printJSON prints a value on one line, for --json.
func printJSON(value any) error {
	encoder := json.NewEncoder(os.Stdout)
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}

// printTable prints aligned rows.
func printTable(rows ...[]string) error {
	const gap = 2
	oneLine := strings.NewReplacer("\t", " ", "\n", " ")
	clean := func(cell string) string { return oneLine.Replace(printable(cell)) }
	// text/tabwriter would count a Chinese character as one column.
	widths := map[int]int{}
	for _, row := range rows {
		for i := range len(row) - 1 {
			widths[i] = max(widths[i], displaywidth.String(clean(row[i])))
		}
	}
	out := bufio.NewWriter(os.Stdout)
	for _, row := range rows {
		for i, cell := range row {
			cell = clean(cell)
			if i < len(row)-1 {
				cell += strings.Repeat(" ", widths[i]+gap-displaywidth.String(cell))
			}
			fmt.Fprint(out, cell)
		}
		fmt.Fprintln(out)
	}
	return out.Flush()
}
