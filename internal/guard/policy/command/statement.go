package command

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

const (
	// maxLoopItems is the most items for which a loop's body is followed singly.
	maxLoopItems = 64

	// maxValue bounds a word or an output that grows by concatenation.
	maxValue = maxText
)

// list follows statements in order. Like the functions below, it returns what
// they would print.
func (a *analyser) list(stmts []*syntax.Stmt) string {
	// These run one after another, even inside a pipeline.
	outer := a.pipelineStart
	a.pipelineStart = -1
	defer func() { a.pipelineStart = outer }()
	var output strings.Builder
	for _, stmt := range stmts {
		printed := a.statement(stmt)
		a.endStatement()
		if len(stmts) == 1 {
			return printed
		}
		if output.Len() > maxValue {
			return unknownFrom(output.String() + printed)
		}
		output.WriteString(printed)
	}
	return output.String()
}

func (a *analyser) statement(stmt *syntax.Stmt) (output string) {
	if stmt == nil || !a.enter() {
		return unknown
	}
	defer a.leave()
	input := a.input
	start := a.pipelineStart
	if start < 0 {
		start = len(a.seenOperands)
	}
	var outputFiles, truncated []string
	for _, redirect := range stmt.Redirs {
		file := a.redirect(redirect)
		if file == "" {
			continue
		}
		outputFiles = append(outputFiles, file)
		if truncates(redirect.Op) {
			truncated = append(truncated, file)
		}
	}
	if stmt.Background || stmt.Disown {
		a.inSubshell(func() { output = a.command(stmt.Cmd) })
	} else {
		output = a.command(stmt.Cmd)
	}
	a.input = input
	for _, file := range truncated {
		// In `sort a > a` the shell empties the file before sort reads it.
		if printsNothing(stmt.Cmd, output) || a.wasGiven(start, file) {
			a.touch(">", Blank, file)
		}
	}
	for _, file := range outputFiles {
		a.recordWrite(file, output)
	}
	if len(outputFiles) > 0 {
		return ""
	}
	return output
}

func truncates(op syntax.RedirOperator) bool {
	return op == syntax.RdrOut || op == syntax.RdrClob || op == syntax.RdrAll
}

// wasGiven reports whether a program from seenOperands[since] on was given a file.
// `git show REVISION:file` counts too, since writing its output there discards the edits.
func (a *analyser) wasGiven(since int, file string) bool {
	file = strings.TrimPrefix(file, "./")
	if !Known(file) {
		return false
	}
	for _, words := range a.seenOperands[min(since, len(a.seenOperands)):] {
		isFile := func(word string) bool {
			before, ok := strings.CutSuffix(word, file)
			isRevision := words[0] == "show" && strings.HasSuffix(before, ":")
			return ok && (before == "" || before == "./" || isRevision)
		}
		if a.spend(1+len(words)/8) && slices.ContainsFunc(words, isFile) {
			return true
		}
	}
	return false
}

// printsNothing knows the ways in which people empty a file.
func printsNothing(cmd syntax.Command, output string) bool {
	call, ok := cmd.(*syntax.CallExpr)
	if !ok {
		return cmd == nil
	}
	if len(call.Args) == 0 || strings.TrimSpace(output) != "" {
		return false
	}
	program := call.Args[0].Lit()
	catsFile := program == "cat" && len(call.Args) == 2 && call.Args[1].Lit() != "-"
	return catsFile || inList(": true echo printf", program)
}

// redirect returns the file that takes the standard output, if this is one.
func (a *analyser) redirect(r *syntax.Redirect) string {
	target := a.expandWord(r.Word)
	switch r.Op {
	case syntax.Hdoc, syntax.DashHdoc:
		a.input = a.hereDocument(r) + "\n"
	case syntax.WordHdoc:
		a.input = target + "\n"
	case syntax.RdrIn:
		a.touch("<", Read, target)
		a.input = a.writtenText(target)
		a.seenOperands = append(a.seenOperands, []string{target})
	case syntax.DplIn:
	default:
		if r.Op == syntax.DplOut && strings.Trim(target, "0123456789-") == "" {
			break
		}
		if truncates(r.Op) {
			a.touch(">", Replace, target)
		} else {
			a.touch(">", Write, target)
		}
		if r.N == nil || r.N.Value == "1" {
			return target
		}
	}
	return ""
}

func (a *analyser) command(cmd syntax.Command) (output string) {
	switch cmd := cmd.(type) {
	case nil:
		return ""
	case *syntax.CallExpr:
		return a.simple(cmd)
	case *syntax.BinaryCmd:
		return a.chain(cmd)
	case *syntax.Block:
		return a.list(cmd.Stmts)
	case *syntax.Subshell:
		a.inSubshell(func() { output = a.list(cmd.Stmts) })
		return output
	case *syntax.TimeClause:
		return a.statement(cmd.Stmt)
	case *syntax.CoprocClause:
		a.inSubshell(func() { a.statement(cmd.Stmt) })
	case *syntax.IfClause:
		for ; cmd != nil; cmd = cmd.Else {
			a.conditionally(func() {
				a.list(cmd.Cond)
				output = unknownFrom(output + a.list(cmd.Then))
			})
		}
	case *syntax.CaseClause:
		a.expandWord(cmd.Word)
		for _, item := range cmd.Items {
			a.fields(item.Patterns)
			a.conditionally(func() { output = unknownFrom(output + a.list(item.Stmts)) })
		}
	case *syntax.WhileClause:
		a.loopBody(func() {
			a.list(cmd.Cond)
			a.list(cmd.Do)
		})
	case *syntax.ForClause:
		a.forLoop(cmd)
	case *syntax.FuncDecl:
		a.declareFunction(cmd)
		return ""
	case *syntax.DeclClause:
		a.declare(cmd)
		return ""
	default:
		_, tests := cmd.(*syntax.TestClause)
		a.hasTested = a.hasTested || tests
		a.substitutions(cmd)
		return ""
	}
	return unknownFrom(output)
}

// chain follows a row of pipes, or of && and ||. The parser nests such a row
// to the left, as deep as it is long, so it is flattened first.
func (a *analyser) chain(last *syntax.BinaryCmd) string {
	isPipe := func(link *syntax.BinaryCmd) bool { return link.Op == syntax.Pipe || link.Op == syntax.PipeAll }
	links := []*syntax.BinaryCmd{last}
	for first := last.X; len(first.Redirs) == 0; {
		link, ok := first.Cmd.(*syntax.BinaryCmd)
		if !ok || isPipe(link) != isPipe(last) {
			break
		}
		links = append(links, link)
		first = link.X
	}
	slices.Reverse(links)
	if isPipe(last) {
		return a.pipes(links)
	}
	return a.andOr(links)
}

func (a *analyser) pipes(links []*syntax.BinaryCmd) (output string) {
	if a.pipelineStart < 0 {
		a.pipelineStart = len(a.seenOperands)
		defer func() { a.pipelineStart = -1 }()
	}
	a.inSubshell(func() { output = a.statement(links[0].X) })
	for i, link := range links {
		a.input = output
		follow := func() { output = a.statement(link.Y) }
		if i == len(links)-1 {
			a.conditionally(follow) // zsh and fish run the last part in the shell itself
		} else {
			a.inSubshell(follow)
		}
	}
	return output
}

func (a *analyser) andOr(links []*syntax.BinaryCmd) string {
	const maxJoined = 4096 // so that joining many outputs takes linear time
	output := a.statement(links[0].X)
	logStart := len(a.undoLog)
	for _, link := range links {
		var printed string
		switch {
		case link.Op == syntax.AndStmt:
			before := a.dirs
			printed = a.statement(link.Y)
			if !slices.Equal(before, a.dirs) {
				a.dirsIfCdFails = union(a.dirsIfCdFails, before)
			}
		case endsWithExit(link.Y):
			// After `cd a || exit`, the cd has worked.
			a.inSubshell(func() { a.statement(link.Y) })
			a.dirsIfCdFails = nil
		default:
			a.endStatement()
			a.forgetSince(logStart)
			a.conditionally(func() { printed = unknown + a.statement(link.Y) })
		}
		output += printed
		if output != printed && len(output) > maxJoined {
			output = unknownFrom(output)
		}
	}
	a.forgetSince(logStart)
	return output
}

// endsWithExit reports whether a statement ends with exit or its like.
func endsWithExit(stmt *syntax.Stmt) bool {
	switch cmd := stmt.Cmd.(type) {
	case *syntax.Block:
		return len(cmd.Stmts) > 0 && endsWithExit(cmd.Stmts[len(cmd.Stmts)-1])
	case *syntax.CallExpr:
		return len(cmd.Args) > 0 && slices.Contains([]string{"exit", "return", "continue", "break"}, cmd.Args[0].Lit())
	}
	return false
}

// loopBody follows a loop's body, and again if one round affects the next.
func (a *analyser) loopBody(body func()) {
	if a.conditionally(body) {
		a.conditionally(body)
	}
}

func (a *analyser) forLoop(loop *syntax.ForClause) {
	each, ok := loop.Loop.(*syntax.WordIter)
	if !ok {
		a.substitutions(loop.Loop)
		a.loopBody(func() { a.list(loop.Do) })
		return
	}
	items := a.fields(each.Items)
	if len(items) == 0 || len(items) > maxLoopItems {
		items = []string{unknown}
	}
	for _, item := range items {
		round := func() {
			// zsh's `for key value in` has several names, and an item may go to any of them.
			for _, name := range append(each.Names, each.Name) {
				if name != nil {
					a.set(name.Value, item)
				}
			}
			a.list(loop.Do)
		}
		if Known(item) {
			a.conditionally(round)
		} else {
			a.loopBody(round)
		}
	}
}

func (a *analyser) simple(call *syntax.CallExpr) string {
	words := a.fields(call.Args)
	logStart := len(a.undoLog)
	for _, assign := range call.Assigns {
		a.assign(assign)
	}
	if len(words) == 0 {
		return ""
	}
	if a.Spell {
		a.spelled = call
	}
	output := a.call(words, call.Args[0].Lit() == words[0])
	a.spelled = nil
	// In `A=1 program`, the assignment ends with the program.
	if len(call.Assigns) > 0 {
		logEnd := logStart + len(call.Assigns)
		a.forgetSince(logEnd)
		for _, was := range a.undoLog[logStart:logEnd] {
			a.restore(was)
		}
	}
	return output
}
