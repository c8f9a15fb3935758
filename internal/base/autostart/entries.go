package autostart

import (
	"cmp"
	"fmt"
	"html"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/text/encoding/unicode"

	"github.com/deskrig/deskrig/internal/base/spawn"
)

// KillMode=process spares the keeper and its sessions when the daemon crashes. A
// daemon that is stopped ends them itself.
// Without OOMPolicy, one command that runs out of memory would end them all.
const unit = `[Unit]
Description=Deskrig: terminals and services for AI agents

[Service]
ExecStart=%s daemon run
Environment=%s
Restart=on-failure
KillMode=process
OOMPolicy=continue

[Install]
WantedBy=default.target
`

func systemdUnit(env spawn.Env, program, home string) Entry {
	quote := func(word string) string {
		return `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`, `%`, `%%`).Replace(word) + `"`
	}
	folder := cmp.Or(env.Get("XDG_CONFIG_HOME"), filepath.Join(env.Home(), ".config"))
	return Entry{
		Path:    filepath.Join(folder, "systemd", "user", "deskrig.service"),
		Text:    fmt.Sprintf(unit, quote(program), quote("DESKRIG_HOME="+home)),
		enable:  [][]string{{"systemctl", "--user", "daemon-reload"}, {"systemctl", "--user", "enable", "deskrig.service"}},
		start:   [][]string{{"systemctl", "--user", "start", "deskrig.service"}},
		disable: [][]string{{"systemctl", "--user", "disable", "deskrig.service"}},
	}
}

// Label names the launchd agent.
const Label = "dev.deskrig.daemon"

// Interactive keeps launchd from throttling the commands that the daemon runs,
// and ExitTimeOut from killing it before its services have had their grace.
const plist = `<?xml version="1.0" encoding="UTF-8"?>
<plist version="1.0"><dict>
  <key>Label</key><string>` + Label + `</string>
  <key>ProgramArguments</key><array><string>%s</string><string>daemon</string><string>run</string></array>
  <key>EnvironmentVariables</key><dict><key>DESKRIG_HOME</key><string>%s</string></dict>
  <key>RunAtLoad</key><true/>
  <key>KeepAlive</key><dict><key>SuccessfulExit</key><false/></dict>
  <key>ExitTimeOut</key><integer>30</integer>
  <key>ProcessType</key><string>Interactive</string>
</dict></plist>
`

func launchAgent(env spawn.Env, program, home string) Entry {
	path := filepath.Join(env.Home(), "Library", "LaunchAgents", Label+".plist")
	entry := Entry{Path: path, Text: fmt.Sprintf(plist, html.EscapeString(program), html.EscapeString(home))}
	// launchd reads the folder at each login. Loading an agent twice fails, and
	// unloading it could end another home folder's sessions.
	domain := fmt.Sprintf("gui/%d", os.Getuid())
	entry.start = [][]string{{"/bin/sh", "-c", `launchctl kickstart "$1/$2" 2>/dev/null || launchctl bootstrap "$1" "$3"`, "sh", domain, Label, path}}
	return entry
}

// A trigger that names the user needs no administrator, and "conhost
// --headless" runs a console program without a window. Tasks run below normal
// priority unless told otherwise.
const task = `<?xml version="1.0" encoding="UTF-16"?>
<Task version="1.2" xmlns="http://schemas.microsoft.com/windows/2004/02/mit/task">
  <Triggers><LogonTrigger><UserId>%[1]s</UserId></LogonTrigger></Triggers>
  <Principals><Principal id="user"><UserId>%[1]s</UserId><LogonType>InteractiveToken</LogonType></Principal></Principals>
  <Settings>
    <DisallowStartIfOnBatteries>false</DisallowStartIfOnBatteries>
    <StopIfGoingOnBatteries>false</StopIfGoingOnBatteries>
    <ExecutionTimeLimit>PT0S</ExecutionTimeLimit>
    <Priority>5</Priority>
  </Settings>
  <Actions Context="user"><Exec>
    <Command>conhost.exe</Command>
    <Arguments>--headless "%[2]s" daemon run --home "%[3]s"</Arguments>
  </Exec></Actions>
</Task>
`

func scheduledTask(account, program, home string) Entry {
	// All users' tasks share one list of names, in which a backslash makes a folder.
	path, name := filepath.Join(home, "task.xml"), "Deskrig for "+strings.ReplaceAll(account, `\`, " ")
	return Entry{
		Path:     path,
		Text:     fmt.Sprintf(task, html.EscapeString(account), html.EscapeString(program), html.EscapeString(home)),
		encoding: unicode.UTF16(unicode.LittleEndian, unicode.UseBOM),
		enable:   [][]string{{"schtasks", "/Create", "/F", "/TN", name, "/XML", path}},
		start:    [][]string{{"schtasks", "/Run", "/TN", name}},
		disable:  [][]string{{"schtasks", "/Delete", "/F", "/TN", name}},
	}
}
