//go:build unix

package policy

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/deskrig/deskrig/internal/base/config"
)

func TestOnlyARealFlagMakesACommandHarmless(t *testing.T) {
	r := newRig(t)
	r.want(Ask, `git clean -f -e -n
		git clean -fe.env
		git clean -f --exclude -n
		git clean -f --exclude=-n
		git clean -f -- -n
		git clean -f -e --help
		git clean -fn --no-dry-run
		git push -f -o -n
		git push -f -onotify
		git restore -s -S README.md
		git rm -f -- --cached
		helm uninstall a --dry-run=false
		kubectl delete pod a --dry-run=none
		npm publish -n
		pkill -10 node
		pkill -kill node`)
	r.want(Deny, "mkfs.vfat -n STICK /dev/sdb1\nmkfs.btrfs -n 16k /dev/sdb1\nmkfs.ext4 -L -n /dev/sdb1")
	r.want(Allow, "git clean -fd -n\ngit clean -e a -nd\ngit clean -ne a\ngit push -fn\nkubectl delete pod a --dry-run=client\n"+
		"helm uninstall --help")
}

func TestGitAliasesAreFollowed(t *testing.T) {
	r := newRig(t)
	r.write(".gitconfig", "\uFEFF[user]\r\n\tname = Ann ; a note\r\n[Alias]\r\n\tco = checkout\r\n\tst = status -s\r\n\tloop = loop\r\n"+
		"\tnuke = \"!f() { git reset --hard; }; f\"\r\n\tstatus = clean -f\r\n[includeIf \"gitdir:~/\"]\r\n\tpath = more\r\n")
	r.write("more", "[alias]\nUndo = co -- .\n[include]\npath = ~/more\n")
	r.write("project/.git/config", "[alias]\nwipe = clean \\\n -fd\n")
	r.want(Ask, `git -c alias.x='reset --hard' x
		git -c alias.x=reset x --hard
		git -c alias.x='!rm -rf src' x
		git -c alias.a=b -c alias.b='clean -f' a
		A='clean -f' git --config-env=alias.x=A x
		git config alias.x 'clean -f' && git x
		git -c core.pager='rm -rf src' log
		git co -- .
		git nuke
		git undo
		cd src && git wipe`)
	r.want(Allow, "git -c alias.x=status x\ngit co main\ngit st\ngit status\ngit loop\ngit wipe -n\ngit lfs pull\n"+
		"git config alias.x 'clean -f'")
}

func TestSubcommandsOfAnyProgramAreRead(t *testing.T) {
	r := newRig(t)
	r.want(Ask, `somedb cluster delete a
		somedb --url=a purge_queue b
		somedb schema:drop
		somedbctl stop
		/etc/init.d/nginx stop
		sudo apachectl restart
		/usr/lib/postgresql/16/bin/pg_ctl stop -m fast
		make destroy
		npm run db:reset
		docker stop $(docker ps -q)
		docker container rm -v db
		docker compose -f a.yml exec -T db dropdb app
		kubectl -n a exec db -- dropdb app`)
	r.want(Allow, `somedb help delete
		somedb delete --help
		somedb delete a --dry-run
		somedb list --label delete
		pip cache purge
		./todo delete 1
		python3 todo.py delete 1
		go run . delete 1
		timeout 5 grep delete a
		gofmt delete.go
		mkdir drop
		npm install drop
		npm stop
		make clean stop
		docker run --rm alpine rm -rf /var/lib/apk`)
	r.wantIn("pwsh", Allow, "Set-Content a.txt delete; Write-Output stop")
}

func TestOverwritesThatAreSeldomMeant(t *testing.T) {
	r := newRig(t)
	for name := range strings.FieldsSeq("a.json b.json a.json.new new.tmp .env .env.example main.c a.log") {
		r.write("project/"+name, "text")
	}
	if err := os.Chtimes(r.write("project/old/a.json", "older text"), time.Time{}, time.Unix(1e9, 0)); err != nil {
		t.Fatal(err)
	}
	r.want(Ask, `jq . a.json > a.json
		echo "" > a.json
		sed -ni s/a/b/ a.json
		cp -r old/. .
		rsync -a old/ ./
		tr a b < a.json > ./a.json
		cat a.json | sort | uniq > a.json
		(echo first; cat a.json) > a.json
		sort a.json | tee a.json
		git show HEAD:a.json > a.json
		mv a.json b.json
		ln -sf b.json a.json
		cp .env.example .env
		echo A=1 > .env
		rm .env
		cc -o main.c a.c
		tar cf main.c a.c`)
	r.want(Allow, `jq . a.json > b.json
		jq . a.json >> a.json
		cat a.json; echo a > a.json
		echo "$(sort a.json)" > a.json
		echo a.json > a.json
		sort a.json | sponge a.json
		grep a a.log > a.log
		mv a.json.new a.json
		mv new.tmp a.json
		jq . a.json > next && mv next a.json
		mv -n a.json b.json
		cp a.json b.json
		cp -r old/. new
		rsync -au old/ ./
		rsync -au --delay-updates old/ ./
		cat > a.json
		cp -n .env.example .env
		[ -f .env ] || cp .env.example .env
		if [[ ! -e .env ]]; then cp .env.example .env; fi
		echo A=1 >> .env
		echo A=1 > .env.local
		cc -o main main.c`)
}

// pack writes NAME.tar, NAME.tgz and NAME.zip into the project.
func (r *rig) pack(name string, members ...string) {
	var plain, squeezed, zipped bytes.Buffer
	gz := gzip.NewWriter(&squeezed)
	tars, zips := tar.NewWriter(io.MultiWriter(&plain, gz)), zip.NewWriter(&zipped)
	for _, member := range members {
		_ = tars.WriteHeader(&tar.Header{Name: member, Size: 3})
		file, _ := zips.CreateHeader(&zip.FileHeader{Name: member})
		_, _ = io.MultiWriter(tars, file).Write([]byte("old"))
	}
	_, _, _ = tars.Close(), gz.Close(), zips.Close()
	r.write("project/"+name+".tar", plain.String())
	r.write("project/"+name+".tgz", squeezed.String())
	r.write("project/"+name+".zip", zipped.String())
}

func TestATarThatEndsWithAZipIsListedAsATar(t *testing.T) {
	var inner, outer bytes.Buffer
	zips, tars := zip.NewWriter(&inner), tar.NewWriter(&outer)
	_, _ = zips.Create("A.class")
	zips.Close()
	for _, member := range []string{"main.go", "lib.jar"} {
		_ = tars.WriteHeader(&tar.Header{Name: member, Size: int64(inner.Len())})
		_, _ = tars.Write(inner.Bytes())
	}
	tars.Close()
	r := newRig(t)
	r.write("project/main.go", "edited")
	r.write("project/backup.tar", outer.String())
	r.want(Ask, "tar xf backup.tar")
}

func TestAnArchiveIsJudgedByWhereItsFilesLand(t *testing.T) {
	r := newRig(t)
	r.write("project/src/main.go", "edited")
	r.write("project/README.md", "edited")
	r.write("project/assets/a.svg", "old")
	r.write("project/dist/src/main.go", "built")
	r.write("project/a.tar.xz", "not listed")
	r.write(".bashrc", "mine")
	r.pack("backup", "./src/main.go", "new.txt")
	r.pack("lib", "lib-1/README.md", "lib-1/a.c")
	r.pack("assets", "assets/a.svg")
	r.pack("hooks", ".git/hooks/pre-commit")
	r.pack("kit", "kit/.claude/settings.json")
	r.pack("dot", ".bashrc")
	r.pack("state", ".deskrig/config.toml")
	r.cfg.Policy.Roots = []string{"~"}
	r.want(Ask, `tar xf backup.tar
		tar -xzf backup.tgz src
		tar xfC backup.tgz .
		unzip -o backup.zip
		7z x -y backup.zip
		jar xf backup.zip
		python3 -m zipfile -e backup.zip .
		tar xf lib.tgz --strip-components=1
		unzip -jo lib.zip
		tar xf hooks.tgz
		unzip kit.zip -d new
		tar xf dot.tar -C ~
		cd /opt && unzip ~/project/lib.zip
		7z x lib.7z -o/opt/lib
		tar xf a.tar.xz
		curl -L https://example.com/a.tgz | tar xz
		curl -L https://example.com/a.tgz | tar xz README.md
		curl -LO https://example.com/lib.tgz && tar xf lib.tgz
		tar xPf lib.tgz`)
	r.want(Deny, "unzip -o state.zip -d ~")
	r.want(Allow, `tar xf lib.tgz
		unzip lib.zip
		tar xf lib.tar -C ~
		unzip -o assets.zip
		tar xf backup.tar new.txt
		tar xkf backup.tgz
		unzip -n backup.zip
		unzip -l backup.zip
		tar xOf backup.tgz
		tar xf backup.tgz -C dist
		tar xf kit.tgz -C "$TMPDIR"
		tar xf a.tar.xz -C /tmp
		mkdir lib && tar xf a.tar.xz -C lib
		curl -L https://example.com/a.tgz | tar xz tool`)
	r.wantIn("pwsh", Ask, "Expand-Archive backup.zip . -Force")
	r.wantIn("pwsh", Allow, "Expand-Archive backup.zip .")

	many := make([]string, maxEntriesSeen+1)
	for i := range many {
		many[i] = fmt.Sprint("many/", i)
	}
	r.pack("many", many...)
	r.pack("enough", many[1:]...)
	r.want(Ask, "tar xf many.tgz\nunzip many.zip")
	r.want(Allow, "tar xf enough.tgz\nunzip enough.zip\ntar xf many.tgz -C new")
	r.cfg.Policy.Mode = config.Trusted
	r.want(Allow, "tar xf backup.tar\ntar xf a.tar.xz")
}

// Whatever a file holds, unpacking it over a project is either listed or asked about.
func FuzzArchive(f *testing.F) {
	r := newRig(f)
	r.write("project/README.md", "edited")
	r.pack("seed", "README.md")
	for _, name := range []string{"seed.tar", "seed.tgz", "seed.zip"} {
		data, err := os.ReadFile(filepath.Join(r.caller.Dir, name))
		if err != nil {
			f.Fatal(err)
		}
		f.Add(data)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		harmful := false
		err := new(judge).listArchive(r.write("project/a", string(data)), func(name string, size int64, _ time.Time) {
			harmful = harmful || name == "README.md" && size != int64(len("edited"))
		})
		if (harmful || err != nil) && r.check(r.command("tar xf a")).Decision() == Allow {
			t.Errorf("it is allowed; listing gives %v", err)
		}
	})
}
