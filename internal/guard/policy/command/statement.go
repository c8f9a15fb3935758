package command

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

const (
	// maxRounds is the most items for which a loop's body is followed singly.
	maxRounds = 64

	// maxValue bounds a word or an output that grows by concatenation.
	maxValue = maxText
)

// list follows statements in order. Like the functions below, it returns what
// they would print.
func (a *analyser) list(stmts []*syntax.Stmt) string {
	// These run one after another, even inside a pipeline.
	piped := a.piped
	a.piped = -1
	defer func() { a.piped = piped }()
	var output strings.Builder
	for _, stmt := range stmts {
		printed := a.statement(stmt)
		a.settle()
		if len(stmts) == 1 {
			return printed
		}
		if output.Len() > maxValue {
			return derived(output.String() + printed)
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
	var files, emptied []string
	piped := a.piped
	if piped < 0 {
		piped = len(a.named)
	}
	for _, redirect := range stmt.Redirs {
		if file := a.redirect(redirect); file != "" {
			files = append(files, file)
			if empties(redirect.Op) {
				emptied = append(emptied, file)
			}
		}
	}
	if stmt.Background || stmt.Disown {
		a.isolated(func() { output = a.command(stmt.Cmd) })
	} else {
		output = a.command(stmt.Cmd)
	}
	a.input = input
	for _, file := range emptied {
		if printsNothing(stmt.Cmd, output) || a.uses(piped, file) {
			a.touch(">", Blank, file)
		}
	}
	for _, file := range files {
		a.fill(file, output)
	}
	if len(files) > 0 {
		return ""
	}
	return output
}

func empties(op syntax.RedirOperator) bool {
	return op == syntax.RdrOut || op == syntax.RdrClob || op == syntax.RdrAll
}

// uses reports whether a program since this one in named was given a file, which
// is emptied before it can be read. For git, REVISION:file discards it likewise.
func (a *analyser) uses(since int, file string) bool {
	file = strings.TrimPrefix(file, "./")
	return Known(file) && slices.ContainsFunc(a.named[min(since, len(a.named)):], func(words []string) bool {
		return a.spend(1+len(words)/8) && slices.ContainsFunc(words, func(word string) bool {
			before, ok := strings.CutSuffix(word, file)
			return ok && (before == "" || before == "./" || words[0] == "show" && strings.HasSuffix(before, ":"))
		})
	})
}

// printsNothing knows the ways in which people empty a file.
func printsNothing(cmd syntax.Command, output string) bool {
	call, ok := cmd.(*syntax.CallExpr)
	if !ok {
		return cmd == nil
	}
	return len(call.Args) > 0 && strings.TrimSpace(output) == "" && (listed(": true echo printf", call.Args[0].Lit()) || len(call.Args) == 2 && call.Args[0].Lit() == "cat" && call.Args[1].Lit() != "-")
}

// redirect returns the file that takes the standard output, if this is one.
func (a *analyser) redirect(r *syntax.Redirect) string {
	target := a.joined(r.Word)
	switch r.Op {
	case syntax.Hdoc, syntax.DashHdoc:
		a.input = a.document(r) + "\n"
	case syntax.WordHdoc:
		a.input = target + "\n"
	case syntax.RdrIn:
		a.touch("<", Read, target)
		a.input, a.named = a.content(target), append(a.named, []string{target})
	case syntax.DplIn:
	default:
		if r.Op == syntax.DplOut && strings.Trim(target, "0123456789-") == "" {
			break
		}
		if empties(r.Op) {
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
		a.isolated(func() { output = a.list(cmd.Stmts) })
		return output
	case *syntax.TimeClause:
		return a.statement(cmd.Stmt)
	case *syntax.CoprocClause:
		a.isolated(func() { a.statement(cmd.Stmt) })
	case *syntax.IfClause:
		for ; cmd != nil; cmd = cmd.Else {
			a.perhaps(func() { a.list(cmd.Cond); output = derived(output + a.list(cmd.Then)) })
		}
	case *syntax.CaseClause:
		a.joined(cmd.Word)
		for _, item := range cmd.Items {
			a.fields(item.Patterns)
			a.perhaps(func() { output = derived(output + a.list(item.Stmts)) })
		}
	case *syntax.WhileClause:
		a.repeat(func() { a.list(cmd.Cond); a.list(cmd.Do) })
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
		a.careful = a.careful || tests
		a.substitutions(cmd)
		return ""
	}
	return derived(output)
}

// chain follows a row of pipes, or of && and ||. The parser nests such a row
// to the left, as deep as it is long.
func (a *analyser) chain(last *syntax.BinaryCmd) (output string) {
	isPipe := func(link *syntax.BinaryCmd) bool { return link.Op == syntax.Pipe || link.Op == syntax.PipeAll }
	links := []*syntax.BinaryCmd{last}
	for first := last.X; len(first.Redirs) == 0; {
		link, ok := first.Cmd.(*syntax.BinaryCmd)
		if !ok || isPipe(link) != isPipe(last) {
			break
		}
		links, first = append(links, link), link.X
	}
	slices.Reverse(links)
	if isPipe(last) {
		if a.piped < 0 {
			a.piped = len(a.named)
			defer func() { a.piped = -1 }()
		}
		a.isolated(func() { output = a.statement(links[0].X) })
		for _, link := range links {
			a.input = output
			if link == last {
				// zsh and fish run the last part in the shell itself.
				a.perhaps(func() { output = a.statement(link.Y) })
			} else {
				a.isolated(func() { output = a.statement(link.Y) })
			}
		}
		return output
	}
	output = a.statement(links[0].X)
	mark := len(a.journal)
	for _, link := range links {
		var printed string
		switch before := a.dirs; {
		case link.Op == syntax.AndStmt:
			printed = a.statement(link.Y)
			if !slices.Equal(before, a.dirs) {
				a.fallback = union(a.fallback, before)
			}
		case leaves(link.Y):
			a.isolated(func() { a.statement(link.Y) })
			a.fallback = nil
		default:
			a.settle()
			a.blur(mark)
			a.perhaps(func() { printed = unknown + a.statement(link.Y) })
		}
		if output += printed; output != printed && len(output) > 4096 {
			output = derived(output)
		}
	}
	a.blur(mark)
	return output
}

// leaves reports whether a statement ends with exit or its like.
func leaves(stmt *syntax.Stmt) bool {
	switch cmd := stmt.Cmd.(type) {
	case *syntax.Block:
		return len(cmd.Stmts) > 0 && leaves(cmd.Stmts[len(cmd.Stmts)-1])
	case *syntax.CallExpr:
		return len(cmd.Args) > 0 && slices.Contains([]string{"exit", "return", "continue", "break"}, cmd.Args[0].Lit())
	}
	return false
}

// repeat follows a loop's body, and again if one round affects the next.
func (a *analyser) repeat(body func()) {
	if a.perhaps(body) {
		a.perhaps(body)
	}
}

func (a *analyser) forLoop(loop *syntax.ForClause) {
	each, ok := loop.Loop.(*syntax.WordIter)
	if !ok {
		a.substitutions(loop.Loop)
		a.repeat(func() { a.list(loop.Do) })
		return
	}
	items := a.fields(each.Items)
	if len(items) == 0 || len(items) > maxRounds {
		items = []string{unknown}
	}
	for _, item := range items {
		round := func() { a.set(each.Name.Value, item); a.list(loop.Do) }
		if Known(item) {
			a.perhaps(round)
		} else {
			a.repeat(round)
		}
	}
}

func (a *analyser) simple(call *syntax.CallExpr) string {
	words := a.fields(call.Args)
	mark := len(a.journal)
	for _, assign := range call.Assigns {
		a.assign(assign)
	}
	if len(words) == 0 {
		return ""
	}
	output := a.call(words, call.Args[0].Lit() == words[0])
	if len(call.Assigns) > 0 {
		a.blur(mark + len(call.Assigns))
		for _, was := range a.journal[mark : mark+len(call.Assigns)] {
			if a.vars[was.name] = was.old; !was.wasSet {
				delete(a.vars, was.name)
			}
		}
	}
	return output
}
