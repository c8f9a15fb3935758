//go:build linux

package page_test

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/deskrig/deskrig/e2e"
	"github.com/deskrig/deskrig/e2e/page/browser"
)

func TestTheEmbeddedPageIsItsTypeCheckedSource(t *testing.T) {
	t.Parallel()
	browser.ChromiumOnly(t, "it needs no browser")
	web := filepath.Join(e2e.Checkout(), "web")
	e2e.Need(t, filepath.Join(web, "node_modules", ".bin", "tsc"))
	for _, args := range [][]string{{"run", "check"}, {"run", "build", "--", "--verify"}} {
		npm := exec.Command(e2e.Need(t, "npm"), args...)
		npm.Dir = web
		if out, err := npm.CombinedOutput(); err != nil {
			t.Errorf("npm %s: %v\n%s", args, err, out)
		}
	}
}

func webSource(t *testing.T, name string) string {
	data, err := os.ReadFile(filepath.Join(e2e.Checkout(), "web", "src", name))
	e2e.Must(t, err)
	return string(data)
}

// A class that one feature's stylesheet styles everywhere must mean nothing else in another's.
func TestNoStylesheetReachesIntoAnotherFeature(t *testing.T) {
	t.Parallel()
	root := filepath.Join(e2e.Checkout(), "web", "src")
	sheets, _ := doublestar.Glob(os.DirFS(root), "{views,companion}/**/*.css")
	if len(sheets) == 0 {
		t.Fatal("there are no stylesheets")
	}
	// A service's log is a terminal.
	shared := []string{".screen", ".finder"}
	for _, sheet := range sheets {
		for _, rule := range regexp.MustCompile(`(?m)^(\.[\w-]+)(,| \{)$`).FindAllStringSubmatch(webSource(t, sheet), -1) {
			class := regexp.MustCompile(regexp.QuoteMeta(rule[1]) + `[^\w-]`)
			for _, other := range sheets {
				sameFeature := other == sheet || (filepath.Dir(other) == filepath.Dir(sheet) && filepath.Dir(sheet) != "views")
				if !sameFeature && class.MatchString(webSource(t, other)) && !slices.Contains(shared, rule[1]) {
					t.Errorf("%s styles %s everywhere, which %s uses too", sheet, rule[1], other)
				}
			}
		}
	}
}

// asked finds the sentences with which policy asks: a rule's effect, or what is not given to deny.
func asked(t *testing.T) (sentences []string) {
	paths, _ := filepath.Glob(filepath.Join(e2e.Checkout(), "internal", "guard", "policy", "*.go"))
	for _, path := range slices.DeleteFunc(paths, func(path string) bool { return strings.HasSuffix(path, "_test.go") }) {
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, 0)
		e2e.Must(t, err)
		note := func(node ast.Node) bool {
			if literal, ok := node.(*ast.BasicLit); ok && literal.Kind == token.STRING {
				text, _ := strconv.Unquote(literal.Value)
				sentences = append(sentences, regexp.MustCompile(`%[.\d]*[sqd]`).ReplaceAllString(text, "%s"))
			}
			return true
		}
		ast.Inspect(file, func(node ast.Node) bool {
			switch node := node.(type) {
			case *ast.KeyValueExpr:
				if key := fmt.Sprint(node.Key); key == "effect" || key == "Reason" {
					ast.Inspect(node.Value, note)
				}
			case *ast.CallExpr:
				method, _ := node.Fun.(*ast.SelectorExpr)
				if method != nil && method.Sel.Name == "destructive" {
					ast.Inspect(node.Args[0], note)
				}
				return method == nil || method.Sel.Name != "deny"
			}
			return true
		})
	}
	return sentences
}

func TestEveryReasonForAQuestionIsTranslated(t *testing.T) {
	t.Parallel()
	translations, sentences := webSource(t, "views/reasons.ts"), asked(t)
	if len(sentences) < 50 {
		t.Fatalf("only %d sentences were found", len(sentences))
	}
	for _, sentence := range sentences {
		sentence = strings.Replace(sentence, ".%s", ".", 1) // what would be lost follows, in sentences of its own
		sentence = strings.Replace(sentence, "would %s %s", "would %s the %s", 1)
		// These two are translated whole for each phrase that they take.
		isFrame := sentence == "%s %s." || sentence == "%s, which %s %s: `%s` in %s."
		if !isFrame && !strings.Contains(translations, sentence) {
			t.Errorf("add %q to web/src/views/reasons.ts", sentence)
		}
	}
}
