package command

import (
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// value returns the result of one expansion.
func (a *analyser) value(part syntax.WordPart) (value string) {
	switch part := part.(type) {
	case *syntax.CmdSubst:
		// It has read its files before any redirection empties one, so they are not kept.
		seen := len(a.seenOperands)
		a.inSubshell(func() { value = a.list(part.Stmts) })
		a.seenOperands = a.seenOperands[:seen]
		if len(part.Stmts) == 1 && part.Stmts[0].Cmd == nil {
			return unknown // $(<file)
		}
		return a.charge(strings.TrimRight(value, "\n"))
	case *syntax.ProcSubst:
		input := a.input
		if part.Op == syntax.CmdOut {
			a.input = unknown
		}
		a.inSubshell(func() { value = a.list(part.Stmts) })
		a.input = input
		path := "/dev/fd/" + strconv.Itoa(10+len(a.written))
		a.recordWrite(path, value)
		return path
	case *syntax.ExtGlob:
		if strings.ContainsAny(part.Pattern.Value, "$`") {
			a.addDoubt(Unseen, "an expansion inside a pattern")
		}
		return globStar
	case *syntax.ParamExp:
		return a.charge(a.parameter(part))
	}
	a.substitutions(part)
	return unknown
}

// charge counts the work of building a value, which is unknown once the budget is spent.
func (a *analyser) charge(value string) string {
	if !a.spend(len(value) / 16) {
		return unknown
	}
	return value
}

// isPlainParameter reports whether an expansion is a name with at most an operator.
func isPlainParameter(p *syntax.ParamExp) bool {
	return p.Param != nil && p.Flags == nil && !p.Excl && !p.Length && !p.Width && !p.IsSet &&
		p.Index == nil && p.Modifiers == nil && p.Slice == nil && p.Repl == nil && p.Names == 0
}

func (a *analyser) parameter(p *syntax.ParamExp) string {
	if !isPlainParameter(p) {
		a.substitutions(p)
		return unknown
	}
	name := p.Param.Value
	value := a.lookup(name)
	if (name == "@" || name == "*") && a.params != nil {
		value = strings.Join(a.params, " ")
	}
	if p.Exp == nil {
		return value
	}
	operand := a.expandWord(p.Exp.Word)
	switch p.Exp.Op {
	case syntax.ErrorUnset, syntax.ErrorUnsetOrNull:
		return value
	case syntax.DefaultUnset, syntax.DefaultUnsetOrNull, syntax.AssignUnset, syntax.AssignUnsetOrNull:
		if value != "" && value != unknown {
			return value
		}
		_, assigned := a.vars[name]
		isUnknownParameter := a.params == nil && strings.IndexAny(name, "0123456789@*") == 0
		if !assigned && !a.Live && !a.sourced && !isUnknownParameter {
			return operand
		}
	}
	return unknownFrom(value)
}

// substitutions follows the commands inside a node whose own value is not
// worked out, such as arithmetic or zsh's repeat.
func (a *analyser) substitutions(root syntax.Node) {
	a.walk(root, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.CmdSubst, *syntax.ProcSubst:
			a.value(node.(syntax.WordPart))
		case *syntax.Stmt:
			a.loopBody(func() { a.list([]*syntax.Stmt{node}) })
		default:
			return true
		}
		return false
	})
}
