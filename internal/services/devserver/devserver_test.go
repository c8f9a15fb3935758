//go:build unix

package devserver

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/deskrig/deskrig/internal/services/projectfile"
)

func TestPassPort(t *testing.T) {
	const vite = " --port $PORT --strictPort"
	for _, c := range []struct{ command, script, want string }{
		{"npm run dev", "vite", "npm run dev --" + vite},
		{"npm run dev -- --host", "tsc -b && vite", "npm run dev -- --host" + vite},
		{"pnpm dev", "cross-env A=1 vite --port 3000", "pnpm dev" + vite},
		{"cd . && yarn run dev", "astro dev", "cd . && yarn run dev --port $PORT"},
		{"npm run dev", "next dev", "npm run dev"},
		{"npm run dev", "next dev -p 3001", "npm run dev -- --port $PORT"},
		{"npm run dev", "ng serve --port=4300 --open", "ng serve --port=$PORT --open"},
		{"npm run dev", "PORT=3001 react-scripts start", "PORT=$PORT react-scripts start"},
		{"npm run dev", "vite --port ${PORT:-1}", "npm run dev"},
		{"npm run dev", "vite build --watch", "npm run dev"},
		{"npm run dev", "vite | tee log", "npm run dev"},
		{"npx vite # the site", "", "npx vite # the site"},
		{"npx -y vite@7", "", "npx -y vite@7" + vite},
		{"redis-server --port 6390 --save ''", "", "redis-server --port $PORT --save ''"},
		{"redis-cli -p 6390 ping && node api.js", "", "redis-cli -p 6390 ping && node api.js"},
		{"uv run python manage.py runserver", "", "uv run python manage.py runserver $PORT"},
		{"python3 manage.py runserver 0.0.0.0:8000", "", "python3 manage.py runserver 0.0.0.0:$PORT"},
		{".venv/bin/python -m uvicorn a:b", "", ".venv/bin/python -m uvicorn a:b --port $PORT"},
		{"docker run -p 5432:5432 postgres", "", "docker run -p 5432:5432 postgres"},
		{"node proxy.js --db-host x -p 5432", "", "node proxy.js --db-host x -p 5432"},
	} {
		dir, _ := filepath.EvalSymlinks(t.TempDir())
		text, _ := json.Marshal(Package{Scripts: map[string]string{"dev": c.script}})
		if err := os.WriteFile(filepath.Join(dir, "package.json"), append([]byte("\uFEFF"), text...), 0o600); err != nil {
			t.Fatal(err)
		}
		if got := PassPort(&projectfile.Reader{}, dir, c.command, 6390); got != c.want {
			t.Errorf("%s (%s): got %s", c.command, c.script, got)
		}
	}
}

func TestScheme(t *testing.T) {
	for command, want := range map[string]string{
		"exec /usr/bin/redis-server": "redis", "initdb d && postgres -D d": "postgres", "psql -U postgres && node api.js": "http",
	} {
		if got := Scheme("db", command); got != want {
			t.Errorf("%s: %s", command, got)
		}
	}
}

func FuzzCommand(f *testing.F) {
	for _, seed := range []string{"cd a && npm run dev -- -p 80", "env", "'' npm run x", `A=1 "vite" $X`, "python -m"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, command string) {
		passed := PassPort(&projectfile.Reader{}, "/nowhere", command, 80)
		if passed != command && !Names(passed, "PORT") {
			t.Errorf("%q became %q", command, passed)
		}
		plain := !strings.ContainsFunc(command, func(r rune) bool { return r < ' ' || r > '~' || r == '\'' })
		if words := LastCall("x " + Quote(command)); plain && !slices.Equal(words, []string{"x", command}) {
			t.Errorf("%q reads back as %q", command, words)
		}
	})
}
