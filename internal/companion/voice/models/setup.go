package models

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/base/spawn"
)

// None, as the only model or voice of a Setup, installs none.
const None = "none"

const workFolder = ".partial"

// Setup says what to install. Without a name, it repairs what is installed,
// or else installs the default.
type Setup struct {
	Recognizer string
	Voices     []string

	// From is a folder with a subfolder for each part, to copy from.
	From string

	// Env may name mirrors, in HF_ENDPOINT and PIP_INDEX_URL.
	Env    spawn.Env
	Client *http.Client

	Progress func(line string)
	// Note is told of each default model that could not be had, and what serves instead.
	Note func(line string)
}

// Install fetches what is missing or damaged. A part that fails does not stop
// the others, and what was downloaded of it is kept for the next attempt.
func (s Store) Install(ctx context.Context, setup Setup) error {
	parts, err := s.plan(setup)
	if err != nil {
		return err
	}
	// Each work folder also tells a later set-up what this one did not finish.
	for _, p := range parts {
		if err := os.MkdirAll(s.path(workFolder, p.name), 0o700); err != nil {
			return err
		}
	}
	var failures []string
	for _, p := range parts {
		optional := setup.mayReplace(p) && !slices.Contains(s.Installed(), p.name)
		err := s.install(ctx, p, setup)
		if err != nil && optional && ctx.Err() == nil {
			err = s.replace(ctx, p, setup, err)
		}
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if err != nil {
			failures = append(failures, fmt.Sprintf("%s was not installed: %s", p.name, fault.From(err).Message))
		}
	}
	// The first of each kind is marked as chosen last.
	for i, p := range parts {
		chosen := time.Now().Add(-time.Duration(i) * time.Millisecond)
		_ = os.Chtimes(s.path(p.name, manifestName), chosen, chosen) // fails for one that failed above
	}
	if len(failures) > 0 {
		return fault.New(fault.Unavailable, "%s", strings.Join(failures, "\n"))
	}
	return nil
}

// mayReplace reports whether a part is a default that the person did not ask for
// by name, and that something else can stand in for.
func (setup Setup) mayReplace(p part) bool {
	return setup.From == "" && ((p.name == senseVoice && setup.Recognizer == "") || (p.name == kokoro && len(setup.Voices) == 0))
}

// replace does without a default model that failed with cause. It fails if
// the stand-in does too.
func (s Store) replace(ctx context.Context, p part, setup Setup, cause error) error {
	reason, _, _ := strings.Cut(fault.From(cause).Message, ". ")
	if p.speaks() {
		setup.Note(fmt.Sprintf(
			"%s could not be had (%s), so the system's voice speaks Chinese. To try again: deskrig voice setup --tts %[1]s",
			p.name, reason))
		return nil
	}
	standIn, _ := lookUp(standInRecognizer)
	if err := s.install(ctx, standIn, setup); err != nil {
		return fault.New(fault.Unavailable, "%s\n%s could not stand in for it: %s", fault.From(cause).Message, standIn.name,
			fault.From(err).Message)
	}
	setup.Note(fmt.Sprintf(
		"%s could not be had (%s), so %s listens in its place. To try again: deskrig voice setup --stt %[1]s",
		p.name, reason, standIn.name))
	return nil
}

func (s Store) plan(setup Setup) ([]part, error) {
	recognizers, voices := []string{senseVoice}, []string{englishVoice, kokoro}
	present := s.Installed()
	for _, name := range partsIn(s.path(workFolder)) {
		switch {
		case slices.Contains(present, name):
		case name == senseVoice: // once it is complete, it takes over from its stand-in
			present = slices.Insert(present, 0, name)
		default:
			present = append(present, name)
		}
	}
	if setup.From != "" {
		if recognizers, voices, present = nil, nil, partsIn(setup.From); len(present) == 0 {
			return nil, fault.New(fault.NotFound,
				"%s holds no speech models. Give a folder like another machine's %s, with a subfolder for each, such as %s or %s.",
				setup.From, s, senseVoice, kokoro)
		}
	}
	var parts []part
	for _, side := range []struct {
		asked, defaults []string
		named           func(string) (part, error)
	}{
		{strings.Fields(setup.Recognizer), recognizers, recognizerNamed},
		{setup.Voices, voices, voiceNamed},
	} {
		have := slices.DeleteFunc(slices.Clone(present), func(name string) bool { _, err := side.named(name); return err != nil })
		for _, name := range firstNonEmpty(side.asked, have, side.defaults) {
			if name == None {
				continue
			}
			p, err := side.named(name)
			if err != nil {
				return nil, err
			}
			parts = append(parts, p)
		}
	}
	needed := []string{runtimePart, detectorPart}
	if slices.ContainsFunc(parts, part.speaks) {
		needed = append(needed, phonemesPart)
	}
	for i, name := range needed {
		p, _ := lookUp(name)
		parts = slices.Insert(parts, i, p)
	}
	return parts, nil
}

func partsIn(folder string) (names []string) {
	entries, _ := os.ReadDir(folder)
	for _, entry := range entries {
		if _, known := lookUp(entry.Name()); known {
			names = append(names, entry.Name())
		}
	}
	return names
}

func firstNonEmpty(lists ...[]string) []string {
	for _, list := range lists {
		if len(list) > 0 {
			return list
		}
	}
	return nil
}

// install keeps what it has fetched only if another attempt could go on from there.
func (s Store) install(ctx context.Context, p part, setup Setup) error {
	err := s.build(ctx, p, setup)
	if err == nil || fault.Is(err, fault.NotFound) || fault.Is(err, fault.InvalidArgument) {
		_ = os.RemoveAll(s.path(workFolder, p.name)) // only space is at stake
	}
	return err
}

// build makes a part beside its place, so that it is never seen half made.
func (s Store) build(ctx context.Context, p part, setup Setup) error {
	setup.Progress("Checking " + p.name)
	damage := s.check(p.name, true)
	if damage == nil {
		return nil
	}
	if others, _ := os.ReadDir(s.path(p.name)); len(others) > 0 && fault.Is(damage, fault.NotFound) {
		return fault.New(fault.AlreadyExists, "%s holds files that Deskrig did not put there. Move it away.", s.path(p.name))
	}
	work := s.path(workFolder, p.name)
	fetched, built := filepath.Join(work, "fetched"), filepath.Join(work, "built")
	if err := cmp.Or(os.RemoveAll(built), os.MkdirAll(built, 0o700), os.MkdirAll(fetched, 0o700)); err != nil {
		return err
	}
	if err := p.obtain(ctx, setup, fetched, built); err != nil {
		return err
	}
	if err := os.RemoveAll(s.path(p.name)); err != nil {
		return err
	}
	return renameFresh(ctx, built, s.path(p.name))
}

// obtain fills built, from the person's folder if that has the part for this
// system.
func (p part) obtain(ctx context.Context, setup Setup, fetched, built string) (err error) {
	source := filepath.Join(setup.From, p.name)
	_, absent := os.Stat(source)
	switch made, unmade := readManifest(source); {
	case setup.From == "" || absent != nil || made.foreign(p):
		err = download(ctx, p, setup, fetched)
	case fault.Is(unmade, fault.NotFound):
		setup.Progress("Copying " + p.name)
		err = errors.Join(os.RemoveAll(fetched), copyPublished(p, source, fetched))
	default:
		setup.Progress("Copying " + p.name)
		return copyMade(source, built)
	}
	if err != nil {
		return err
	}
	setup.Progress("Preparing " + p.name)
	if p.convert == nil {
		err = errors.Join(os.Remove(built), renameFresh(ctx, fetched, built))
	} else if err := p.convert(fetched, built); err != nil {
		return fault.New(fault.InvalidArgument, "Its files cannot be used (%w). Fetch them again, or choose another model.", err)
	}
	return cmp.Or(err, writeManifest(built, p.wheel.name))
}
