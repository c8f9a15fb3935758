package notify

import (
	"context"
	"os/exec"
	"strconv"
	"strings"

	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/base/spawn"
)

// The texts travel in the environment, so they are never read as PowerShell.
const (
	// A toast needs the id of an installed app; Windows PowerShell's is on
	// every system.
	toastScript = `$ErrorActionPreference = 'Stop'
$manager = [Windows.UI.Notifications.ToastNotificationManager, Windows.UI.Notifications, ContentType = WindowsRuntime]
$xml = $manager::GetTemplateContent([Windows.UI.Notifications.ToastTemplateType]::ToastText02)
$lines = $xml.GetElementsByTagName('text')
$lines.Item(0).InnerText = $env:DESKRIG_TITLE
$lines.Item(1).InnerText = $env:DESKRIG_BODY
$app = '{1AC14E77-02E7-4E5D-B744-2EB1AE5198B7}\WindowsPowerShell\v1.0\powershell.exe'
$manager::CreateToastNotifier($app).Show([Windows.UI.Notifications.ToastNotification]::new($xml))`

	// It prints the number of the button, since the console's code page may
	// not hold its label.
	dialogScript = `$ErrorActionPreference = 'Stop'
Add-Type -AssemblyName System.Windows.Forms
$labels = $env:DESKRIG_BUTTONS.Split([char]10)
$form = New-Object Windows.Forms.Form -Property @{Text = $env:DESKRIG_TITLE; TopMost = $true; Width = 640; Height = 360; StartPosition = 'CenterScreen'; Tag = $labels.Count - 1}
$text = New-Object Windows.Forms.TextBox -Property @{Text = $env:DESKRIG_BODY; Multiline = $true; ReadOnly = $true; ScrollBars = 'Vertical'; Dock = 'Fill'; TabStop = $false}
$row = New-Object Windows.Forms.FlowLayoutPanel -Property @{Dock = 'Bottom'; FlowDirection = 'RightToLeft'; AutoSize = $true}
foreach ($i in ($labels.Count - 1)..0) {
	$button = New-Object Windows.Forms.Button -Property @{Text = $labels[$i]; Tag = $i; AutoSize = $true}
	$button.Add_Click({ $form.Tag = $this.Tag; $form.Close() })
	$row.Controls.Add($button)
}
$form.Controls.AddRange(@($text, $row))
[void]$form.ShowDialog()
$form.Tag`
)

func powershell(ctx context.Context, env spawn.Env, script string, m Message) *exec.Cmd {
	env = env.With("DESKRIG_TITLE", m.Title).With("DESKRIG_BODY", strings.ReplaceAll(m.Body, "\n", "\r\n"))
	return env.Command(ctx, "powershell.exe", "-NoProfile", "-NonInteractive", "-Command", script)
}

func send(ctx context.Context, env spawn.Env, m Message) error {
	if output, err := powershell(ctx, env, toastScript, m).CombinedOutput(); err != nil {
		return fault.New(fault.Unavailable,
			"No notification can be shown (%w: %s). Sign in at the desktop, and turn notifications on in Settings.", err, output)
	}
	return nil
}

func ask(ctx context.Context, env spawn.Env, m Message, buttons []string) (Wait, error) {
	if env.Get("SSH_CONNECTION") != "" {
		return nil, fault.New(fault.Unavailable, "No dialog can be shown from an SSH login. Start the agent at the desktop.")
	}
	cmd := powershell(ctx, env.With("DESKRIG_BUTTONS", strings.Join(buttons, "\n")), dialogScript, m)
	return startDialog(cmd, func(output string, _ int) string {
		for i, label := range buttons {
			if output == strconv.Itoa(i) {
				return label
			}
		}
		return ""
	})
}
