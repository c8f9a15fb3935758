package detect

import (
	"cmp"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"

	"github.com/deskrig/deskrig/internal/services/deps"
	"github.com/deskrig/deskrig/internal/services/devserver"
	"github.com/deskrig/deskrig/internal/services/projectfile"
)

// No migration is run: which database it would reach is not for a guess to decide.

func (d detector) rails(dir string) []Unit {
	if !projectfile.Exists(dir, "bin", "rails") || !projectfile.Exists(dir, "config", "application.rb") {
		return nil
	}
	command := "bin/rails server -p " + devserver.PortVariable()
	if runtime.GOOS == "windows" {
		command = "ruby " + command
	}
	return []Unit{service(deps.Ruby, dir, command, 3000, "bin/rails, Rails")}
}

func (d detector) python(dir string) []Unit {
	python, port := deps.SystemPython(), devserver.PortVariable()
	if strings.Contains(d.Files.Text(dir, "manage.py"), "DJANGO_SETTINGS_MODULE") {
		return []Unit{service(deps.Python, dir, python+" manage.py runserver "+port, 8000, "manage.py, Django")}
	}
	if strings.Contains(d.Files.Text(dir, ".flaskenv"), "FLASK_APP") {
		return []Unit{service(deps.Python, dir, python+" -m flask run --debug --port "+port, 5000, ".flaskenv, Flask")}
	}
	for _, file := range pythonModules(dir) {
		source := d.Files.Text(dir, file)
		if !strings.Contains(source, "FastAPI(") && !strings.Contains(source, "Flask(") {
			continue
		}
		module := strings.TrimSuffix(strings.TrimSuffix(file, ".py"), "/__init__")
		made := regexp.MustCompile(`(?m)^(\w+)\s*(?::[^=\n]+)?=\s*(?:\w+\.)?(FastAPI\(|Flask\(|create_app\()`).FindStringSubmatch(source)
		if made == nil && !strings.Contains(source, "def create_app(") {
			continue
		}
		if strings.Contains(source, "Flask(") {
			app := devserver.Quote(strings.TrimSuffix(file, "/__init__.py"))
			command := python + " -m flask --app " + app + " run --debug --port " + port
			return []Unit{service(deps.Python, dir, command, 5000, file+", Flask")}
		}
		command := python + " -m uvicorn "
		if inner, inSrc := strings.CutPrefix(module, "src/"); inSrc && !projectfile.Exists(dir, "src", "__init__.py") {
			command += "--app-dir src "
			module = inner
		}
		target := "create_app --factory"
		if made != nil {
			target = made[1]
		}
		command += devserver.Quote(strings.ReplaceAll(module, "/", ".")) + ":" + target + " --reload --port " + port
		return []Unit{service(deps.Python, dir, command, 8000, file+", FastAPI")}
	}
	return nil
}

// pythonModules lists the files that may make the application, the likeliest first.
func pythonModules(dir string) (files []string) {
	packages := []string{".", "app", "src"}
	for _, folder := range slices.Concat(foldersIn(dir), foldersIn(filepath.Join(dir, "src"))) {
		if relative, _ := filepath.Rel(dir, folder); projectfile.Exists(folder, "__init__.py") {
			packages = append(packages, filepath.ToSlash(relative))
		}
	}
	for _, folder := range packages {
		for name := range strings.FieldsSeq("main app server api application wsgi asgi __init__") {
			files = append(files, path.Join(folder, name+".py"))
		}
	}
	return files
}

// golang starts a module's one server. Any other program is only offered, since
// nobody knows what it would do.
func (d detector) golang(dir string) (units []Unit) {
	if !projectfile.Exists(dir, "go.mod") {
		return nil
	}
	listens := regexp.MustCompile(`ListenAndServe|net\.Listen\(|\b(gin\.(Default|New)|echo\.New|fiber\.New)\(`)
	servers := 0
	for _, folder := range append([]string{dir}, foldersIn(filepath.Join(dir, "cmd"))...) {
		source := d.goSource(folder, false)
		if !regexp.MustCompile(`(?m)^package main\b`).MatchString(source) {
			continue
		}
		relative, _ := filepath.Rel(dir, folder)
		u := service("go", dir, "go run .", 0, "go.mod")
		if folder != dir {
			u.Name = filepath.Base(folder)
			u.Command = "go run " + devserver.Quote("./"+filepath.ToSlash(relative))
		}
		if !listens.MatchString(source) && slices.Contains(strings.Fields("server api web app"), u.Name) {
			source += d.goSource(dir, true)
		}
		u.optional = !listens.MatchString(source)
		ginDefault := strings.Contains(source, "gin.") && strings.Contains(source, ".Run()")
		number := firstNumber(`"(?:localhost|127\.0\.0\.1|0\.0\.0\.0)?:(\d{2,5})"`, source)
		d.portFromSource(&u, ginDefault || strings.Contains(source, `"PORT"`),
			cmp.Or(firstNumber(`(?i)\bport"?\)?(?: :?=|,) "?(\d{2,5})\b`, source), number))
		if !u.optional {
			servers++
		}
		units = append(units, u)
	}
	for i := range units {
		units[i].optional = units[i].optional || servers > 1
	}
	return units
}

// goSource returns the text of a package's first files, or of those below it too.
func (d detector) goSource(dir string, below bool) string {
	const maxFiles = 200
	var source strings.Builder
	read := 0
	_ = fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil || read == maxFiles:
			return fs.SkipAll
		case entry.IsDir() && name != "." && (!below || name == "cmd" || isSideFolder(entry.Name())):
			return fs.SkipDir
		case strings.HasSuffix(name, ".go") && !strings.HasSuffix(name, "_test.go"):
			text := d.Files.Text(dir, name)
			if !strings.Contains(text, "//go:build ignore") {
				source.WriteString(text)
			}
			read++
		}
		return nil
	})
	return source.String()
}
