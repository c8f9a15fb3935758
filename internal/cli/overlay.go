package cli

import (
	"bufio"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/deskrig/deskrig/internal/agents/connect"
	"github.com/deskrig/deskrig/internal/tool"
	"github.com/deskrig/deskrig/internal/tools/overlay"
	"github.com/deskrig/deskrig/internal/tools/voice"
)

func overlayCommands(a *app) []*cobra.Command {
	var quit, yes, talk bool
	cmd := &cobra.Command{
		Use:   "companion",
		Short: "Put the companion on screen: talk to your agents, or type to them",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if talk {
				_, err := voice.Talk.Call(cmd.Context(), a.tools(), voice.TalkInput{Action: "toggle"})
				return err
			}
			if quit {
				_, err := overlay.Stop.Call(cmd.Context(), a.tools(), tool.None{})
				return err
			}
			status, err := overlay.Start.Call(cmd.Context(), a.tools(), tool.None{})
			if err != nil {
				return err
			}
			fmt.Println("The companion is on screen. Click it to type.")
			if status.TalkKey != "" && status.KeyToggles {
				fmt.Printf("Press %s to talk, and again to send.\n", status.TalkKey)
			} else if status.TalkKey != "" {
				fmt.Printf("Hold %s to talk.\n", status.TalkKey)
			}
			for _, warning := range status.Warnings {
				fmt.Fprintln(os.Stderr, warning)
			}
			return offerToolsets(a, yes)
		},
	}
	cmd.Flags().BoolVar(&quit, "quit", false, "take it off the screen")
	cmd.Flags().BoolVar(&talk, "talk", false, "start talking to it, or send what you said: bind this to a key")
	cmd.Flags().BoolVarP(&yes, "yes", "y", false, "give connected agents the desktop and companion toolsets, without asking")
	cmd.MarkFlagsMutuallyExclusive("quit", "yes", "talk")
	return []*cobra.Command{cmd}
}

// offerToolsets leaves projects' files alone, since others share them.
func offerToolsets(a *app, yes bool) error {
	place := connect.Here(a.claim.Env, "")
	connected := slices.DeleteFunc(connect.Survey(place), func(s connect.Status) bool { return !s.Connected })
	if len(connected) == 0 {
		fmt.Println("No agent is connected yet. Run `deskrig connect --tools default,desktop,companion`.")
		return nil
	}
	lacking := slices.DeleteFunc(connected, func(s connect.Status) bool {
		return s.Custom || slices.Contains(s.Tools, "all") || slices.Contains(s.Tools, "desktop") && slices.Contains(s.Tools, "companion")
	})
	if len(lacking) == 0 {
		return nil
	}
	var titles []string
	for _, status := range lacking {
		titles = append(titles, status.Title)
	}
	who := strings.Join(slices.Compact(titles), ", ")
	if !yes && !confirm("Give "+who+" the desktop and companion toolsets, to take your tasks and see your screen?") {
		fmt.Printf("`deskrig companion --yes` gives the desktop and companion toolsets to %s.\n", who)
		return nil
	}
	program, err := connect.Program(a.claim.Env)
	if err != nil {
		return err
	}
	for _, status := range lacking {
		if err := status.AddTools(place, program, "desktop", "companion"); err != nil {
			return err
		}
	}
	fmt.Printf("Restart %s, and tell it: \"Wait for tasks from the Deskrig companion.\"\n", who)
	return nil
}

// confirm is false where nobody can be asked.
func confirm(question string) bool {
	if !term.IsTerminal(int(os.Stdin.Fd())) {
		return false
	}
	fmt.Fprintf(os.Stderr, "%s [y/N] ", question)
	answer, _ := bufio.NewReader(os.Stdin).ReadString('\n')
	return slices.Contains([]string{"y", "yes"}, strings.ToLower(strings.TrimSpace(answer)))
}
