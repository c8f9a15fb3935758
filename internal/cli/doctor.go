package cli

import (
	desktoptools "github.com/deskrig/deskrig/internal/tools/desktop"
	terminaltools "github.com/deskrig/deskrig/internal/tools/terminal"

	"context"
	"fmt"
	"maps"
	"os"
	"runtime"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/deskrig/deskrig/internal/agents/connect"
	"github.com/deskrig/deskrig/internal/base/config"
	"github.com/deskrig/deskrig/internal/base/doctor"
	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/cli/selftest"
	"github.com/deskrig/deskrig/internal/tool"
	"github.com/deskrig/deskrig/internal/tools/admin"
)

func doctorCommand(a *app) *cobra.Command {
	var asJSON, desktop, selfTest bool
	var part string
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Check the set-up, and say how to fix what is wrong",
		Long:  "Check the account, the daemon, the config, the shell and each client's entry. The exit code is 1 if a check fails.",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if part != "" {
				return exitCode(selftest.Play(cmd.Context(), part))
			}
			var report doctor.Report
			found := func(findings ...doctor.Finding) {
				report.Findings = append(report.Findings, findings...)
				for _, finding := range findings {
					if !asJSON {
						fmt.Println(finding)
					}
				}
			}
			if selfTest {
				selftest.Run(cmd.Context(), a.claim.Env, found)
			} else {
				a.examine(cmd.Context(), desktop, found)
			}
			if asJSON {
				if err := printJSON(report); err != nil {
					return err
				}
			}
			if report.Failed() {
				return exitCode(1)
			}
			return nil
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	cmd.Flags().BoolVar(&desktop, "desktop", false, "also run the desktop driver's self-test")
	cmd.Flags().BoolVar(&selfTest, "self-test", false, "do the main jobs in a scratch folder, and print a report to paste")
	cmd.Flags().StringVar(&part, selftest.PartFlag, "", "be one of the programs that the self-test runs")
	_ = cmd.Flags().MarkHidden(selftest.PartFlag)
	cmd.MarkFlagsMutuallyExclusive("self-test", "desktop")
	return cmd
}

// examine reports findings as they come. It leaves out the checks that an
// earlier failure would only make fail again.
func (a *app) examine(ctx context.Context, desktop bool, found func(...doctor.Finding)) {
	if os.Geteuid() == 0 {
		found(doctor.Finding{Name: "account", Status: doctor.Warn, Detail: "Deskrig runs as root, and so does every command of an agent.", Fix: "Run it and the agents as an ordinary user."})
	}
	daemonUp := a.checkDaemon(ctx, found)
	if a.checkConfig(ctx, daemonUp, found) && daemonUp {
		found(a.checkShell(ctx))
	}
	if program, err := connect.Program(a.claim.Env); err != nil {
		found(doctor.Failure("clients", err, ""))
	} else {
		found(connect.Check(ctx, a.place(), program)...)
	}
	if !daemonUp {
		return
	}
	for _, area := range doctor.Areas {
		// Only the desktop's check has an argument, and a zero one is left out.
		check := tool.Name[desktoptools.DoctorInput, doctor.Report](doctor.ToolPrefix + area)
		selfTest := desktop && area == "desktop"
		report, err := check.Call(ctx, a.tools(), desktoptools.DoctorInput{SelfTest: selfTest})
		if err == nil {
			found(report.Findings...)
		} else if fault.From(err).Details[tool.UnknownTool] == nil || selfTest {
			found(doctor.Failure(area, err, ""))
		}
	}
}

func (a *app) checkDaemon(ctx context.Context, found func(...doctor.Finding)) bool {
	health, err := admin.Status.Call(ctx, a.tools(), tool.None{})
	if err != nil {
		found(doctor.Failure("daemon", err, "See "+a.home.Path("daemon.log")+"; `deskrig daemon run` shows it starting."))
		return false
	}
	found(doctor.Finding{Name: "daemon", Status: doctor.OK, Detail: fmt.Sprintf("Version %s, pid %d, state in %s.", health.Version, health.PID, a.home)})
	if detail, fix := describeAge(health); detail != "" {
		found(doctor.Finding{Name: "upgrade", Status: doctor.Warn, Detail: detail, Fix: fix})
	}
	if !health.Persistent {
		found(doctor.Finding{
			Name: "sessions", Status: doctor.Warn,
			Detail: "Sessions will not persist: the daemon is inside a job that ends it when the program that started it closes.",
			Fix:    "Run `deskrig daemon stop`, then `deskrig daemon start` from an ordinary terminal, before starting the agent.",
		})
	} else if runtime.GOOS == "windows" {
		found(doctor.Finding{Name: "sessions", Status: doctor.OK, Detail: "This daemon outlives the program that started it."})
	}
	return true
}

func (a *app) checkConfig(ctx context.Context, daemonUp bool, found func(...doctor.Finding)) bool {
	file := config.Open(a.home)
	cfg, err := file.Get()
	// Only the daemon knows whether the tools that a section names exist.
	for _, client := range slices.Sorted(maps.Keys(cfg.Clients)) {
		if err == nil && daemonUp {
			claim := a.claim
			claim.Client = client
			_, err = a.service.Open(claim).List(ctx)
		}
	}
	if err != nil {
		found(doctor.Failure("config", err, "Correct it; the change applies at once."))
		return false
	}
	detail := fmt.Sprintf("%s is valid; the mode is %s.", file.Path(), cfg.Policy.Mode)
	if _, err := os.Stat(file.Path()); err != nil {
		detail = fmt.Sprintf("There is no %s, so the defaults apply.", file.Path())
	}
	found(doctor.Finding{Name: "config", Status: doctor.OK, Detail: detail})
	return true
}

// checkShell opens a session as an agent would, so that it meets the person's
// own start-up files.
func (a *app) checkShell(ctx context.Context) doctor.Finding {
	session, err := terminaltools.Create.Call(ctx, a.tools(), terminaltools.CreateInput{})
	if err == nil {
		err = a.closeSession(context.WithoutCancel(ctx), session.SessionID)
	}
	switch {
	case fault.Is(err, fault.PolicyDenied):
		return doctor.Finding{Name: "shell", Status: doctor.OK, Detail: "Not tried, since the policy allows no sessions."}
	case err != nil:
		return doctor.Failure("shell", err, "Correct the shell's start-up files, or point SHELL at another shell.")
	}
	var installed []string
	for _, name := range []string{"bash", "zsh", "fish", "sh", "pwsh", "powershell", "cmd"} {
		if _, err := a.claim.Env.LookPath("", name); err == nil {
			installed = append(installed, name)
		}
	}
	return doctor.Finding{Name: "shell", Status: doctor.OK, Detail: fmt.Sprintf("%s reaches its prompt. Installed: %s.", session.Shell, strings.Join(installed, ", "))}
}
