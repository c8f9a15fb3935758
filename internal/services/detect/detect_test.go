//go:build unix

package detect

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/deskrig/deskrig/internal/base/spawn"
	"github.com/deskrig/deskrig/internal/services/deps"
	"github.com/deskrig/deskrig/internal/services/projectfile"
)

type files map[string]string

// describe writes a project, and sums up what is detected from one of its folders.
func describe(t testing.TB, project files, from string) string {
	base, _ := filepath.EvalSymlinks(t.TempDir())
	top := filepath.Join(base, "project")
	for name, text := range project {
		path := filepath.Join(top, name)
		if os.MkdirAll(filepath.Dir(path), 0o755) != nil || os.WriteFile(path, []byte(text), 0o755) != nil {
			t.Fatal("cannot write", path)
		}
	}
	finder := deps.Finder{Files: &projectfile.Reader{}, Top: top, Env: spawn.Env{"HOME=" + base, "PATH=" + filepath.Join(top, "../bin")}}
	stack, _ := Find(finder, filepath.Join(top, from))
	var lines []string
	for _, u := range stack.Units {
		dir, _ := filepath.Rel(top, u.Cwd)
		line := fmt.Sprintf("%s in %s: %s", u.Name, dir, u.Command)
		if u.Port != 0 {
			line += fmt.Sprintf(" [%d auto=%v]", u.Port, u.AutoPort)
		}
		if len(u.Needs) > 0 {
			line += " after " + strings.Join(u.Needs, ",")
		}
		lines = append(lines, line)
	}
	return strings.Join(append(lines, fmt.Sprint("starts ", stack.Default, " offers ", slices.Sorted(maps.Keys(stack.Choices)))), "\n")
}

const (
	viteApp = `{"name":"site","scripts":{"dev":"vite"},"devDependencies":{"vite":"7"}}`
	nodeAPI = `{"name":"api","scripts":{"start":"node index.js"}}`
	goAPI   = "package main\nfunc main() { port := cmp.Or(os.Getenv(\"PORT\"), \"8081\"); http.ListenAndServe(\":\"+port, nil) }"
	images  = "services:\n  db:\n    image: postgres\n    ports: ['127.0.0.1:5433:5432']\n"
	built   = "services:\n  app:\n    build: .\n    ports:\n      - {target: 80, published: '8088'}\n"
)

func TestWhatIsDetected(t *testing.T) {
	for name, c := range map[string]struct {
		project    files
		from, want string
	}{
		"Vite, with its port in its config": {files{"package.json": viteApp, "yarn.lock": "", "package-lock.json": "",
			"vite.config.ts": "export default { server: {\n port: 4000 } }"}, "", `
			web in .: yarn run dev --port $PORT --strictPort [4000 auto=true] after install
			install in .: yarn install --frozen-lockfile
			starts [web] offers []`},
		"a server that ignores PORT": {files{"package.json": nodeAPI, "index.js": "app.listen(4100)"}, "", `
			web in .: npm run start [4100 auto=false]
			starts [web] offers []`},
		"a pnpm workspace, from a package": {files{
			"package.json": `{"scripts":{"dev":"turbo run dev"}}`, "pnpm-lock.yaml": "",
			"pnpm-workspace.yaml":   "packages:\r\n  - 'apps/*'\r\n  - '!apps/old'\r\n",
			"apps/web/package.json": viteApp, "apps/old/package.json": viteApp,
			"apps/api/package.json": nodeAPI, "apps/api/index.js": "listen(process.env.PORT || 3001)"}, "apps/web", `
			api in apps/api: pnpm run start [3001 auto=true] after install
			web in apps/web: pnpm run dev --port $PORT --strictPort [5173 auto=true] after install
			install in .: pnpm install --frozen-lockfile
			starts [api web] offers []`},
		"a workspace whose script names one package": {files{
			"package.json":   `{"packageManager":"bun@1","workspaces":{"packages":["*"]},"scripts":{"dev":"bun run --filter site dev"}}`,
			"a/package.json": viteApp, "b/package.json": nodeAPI}, "", `
			a in a: bun run dev --port $PORT --strictPort [5173 auto=true] after install
			b in b: bun run start after install
			install in .: bun install
			starts [a] offers [b]`},
		"concurrently": {files{
			"package.json": `{"scripts":{"dev":"concurrently -n a,b npm:server \"cd client && npm run dev\"","server":"nodemon s.js"}}`,
			"s.js":         "const port = process.env.PORT ?? 5001", "client/package.json": viteApp}, "", `
			server in .: npm run server [5001 auto=true]
			client in client: npm run dev -- --port $PORT --strictPort [5173 auto=true] after install
			install in client: npm install --no-save --no-audit --no-fund
			starts [server client] offers []`},
		"Django with a front end": {files{"manage.py": "DJANGO_SETTINGS_MODULE", "requirements.txt": "", "venv/pyvenv.cfg": "",
			"frontend/package.json": viteApp, "docs/package.json": viteApp}, "", `
			api in .: python3 manage.py runserver $PORT [8000 auto=true] after install
			frontend in frontend: npm run dev -- --port $PORT --strictPort [5173 auto=true] after install-node
			install in .: python3 -m venv venv && venv/bin/python -m pip install -r requirements.txt
			install-node in frontend: npm install --no-save --no-audit --no-fund
			starts [api frontend] offers []`},
		"a Flask factory": {files{"flaskr/__init__.py": "def create_app():\n    app = Flask(__name__)", "uv.lock": ""}, "", `
			web in .: python3 -m flask --app flaskr run --debug --port $PORT [5000 auto=true] after install
			install in .: uv sync --frozen
			starts [web] offers []`},
		"FastAPI in src": {files{"src/shop/__init__.py": "", "src/shop/main.py": "api: FastAPI = FastAPI()"}, "", `
			web in .: python3 -m uvicorn --app-dir src shop.main:api --reload --port $PORT [8000 auto=true]
			starts [web] offers []`},
		"Rails": {files{"bin/rails": "", "config/application.rb": "", "Gemfile": ""}, "", `
			web in .: bin/rails server -p $PORT [3000 auto=true] after install
			install in .: bundle check || bundle install
			starts [web] offers []`},
		"a Go server beside a tool, and its database": {files{"go.mod": "", "cmd/shop/main.go": goAPI, "cmd/wipe/main.go": "package main",
			"compose.yaml": images, "../bin/docker": ""}, "", `
			shop in .: go run ./cmd/shop [8081 auto=true] after compose
			wipe in .: go run ./cmd/wipe
			compose in .: docker compose up [5433 auto=false]
			starts [shop compose] offers [wipe]`},
		"a program that Compose builds too": {files{"go.mod": "", "main.go": goAPI, "docker-compose.yml": built, "../bin/docker": ""}, "", `
			web in .: go run . [8081 auto=true]
			compose in .: docker compose up [8088 auto=false]
			starts [] offers [compose local]`},
		"the same, with Compose as a program of its own": {files{"compose.yml": built, "../bin/docker-compose": ""}, "", `
			compose in .: docker-compose up [8088 auto=false]
			starts [compose] offers []`},
		"the same, without Docker": {files{"go.mod": "", "main.go": goAPI, "docker-compose.yml": built}, "", `
			web in .: go run . [8081 auto=true]
			compose in .: docker compose up [8088 auto=false]
			starts [web] offers [compose]`},
		"launch.json comes first": {files{"package.json": nodeAPI, ".claude/launch.json": `{"configurations":[ // servers
			{"name":"My API","program":"a b.js","args":["$x;y"],"port":8080,"autoPort":true,"cwd":"${workspaceFolder}/api"},
			{"name":"site","runtimeExecutable":"yarn","runtimeArgs":["dev"]},]}`}, "", `
			my-api in api: node 'a b.js' '$x;y' [8080 auto=true]
			site in .: yarn dev [3000 auto=false]
			starts [my-api site] offers []`},
		"a folder of projects": {files{"one/package.json": nodeAPI, "two/package.json": nodeAPI}, "", `
			one in one: npm run start
			two in two: npm run start
			starts [] offers [one two]`},
		"a library": {files{"package.json": `{"scripts":{"test":"jest"}}`, "examples/package.json": viteApp}, "", `starts [] offers []`},
	} {
		want := strings.TrimSpace(strings.ReplaceAll(c.want, "\t", ""))
		if got := describe(t, c.project, c.from); got != want {
			t.Errorf("%s:\n%s\nwant:\n%s", name, got, want)
		}
	}
}

func FuzzManifests(f *testing.F) {
	f.Add(`{"workspaces":["**"],"scripts":{"dev":"run-p dev:*","dev:a":"npm run dev"}}`, built)
	f.Add(`{"configurations":[{"program":"a","cwd":"../.."}]}`, "packages: ['../*', '/']")
	f.Fuzz(func(t *testing.T, json, yaml string) {
		for _, name := range []string{"package.json", ".claude/launch.json"} {
			got := describe(t, files{name: json, "compose.yaml": yaml, "pnpm-workspace.yaml": yaml, "a/package.json": json}, "")
			if !strings.Contains(got, "compose") {
				t.Errorf("the Compose file was lost:\n%s", got)
			}
		}
	})
}
