package clientrules

import (
	"slices"
	"strings"

	"go.starlark.net/syntax"
)

// These bound the memory of one file's syntax tree, of its values, and of the stack that follows them.
const (
	maxStarlarkSize  = 1 << 20
	maxStarlarkSteps = 1_000_000
	maxStarlarkDepth = 1000
)

// codexRules reads a .rules file, which is a Starlark program. A checkout may bring
// one, and an interpreter's memory cannot be bounded, so it is not run. Names, lists,
// + and loops are followed; a rule that is made in any other way cannot be understood.
func codexRules(path, text string) []Rule {
	unread := Rule{Acts: Run, File: path}
	if len(text) > maxStarlarkSize {
		return []Rule{unread.unclear("it is over 1 MiB")}
	}
	options := syntax.FileOptions{Set: true, While: true, TopLevelControl: true, GlobalReassign: true}
	file, err := options.Parse(path, text, 0)
	if err != nil {
		return []Rule{unread.unclear("line %s", strings.TrimPrefix(err.Error(), path+":"))}
	}
	p := program{path: path, names: map[string]any{}}
	p.follow(file.Stmts)
	if p.steps > maxStarlarkSteps {
		p.rules = append(p.rules, unread.unclear("it takes too long to follow"))
	}
	return p.rules
}

// program follows a file. A value is a string, a []any, or nil if it is unknown.
type program struct {
	path  string
	names map[string]any
	rules []Rule

	steps, depth int

	// unsure is set in code that may not run.
	unsure bool
}

func (p *program) spend(steps int) bool {
	p.steps += steps
	return p.steps <= maxStarlarkSteps
}

func (p *program) follow(statements []syntax.Stmt) {
	for _, statement := range statements {
		if !p.spend(1) {
			return
		}
		switch statement := statement.(type) {
		case *syntax.ExprStmt:
			p.value(statement.X)
		case *syntax.AssignStmt:
			value := p.value(statement.RHS)
			if statement.Op != syntax.EQ || p.unsure {
				value = nil
			}
			p.assign(statement.LHS, value)
		case *syntax.ForStmt:
			p.loop(statement)
		case *syntax.IfStmt:
			p.perhaps(slices.Concat(statement.True, statement.False))
		case *syntax.WhileStmt:
			p.perhaps(statement.Body)
		case *syntax.DefStmt:
			outer := p.names
			p.names = map[string]any{}
			p.perhaps(statement.Body)
			p.names = outer
		}
	}
}

func (p *program) perhaps(statements []syntax.Stmt) {
	outer := p.unsure
	p.unsure = true
	p.follow(statements)
	p.unsure = outer
}

func (p *program) loop(loop *syntax.ForStmt) {
	items, known := p.value(loop.X).([]any)
	if !known {
		p.assign(loop.Vars, nil)
		p.perhaps(loop.Body)
	}
	for _, item := range items {
		if p.spend(1) {
			p.assign(loop.Vars, item)
			p.follow(loop.Body)
		}
	}
}

func (p *program) assign(target syntax.Expr, value any) {
	if name, ok := target.(*syntax.Ident); ok {
		p.names[name.Name] = value
		return
	}
	p.forget(target)
}

// forget passes over code that is not followed. It may change the names in it, or make any rule.
func (p *program) forget(code syntax.Node) {
	syntax.Walk(code, func(node syntax.Node) bool {
		if name, ok := node.(*syntax.Ident); ok {
			delete(p.names, name.Name)
			if name.Name == "prefix_rule" {
				p.rules = append(p.rules, Rule{Acts: Run, File: p.path}.unclear("line %d computes its rules", name.NamePos.Line))
			}
		}
		return p.spend(20) // Walk recurses
	})
}

func (p *program) value(expression syntax.Expr) any {
	p.depth++
	defer func() { p.depth-- }()
	if p.depth > maxStarlarkDepth {
		p.spend(maxStarlarkSteps)
	}
	if !p.spend(1) {
		return nil
	}
	switch e := expression.(type) {
	case *syntax.Literal:
		return e.Value
	case *syntax.ParenExpr:
		return p.value(e.X)
	case *syntax.ListExpr:
		return p.values(e.List)
	case *syntax.TupleExpr:
		return p.values(e.List)
	case *syntax.Ident:
		if value, known := p.names[e.Name]; known {
			return value
		}
	case *syntax.BinaryExpr:
		if e.Op == syntax.PLUS {
			return p.sum(p.value(e.X), p.value(e.Y))
		}
	case *syntax.CallExpr:
		if name, ok := e.Fn.(*syntax.Ident); ok && name.Name == "prefix_rule" {
			p.prefixRule(e.Args)
			return nil
		}
	}
	p.forget(expression)
	return nil
}

func (p *program) values(expressions []syntax.Expr) []any {
	items := make([]any, len(expressions))
	for i, expression := range expressions {
		items[i] = p.value(expression)
	}
	return items
}

func (p *program) sum(left, right any) any {
	switch left := left.(type) {
	case string:
		if right, ok := right.(string); ok && p.spend(len(left)+len(right)) {
			return left + right
		}
	case []any:
		if right, ok := right.([]any); ok && p.spend(len(left)+len(right)) {
			return slices.Concat(left, right)
		}
	}
	return nil
}

// prefixRule follows prefix_rule(pattern, decision = "allow", …).
func (p *program) prefixRule(arguments []syntax.Expr) {
	given := map[string]any{"decision": "allow"}
	for i, argument := range arguments {
		if named, ok := argument.(*syntax.BinaryExpr); ok && named.Op == syntax.EQ {
			given[named.X.(*syntax.Ident).Name] = p.value(named.Y) // the parser takes no other key
		} else if _, isSpread := argument.(*syntax.UnaryExpr); isSpread {
			given["decision"] = nil
		} else if i < 2 {
			given[[]string{"pattern", "decision"}[i]] = p.value(argument)
		}
	}
	decision, _ := given["decision"].(string)
	pattern, _ := given["pattern"].([]any)
	var words [][]string
	for _, word := range pattern {
		alternatives, ok := stringsIn(word)
		if !ok || len(alternatives) == 0 || !p.spendOn(alternatives) {
			break
		}
		words = append(words, alternatives)
	}
	if decision != "allow" && (p.unsure || len(words) < len(pattern)) {
		decision = "unknown"
	}
	if rule, restricts := codexPrefix(p.path, words, decision); restricts {
		p.rules = append(p.rules, rule)
	}
}

func (p *program) spendOn(texts []string) bool {
	for _, text := range texts {
		p.spend(1 + len(text)/8)
	}
	return p.spend(0)
}
