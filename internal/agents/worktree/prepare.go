package worktree

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/services/deps"
	"github.com/deskrig/deskrig/internal/services/detect"
	"github.com/deskrig/deskrig/internal/services/projectfile"
	"github.com/deskrig/deskrig/internal/services/workflow"
)

const includeName = ".worktreeinclude"

// stackFiles say how a checkout runs, so they are copied even if nobody has committed them.
var stackFiles = []string{workflow.TOMLName, includeName, ".claude/launch.json"}

// prepare gives a worktree what git does not. Beside an error it returns a step's output.
func (a *Addition) prepare(ctx context.Context, w Worktree, progress func(string)) (output string, err error) {
	known := w.record()
	if w.Path == a.caller.Project || known.Prepared {
		return "", nil
	}
	known.Copied, err = a.copyIncluded(ctx, w, progress)
	if err != nil {
		return "", err
	}
	if err := w.recordFile().Write(known); err != nil {
		return "", err
	}
	if err := checkOutSubmodules(ctx, a.repository.git.in(w.Path).writing(w.Path), a.caller.Project, progress); err != nil {
		return "", err
	}
	file := a.file.ForSetUp(w.Path)
	if a.file.Worktree.Setup == nil {
		file = workflow.ForInstalls(w.Path, a.copyOrInstall(ctx, w, progress))
	}
	if output, err := a.setUp(ctx, w, file, progress); err != nil {
		return output, err
	}
	known.Prepared = true
	return "", w.recordFile().Write(known)
}

// copyIncluded returns the record's Copied, with the files added that git does not ignore.
func (a *Addition) copyIncluded(ctx context.Context, w Worktree, progress func(string)) (map[string]string, error) {
	ignored, err := a.includedFiles(ctx, w)
	if err != nil {
		return nil, err
	}
	patterns := append([]string{"ls-files", "-z", "--others", "--exclude-standard", "--", ".env", ".env.local"}, stackFiles...)
	untracked, err := a.repository.git.list(ctx, patterns...)
	if err != nil {
		return nil, err
	}
	done, err := deps.CopyFiles(ctx, a.caller.Project, w.Path, slices.Concat(ignored, slices.DeleteFunc(untracked, func(name string) bool {
		return strings.HasPrefix(name, ".env/") // a virtual environment
	})))
	if len(done) > 0 {
		progress("Copied " + some(done))
	}
	copied := map[string]string{}
	maps.Copy(copied, w.record().Copied)
	for _, name := range done {
		if slices.Contains(untracked, name) {
			copied[name] = digestOf(filepath.Join(w.Path, name))
		}
	}
	return copied, err
}

// includedFiles returns the ignored files that .worktreeinclude names, or else the .env files.
func (a *Addition) includedFiles(ctx context.Context, w Worktree) (files []string, err error) {
	source := a.caller.Project
	hasList := projectfile.Exists(source, includeName)
	var candidates []string
	for _, entry := range a.ignored {
		name := path.Base(entry)
		isEnvFile := !strings.HasSuffix(entry, "/") && (name == ".env" || strings.HasPrefix(name, ".env."))
		switch {
		case slices.Contains(stackFiles, entry), isEnvFile && !hasList:
			files = append(files, entry)
		case entry == ".claude/" && projectfile.Exists(source, entry, "launch.json"):
			files = append(files, entry+"launch.json")
		}
		// Dependencies have a way of their own, and a virtual environment cannot be copied.
		if name != "node_modules" && !deps.IsVenv(filepath.Join(source, entry)) {
			candidates = append(candidates, entry)
		}
	}
	if !hasList {
		return files, nil
	}
	// git reads the patterns, from a copy in UTF-8.
	patterns, err := os.CreateTemp(w.gitDir, "deskrig-include-")
	if err != nil {
		return nil, err
	}
	defer os.Remove(patterns.Name())
	defer patterns.Close()
	if _, err := patterns.WriteString(a.caller.Files.Text(source, includeName)); err != nil {
		return nil, err
	}
	for paths := range slices.Chunk(candidates, pathsAtOnce) {
		args := []string{"--literal-pathspecs", "ls-files", "-z", "--others", "--ignored", "--exclude-from=" + patterns.Name(), "--"}
		found, err := a.repository.git.list(ctx, append(args, paths...)...)
		if err != nil {
			return nil, err
		}
		files = append(files, slices.DeleteFunc(found, isRepository)...)
	}
	return files, nil
}

// findInstallDirs returns the top folder, the services', and those that have dependencies installed.
func (a *Addition) findInstallDirs() []string {
	source := a.caller.Project
	dirs := a.file.Folders()
	for _, dir := range detect.Folders(a.finder(source)) {
		relative, _ := filepath.Rel(source, dir)
		dirs = append(dirs, relative)
	}
	for _, entry := range a.ignored {
		if strings.HasSuffix(entry, "/") && (path.Base(entry) == "node_modules" || deps.IsVenv(filepath.Join(source, entry))) {
			dirs = append(dirs, filepath.Dir(filepath.Clean(entry)))
		}
	}
	dirs = slices.DeleteFunc(append(dirs, "."), func(dir string) bool { return !filepath.IsLocal(dir) })
	slices.Sort(dirs)
	return slices.Compact(dirs)
}

// installsIn returns what a checkout needs. What the caller's own has never installed is
// left to deskrig up, unless a lockfile calls for it and its tool is there.
func (a *Addition) installsIn(top string) (installs []deps.Install) {
	for _, dir := range a.installDirs {
		for _, install := range a.finder(top).All(filepath.Join(top, dir)) {
			relative, _ := filepath.Rel(top, install.Dir)
			inSource := filepath.Join(a.caller.Project, relative)
			program, _, _ := strings.Cut(install.Command, " ")
			_, notFound := a.caller.Env.LookPath(top, program)
			isInstalled := install.Creates != "" && projectfile.Exists(inSource, install.Creates)
			isLocked := !slices.Contains([]string{"package.json", "pyproject.toml", "Gemfile"}, install.Why) ||
				(install.Kind == deps.Ruby && projectfile.Exists(install.Dir, "Gemfile.lock"))
			same := func(known deps.Install) bool { return known.Dir == install.Dir && known.Kind == install.Kind }
			if (isInstalled || (isLocked && notFound == nil)) && !slices.ContainsFunc(installs, same) {
				installs = append(installs, install)
			}
		}
	}
	return installs
}

// copyOrInstall copies the dependencies that it can, and returns the installs that remain.
func (a *Addition) copyOrInstall(ctx context.Context, w Worktree, progress func(string)) (remaining []deps.Install) {
	for _, install := range a.installsIn(w.Path) {
		relative, _ := filepath.Rel(w.Path, install.Dir)
		// In a worktree that Deskrig made, it would be what an interrupted set-up has left.
		if install.Creates != "" && projectfile.Exists(install.Dir, install.Creates) && w.record().Base == "" {
			continue
		}
		copied, complete := a.finder(w.Path).Copy(ctx, install, a.caller.Project)
		if copied {
			progress("Copied " + filepath.Join(relative, "node_modules"))
		}
		wasJudged := slices.ContainsFunc(a.Preview.Units, func(u *workflow.Unit) bool { return u.Command == install.Command })
		switch {
		case complete:
		case wasJudged:
			remaining = append(remaining, install)
		default:
			progress(fmt.Sprintf("That commit installs in another way. Run this in %s: %s", install.Dir, install.Command))
		}
	}
	return remaining
}

// setUp runs the steps as the new project's, so that deskrig logs shows them there.
func (a *Addition) setUp(ctx context.Context, w Worktree, file *workflow.File, progress func(string)) (output string, err error) {
	runner := a.repository.registry.runner
	caller, owner := a.caller, a.repository.owner
	caller.Project, owner.Project = w.Path, w.Path
	if confine := owner.Confine; confine != nil {
		owner.Confine = func(words []string, own ...string) ([]string, error) { return confine(words, append(own, w.Path)...) }
	}
	owner.Env = owner.Env.With("DESKRIG_MAIN_CHECKOUT", a.repository.Home)
	plan, err := runner.Plan(ctx, caller, file, workflow.SetUp)
	if err != nil || len(plan.Units) == 0 {
		return "", cmp.Or(err, ctx.Err())
	}
	run, err := runner.Start(owner, plan, 0)
	if err != nil {
		return "", err
	}
	report := run.Wait(ctx, progress)
	if report.Status == workflow.Ready {
		return "", nil
	}
	if ctx.Err() != nil {
		runner.Down(context.WithoutCancel(ctx), workflow.Teardown{Project: w.Path, Workflow: workflow.SetUp}, func(string) {})
		return "", fault.New(fault.Cancelled, "The set-up was interrupted.")
	}
	for _, step := range report.Steps {
		if step.Status == workflow.Failed || step.Question != "" {
			return report.Output, fault.New(fault.NotReady, "%s",
				strings.TrimSpace(fmt.Sprintf("The set-up failed. %s %s", step, report.Note)))
		}
	}
	return report.Output, fault.New(fault.NotReady, "The set-up was stopped.")
}
