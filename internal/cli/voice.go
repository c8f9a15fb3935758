package cli

import (
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/deskrig/deskrig/internal/base/charset"
	"github.com/deskrig/deskrig/internal/companion/voice"
	"github.com/deskrig/deskrig/internal/tool"
	voicetools "github.com/deskrig/deskrig/internal/tools/voice"
)

// untilDone is a longest wait that no speech or download reaches.
const untilDone = 24 * time.Hour

func voiceCommands(a *app) []*cobra.Command {
	return []*cobra.Command{
		sayCommand(a),
		group("voice", "Get the speech models, and list sound devices", voiceSetupCommand(a), voiceDevicesCommand(a)),
	}
}

func sayCommand(a *app) *cobra.Command {
	var interrupt, noWait bool
	cmd := &cobra.Command{
		Use:   "say TEXT…",
		Short: "Speak a text; - reads it from standard input",
		Args:  cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			text := strings.Join(args, " ")
			if text == "-" {
				input, err := io.ReadAll(io.LimitReader(os.Stdin, tool.MaxLimit))
				if err != nil {
					return err
				}
				text = charset.Text(input)
			}
			a.claim.MaxWait = untilDone
			said, err := voicetools.Say.Call(cmd.Context(), a.tools(), voicetools.SayInput{Text: text, Interrupt: interrupt, Wait: !noWait})
			if err != nil {
				return err
			}
			if said.Problem != "" {
				fmt.Fprintln(os.Stderr, "The system's voice stood in.", said.Problem)
			} else if said.Outcome == voice.Muted {
				fmt.Fprintln(os.Stderr, "Nothing was said: the companion is muted.")
			}
			return nil
		},
	}
	cmd.Flags().BoolVar(&interrupt, "interrupt", false, "drop whatever is being said first")
	cmd.Flags().BoolVar(&noWait, "no-wait", false, "return once the text is queued")
	return cmd
}

func voiceSetupCommand(a *app) *cobra.Command {
	var in voicetools.SetupInput
	cmd := &cobra.Command{
		Use:   "setup",
		Short: "Fetch the speech runtime and models, or check and repair them",
		Example: "  deskrig voice setup\n  deskrig voice setup --stt whisper-base --tts en_US-ljspeech-medium\n  deskrig voice setup " +
			"--from /media/stick/voice",
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			a.claim.MaxWait = untilDone
			progress := progressLine{inPlace: term.IsTerminal(int(os.Stderr.Fd()))}
			installed, err := voicetools.Setup.Call(tool.WithProgress(cmd.Context(), progress.show), a.tools(), in)
			progress.show("")
			if err != nil {
				return err
			}
			for _, note := range installed.Notes {
				fmt.Println(note)
			}
			fmt.Printf("Installed: %s.\nTry it: deskrig say hello\n", strings.Join(installed.Parts, ", "))
			return nil
		},
	}
	cmd.Flags().StringVar(&in.STT, "stt", "",
		"speech to text: sense-voice (the default), whisper-tiny, whisper-base, whisper-small or none")
	cmd.Flags().StringSliceVar(&in.TTS, "tts", nil, "voices: kokoro, any Piper voice, or none (default en_US-ljspeech-medium,kokoro)")
	cmd.Flags().StringVar(&in.From, "from", "", "copy from this folder instead of downloading")
	return cmd
}

// progressLine rewrites one line on a terminal. Elsewhere it prints each step
// once, without the count that follows a comma.
type progressLine struct {
	inPlace bool
	step    string
}

func (p *progressLine) show(line string) {
	if step, _, _ := strings.Cut(line, ","); p.inPlace {
		fmt.Fprintf(os.Stderr, "\r\x1b[K%s", line)
	} else if step != p.step && step != "" {
		p.step = step
		fmt.Fprintln(os.Stderr, step)
	}
}

func voiceDevicesCommand(a *app) *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "devices",
		Short: "List the microphones and speakers, for [voice] in config.toml",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			result, err := voicetools.ListDevices.Call(cmd.Context(), a.tools(), tool.None{})
			if err != nil {
				return err
			}
			if asJSON {
				return printJSON(result)
			}
			rows := [][]string{{"KIND", "NAME", "ID", "DEFAULT"}}
			for _, device := range result.Devices {
				rows = append(rows, []string{device.Kind(), device.Name, device.ID, map[bool]string{true: "yes"}[device.Default]})
			}
			return printTable(rows...)
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return cmd
}
