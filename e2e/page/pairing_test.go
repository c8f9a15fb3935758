//go:build linux

package page_test

import (
	"fmt"
	"net"
	"net/http"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/deskrig/deskrig/e2e"
	"github.com/deskrig/deskrig/e2e/page/browser"
)

func TestAnUnpairedVisitorSeesNothing(t *testing.T) {
	t.Parallel()
	agent := e2e.NewAgent(t)
	session(agent, "private-work")
	address := browser.Address(agent.Rig)
	owner := browser.Visit(t, address)
	owner.Want(".pane", "private-work")
	if got := owner.Eval(`() => location.hash`); got != "" {
		t.Errorf("the address still holds %s", got)
	}

	visitor := browser.Visit(t, address)
	visitor.Want(".gate", "That address has been used")
	visitor.Screenshot("gate")
	visitor.Eval(`() => localStorage.setItem("deskrig.ticket", "a guess")`)
	visitor.Reload()
	visitor.Want(".gate", "opens only from a one-time address")
	if html := visitor.Eval(`() => document.documentElement.outerHTML + JSON.stringify(localStorage)`); strings.Contains(html, "private-work") || strings.Contains(html, agent.Dir) {
		t.Fatalf("the visitor got %s", html)
	}

	visitor.Go(browser.Address(agent.Rig))
	visitor.Want(".pane", "private-work")
	show(owner, "settings")
	owner.Press(".section", "Unpair all")
	owner.Press("dialog", "Unpair all")
	visitor.Want(".gate", "Pair this browser")
	visitor.WantNo("body", "private-work")
}

func TestAnAgentCannotPairOrChangeSettings(t *testing.T) {
	t.Parallel()
	browser.ChromiumOnly(t, "it needs no browser")
	agent := e2e.NewAgent(t)
	for _, command := range []string{"deskrig open --print", `deskrig call settings_set --json '{"mode":"trusted"}'`} {
		if got := agent.Call("execute_command", e2e.Args{"command": command}); !got.IsError && got.Int("exit_code") == 0 || strings.Contains(got.Body, "pair=") {
			t.Errorf("%s gave %s", command, got.Text)
		}
	}
}

func TestThePageRecoversWhenTheDaemonRestarts(t *testing.T) {
	t.Parallel()
	rig := e2e.NewRig(t)
	page := browser.Open(rig)
	newTerminal(page)
	run(page, `echo "before $((1 + 1))"`)
	page.Want(screen, "before 2")

	// The keeper starts the next daemon, and the terminal carries on.
	run(page, `x=kept; until [ -e go ]; do sleep 0.02; done; echo "gap $((1 + 1))"`)
	e2e.Eventually(t, "it runs", func() bool { return strings.Contains(rig.MustCLI("ls", "--json"), `"running"`) })
	rig.KillDaemon()
	rig.Write("go", "")
	page.Want(screen, "gap 2")
	rig.MustCLI("daemon", "restart")
	rig.MustCLI("call", "session_execute", "--session_id", regexp.MustCompile(`sess_\w+`).FindString(rig.MustCLI("ls")), "--command", `echo "back $((1 + 1))"`)
	page.Want(screen, "back 2")
	run(page, `echo "it is $x"`)
	page.Want(screen, "it is kept")

	rig.PowerCut()
	page.Want(".offline", "Reconnecting")
	page.Screenshot("offline")
	rig.MustCLI("daemon", "start")
	page.Want(".pane footer", "Deskrig stopped while this was running.")
	page.Want(screen, "before 2")
	page.Screenshot("lost")
	page.Press(".pane footer", "Start again")
	page.WantNo(".pane footer", "")
	page.Want(focused, "")
	run(page, `echo "after $((1 + 1))"`)
	page.Want(screen, "after 2")
	page.Reload()
	page.Want(screen, "after 2")
	page.Want(screen, "it is kept")
}

func TestWhoeverTakesThePortNextGetsNothingOfUse(t *testing.T) {
	t.Parallel()
	rig := e2e.NewRig(t)
	page := browser.Open(rig)
	address := rig.Status().HTTP
	rig.KillDaemon()
	page.Want(".offline", "Reconnecting")

	var asked atomic.Int32
	standIn := &http.Server{Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Upgrade") != "" {
			t.Error("the page opened its socket to a server that proved nothing")
		}
		asked.Add(1)
		fmt.Fprint(w, `{"run":"other","proofs":["00"]}`)
	})}
	listener, err := net.Listen("tcp", address)
	e2e.Must(t, err)
	go func() { _ = standIn.Serve(listener) }()
	e2e.Eventually(t, "the page to try twice", func() bool { return asked.Load() >= 2 })
	stored := page.Eval(`() => JSON.stringify(localStorage)`)
	e2e.Must(t, standIn.Close())

	rig.MustCLI("daemon", "start")
	page.Want(".shell[data-link=online]", "")
	page.Eval(`(stored) => Object.assign(localStorage, JSON.parse(stored)) && 0`, stored)
	page.Reload()
	page.Want(".gate", "Pair this browser")
}
