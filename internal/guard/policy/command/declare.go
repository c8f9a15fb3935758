package command

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

func (a *analyser) assign(assign *syntax.Assign) {
	value := unknown
	if assign.Array != nil || assign.Index != nil {
		a.substitutions(assign)
	} else {
		value = a.expandAssigned(assign.Value)
	}
	if assign.Append {
		value = a.charge(a.lookup(assign.Name.Value) + value)
	}
	a.set(assign.Name.Value, value)
}

func (a *analyser) declare(clause *syntax.DeclClause) {
	for _, assign := range clause.Args {
		switch {
		case assign.Name == nil:
			if word := a.expandWord(assign.Value); word == "-n" {
				a.addDoubt(Unseen, "a variable that refers to another")
			} else if name, value, ok := strings.Cut(word, "="); ok {
				a.set(name, value)
			}
		case assign.Naked:
			a.substitutions(assign)
		default:
			a.assign(assign)
			if clause.Variant.Value != "export" && len(a.expanding) > 0 {
				a.locals = append(a.locals, assign.Name.Value)
			}
		}
	}
}

func (a *analyser) declareFunction(decl *syntax.FuncDecl) {
	if decl.Name == nil && len(decl.Names) == 0 {
		a.statement(decl.Body) // zsh runs a nameless function at once
	}
	for _, name := range append(decl.Names, decl.Name) {
		if name == nil || decl.Body == nil {
			continue
		}
		// The branch that replaces a function may be skipped, so the old body
		// stays a possibility.
		f := &function{name: name.Value, body: []*syntax.Stmt{decl.Body}}
		if old := a.functions[f.name]; old != nil && !slices.Contains(old.body, decl.Body) && a.spend(len(old.body)) {
			f.body = append(f.body, old.body...)
		}
		put(&a.functions, f.name, f)
		a.declared = append(a.declared, f)
		if a.forksItself(decl.Body, f.name) {
			a.addDoubt(Endless, "a function that forks itself without end")
		}
	}
}

// forksItself finds a function that, with no argument to count down, pipes
// itself into itself or starts itself in the background.
func (a *analyser) forksItself(body *syntax.Stmt, name string) (found bool) {
	isSelf := func(stmt *syntax.Stmt) bool {
		call, ok := stmt.Cmd.(*syntax.CallExpr)
		return ok && len(call.Args) == 1 && call.Args[0].Lit() == name
	}
	a.walk(body, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.Stmt:
			found = found || node.Background && isSelf(node)
		case *syntax.BinaryCmd:
			found = found || node.Op == syntax.Pipe && isSelf(node.X) && isSelf(node.Y)
		}
		return true
	})
	return found
}

func (a *analyser) walk(root syntax.Node, visit func(syntax.Node) bool) {
	syntax.Walk(root, func(node syntax.Node) bool { return node != nil && a.spend(1) && visit(node) })
}
