// Package system speaks with the operating system's own voice, which needs no
// set-up. Text reaches the program on its standard input, never as an argument
// or as markup. It knows nothing of queues or models.
package system

import (
	"bytes"
	"context"
	"os"
	"os/exec"
	"strings"
	"time"

	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/base/spawn"
	"github.com/deskrig/deskrig/internal/companion/voice/pcm"
)

const (
	timeLimit = time.Minute

	// wordsPerMinute is the usual rate of espeak-ng and of say.
	wordsPerMinute = 175
)

// Sentence is something to say. Language is one that prose.Language gives.
type Sentence struct {
	Text, Language string
	Speed          float64
}

// Say plays a sentence on the default speaker, without deskrig-speech.
func Say(ctx context.Context, env spawn.Env, s Sentence) error {
	ctx, cancel := context.WithTimeout(ctx, timeLimit)
	defer cancel()
	_, err := run(sayCommand(ctx, env, s), s)
	return err
}

// Synthesize returns the sound of a sentence. The error is NOT_FOUND where the
// system has no program that gives it; Say may work all the same.
func Synthesize(ctx context.Context, env spawn.Env, s Sentence) (pcm.Clip, error) {
	ctx, cancel := context.WithTimeout(ctx, timeLimit)
	defer cancel()
	file, err := render(ctx, env, s)
	if err != nil {
		return pcm.Clip{}, err
	}
	clip, err := pcm.FromWAV(file)
	if err != nil {
		return clip, fault.New(fault.Unavailable, "The system's voice gave no sound (%w). Run `deskrig voice setup` for a better one.", err)
	}
	return clip, nil
}

func run(cmd *exec.Cmd, s Sentence) ([]byte, error) {
	if cmd.Err != nil {
		return nil, fault.New(fault.NotFound, "This system has no voice of its own. %s, or run `deskrig voice setup`.", remedy)
	}
	var complaint bytes.Buffer
	// "[[" starts a command to both espeak-ng and say, and "!-!" at the
	// start of a line one to spd-say.
	text := " " + strings.ReplaceAll(s.Text, "[[", "[ ")
	cmd.Stdin, cmd.Stderr = strings.NewReader(text+"\n"), &complaint
	cmd.Dir = os.TempDir()
	output, err := cmd.Output()
	if err != nil {
		return nil, fault.New(fault.Unavailable,
			"The system's voice failed (%w: %.200s). %s, or run `deskrig voice setup`.", err, bytes.TrimSpace(complaint.Bytes()), remedy)
	}
	return output, nil
}
