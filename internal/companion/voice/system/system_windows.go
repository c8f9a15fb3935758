package system

import (
	"context"
	"fmt"
	"math"
	"os/exec"

	"github.com/deskrig/deskrig/internal/base/spawn"
)

const remedy = "Add a voice in Settings, under Time & language, Speech"

// Available reports whether the system has a voice.
func Available(spawn.Env) bool { return true }

// The scripts hold no double quote, which the command line would mangle.
const (
	prepare = `$ErrorActionPreference = 'Stop'; Add-Type -AssemblyName System.Speech;` +
		`$text = [IO.StreamReader]::new([Console]::OpenStandardInput(), [Text.Encoding]::UTF8).ReadToEnd();` +
		`$s = [Speech.Synthesis.SpeechSynthesizer]::new(); $s.Rate = [int]$env:DESKRIG_RATE;` +
		`$s.GetInstalledVoices() | Where-Object { $_.Enabled -and $_.VoiceInfo.Culture.TwoLetterISOLanguageName -eq $env:DESKRIG_LANGUAGE } |` +
		` Select-Object -First 1 | ForEach-Object { $s.SelectVoice($_.VoiceInfo.Name) };`
	toSpeaker = `$s.Speak($text)`
	toOutput  = `$wave = [IO.MemoryStream]::new(); $s.SetOutputToWaveStream($wave); $s.Speak($text); $s.SetOutputToNull();` +
		`$out = [Console]::OpenStandardOutput(); $wave.WriteTo($out); $out.Flush()`
)

func powershell(ctx context.Context, env spawn.Env, s Sentence, script string) *exec.Cmd {
	// Ten steps of the rate make the speech three times as fast.
	rate := math.Round(10 * math.Log(s.Speed) / math.Log(3))
	env = env.With("DESKRIG_RATE", fmt.Sprint(int(rate))).With("DESKRIG_LANGUAGE", s.Language)
	return env.Command(ctx, "powershell", "-NoProfile", "-NonInteractive", "-Command", prepare+script)
}

func sayCommand(ctx context.Context, env spawn.Env, s Sentence) *exec.Cmd {
	return powershell(ctx, env, s, toSpeaker)
}

func render(ctx context.Context, env spawn.Env, s Sentence) ([]byte, error) {
	return run(powershell(ctx, env, s, toOutput), s)
}
