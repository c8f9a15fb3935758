package policy

const (
	dropsData         = "drops a database or its data"
	losesEdits        = "discards changes that are not committed"
	movesBranch       = "resets a branch, whose own commits are then on none"
	losesRemote       = "overwrites or deletes history on the remote"
	losesCloud        = "deletes remote resources"
	losesVolume       = "deletes containers' data"
	publishes         = "publishes a release, which cannot be taken back"
	deleteRequest     = `(?m)^(-\w*X|--request=)?(?-i:DELETE)$`
	gitPushValueFlags = "-o --push-option --repo --receive-pack --exec"

	stopsServer = "stops a service that Deskrig may not have started; process_stop ends those that it did"
)

// rules are for the programs of Unix, and those that are the same everywhere.
var rules = []rule{
	// Disks and the system.
	{
		match: "mkfs.ext*|mke2fs|wipefs ... /dev/*", unless: "-n|--no-act", valueFlags: "-L -t -O -E",
		catastrophic: true, effect: erasesDisk,
		example: "mkfs.ext4 /dev/sdb1", harmless: "mkfs.ext4 -n /dev/sdb1",
	},
	{
		match:        "mkfs|mkfs.*fs|mkfs.*fat|mkfs.msdos|mkfs.minix|mkswap|blkdiscard|newfs* ... /dev/*",
		catastrophic: true, effect: erasesDisk,
		example: "mkfs.vfat -n STICK /dev/sdb1", harmless: "mkfs.vfat disk.img",
	},
	{
		match:        "diskutil erase*|zeroDisk|secureErase|partitionDisk|reformat",
		catastrophic: true, effect: "erases a disk",
		example: "diskutil eraseDisk APFS x disk2", harmless: "diskutil list",
	},
	{
		match: "fdisk|sfdisk|cfdisk|gdisk|sgdisk|parted ... /dev/*", unless: "-l|--list|-p|print",
		effect:  "changes a disk's partitions",
		example: "parted /dev/sda rm 1", harmless: "fdisk -l /dev/sda",
	},
	{
		match:   "zfs|zpool destroy|rollback",
		effect:  "destroys a file system",
		example: "zfs destroy tank/a", harmless: "zfs list",
	},
	{
		match:   "lvremove|vgremove|pvremove",
		effect:  "destroys a volume",
		example: "lvremove vg/a",
	},
	{
		match:   "cryptsetup luksFormat|luksErase|erase",
		effect:  "destroys a volume",
		example: "cryptsetup luksFormat /dev/sdb", harmless: "cryptsetup status a",
	},
	{
		match:   "shred",
		effect:  "destroys a file for good",
		example: "shred a.txt",
	},
	{
		match: "shutdown|reboot|halt|poweroff", unless: "-c",
		effect:  "stops the machine",
		example: "shutdown -h now", harmless: "shutdown -c",
	},
	{
		match:   "init|telinit 0|1|6",
		effect:  "stops the machine",
		example: "init 0",
	},
	{
		match:   "systemctl stop|*restart|kill|disable|mask|isolate|reboot|poweroff|halt|kexec|suspend|hibernate|rescue|emergency",
		effect:  "stops a service or the machine",
		example: "systemctl --user stop a", harmless: "systemctl status stop",
	},
	{
		match:   "service|rc-service * stop|restart",
		effect:  "stops a service",
		example: "service nginx stop", harmless: "service nginx status",
	},
	{
		match:   "launchctl bootout|unload|remove|stop|kill|disable|reboot",
		effect:  "stops a service",
		example: "launchctl bootout gui/501",
	},
	{
		match: "pkill|killall|killall5", unless: "-0|--list",
		effect:  "ends processes by name, also those that Deskrig did not start; process_stop ends those that it did",
		example: "pkill node", harmless: "pkill -0 node",
	},
	{
		match:   "fuser -k",
		effect:  "ends whatever holds a port or file; process_stop ends what Deskrig started",
		example: "fuser -k 3000/tcp", harmless: "fuser 3000/tcp",
	},
	{
		match:   "tmux kill-server",
		effect:  "ends every tmux session",
		example: "tmux kill-server", harmless: "tmux ls",
	},
	{
		match:   "loginctl terminate-*|kill-*",
		effect:  "ends a login with all its programs",
		example: "loginctl terminate-user ann", harmless: "loginctl list-users",
	},
	{
		match:   "brew services stop|restart|kill",
		effect:  stopsServer,
		example: "brew services stop redis", harmless: "brew services start redis",
	},
	{
		match:   "pm2|supervisorctl stop|delete|restart all",
		effect:  stopsServer,
		example: "pm2 delete all", harmless: "pm2 restart api",
	},
	{
		match:   "pm2|supervisorctl|redis-cli|valkey-cli|mysqladmin kill|shutdown|SHUTDOWN",
		effect:  stopsServer,
		example: "redis-cli shutdown nosave", harmless: "redis-cli get shutdown",
	},
	{
		match:   "nginx|openresty|httpd|apache2|apachectl|apache2ctl -s|-k ... stop|quit|restart|graceful-stop",
		effect:  stopsServer,
		example: "nginx -c a.conf -s stop", harmless: "nginx -s reload",
	},
	{
		match:   "pg_ctl|pg_ctlcluster ... stop|restart|kill",
		effect:  stopsServer,
		example: "pg_ctl -D data -w stop", harmless: "pg_ctl -D data reload",
	},
	{
		match:   "mongod --shutdown",
		effect:  stopsServer,
		example: "mongod --dbpath a --shutdown", harmless: "mongod --dbpath a",
	},
	{
		match:   "swapoff|rmmod",
		effect:  "takes memory or a driver from the running system",
		example: "swapoff -a", harmless: "swapon --show",
	},
	{
		match:   "modprobe|sysctl -r|--remove|-w|--write",
		effect:  "changes the running kernel",
		example: "sysctl -w vm.swappiness=0", harmless: "sysctl -n hw.ncpu",
	},
	{
		match:   "mount",
		text:    `\bremount\b`,
		effect:  "changes a file system that is in use",
		example: "mount -o remount,ro /", harmless: "mount",
	},
	{
		match:   "ip l|link|a|addr|address|r|route ... down|del|delete|flush",
		effect:  "cuts the network",
		example: "ip link set eth0 down", harmless: "ip route show",
	},
	{
		match:   "ifconfig|nmcli ... down|off|delete",
		effect:  "cuts the network",
		example: "nmcli networking off", harmless: "ifconfig -a",
	},
	{
		match:   "journalctl --vacuum-*",
		effect:  "deletes the system's logs",
		example: "journalctl --vacuum-time=1s", harmless: "journalctl -u a",
	},
	{
		match: "gpg* --delete-secret-keys|--delete-secret-and-public-keys|--export-secret-keys", unless: "--export",
		effect:  "deletes or prints a private key",
		example: "gpg --delete-secret-keys a", harmless: "gpg --export a",
	},
	{
		match:   "security delete-*|dump-keychain",
		effect:  "deletes or prints stored credentials",
		example: "security delete-keychain a", harmless: "security find-identity",
	},
	{
		match: "restic|borg forget|prune|delete", unless: "-n", valueFlags: "-r --repo -H --host --tag -a -P",
		effect:  "deletes backups",
		example: "restic forget --keep-last 1", harmless: "restic snapshots",
	},
	{
		match:   "btrfs subvolume delete",
		effect:  "destroys a file system",
		example: "btrfs subvolume delete a", harmless: "btrfs subvolume list /",
	},
	{
		match: "crontab", unless: "-l|-e", valueFlags: "-u",
		effect:  "replaces or removes the crontab",
		example: "crontab -r", harmless: "crontab -l",
	},
	{
		match:   "userdel|deluser|groupdel",
		effect:  "removes an account",
		example: "userdel ann",
	},
	{
		match:   "iptables|ip6tables -F|--flush",
		effect:  "drops the firewall's rules",
		example: "iptables -F", harmless: "iptables -L",
	},
	{
		match:   "nft|ufw flush|reset|disable",
		effect:  "drops the firewall's rules",
		example: "ufw reset", harmless: "ufw status",
	},
	{
		match: "apt|apt-get|dnf|yum|zypper|snap remove|purge|erase", unless: "-s|--simulate", valueFlags: "-o -t -c",
		effect:  "removes system packages",
		example: "apt-get -y purge a", harmless: "apt-get install -y a",
	},
	{
		match:   "dpkg|rpm|pacman -r|-P|-R|-e|--purge|--remove|--erase",
		effect:  "removes system packages",
		example: "pacman -Rns a", harmless: "dpkg -l",
	},
	{
		match:   "brew uninstall|remove -f|--force|--zap",
		effect:  "removes a package with its data",
		example: "brew uninstall --zap a", harmless: "brew install a",
	},
	{
		match:   "conda|mamba|micromamba env remove",
		effect:  "removes an environment",
		example: "conda env remove -n a", harmless: "conda env list",
	},
	{
		match: "usermod -L|--lock|-G|--groups", unless: "-a|--append", valueFlags: "-G --groups",
		effect:  "locks an account or replaces its groups",
		example: "usermod -G docker ann", harmless: "usermod -aG docker ann",
	},
	{
		match: "passwd|chpasswd", unless: "-S|--status",
		effect:  "changes an account's password",
		example: "passwd -d ann", harmless: "passwd -S",
	},
	{
		match:   "umount -f|--force|-a|-l",
		effect:  "unmounts a file system that is in use",
		example: "umount -f /mnt", harmless: "umount /mnt",
	},
	{
		match:   "chmod -R|--recursive 0|000|0000|777|0777|a-r*",
		effect:  "replaces the mode of every file in a tree",
		example: "chmod -R 000 .", harmless: "chmod -R go-w .",
	},
	{
		match:   "history -c",
		effect:  "clears the shell's history",
		example: "history -c", harmless: "history",
	},
	{
		match:   "deskrig connect|disconnect",
		effect:  "changes the configs of agents",
		example: "deskrig connect", harmless: "deskrig connect --dry-run",
	},

	// Git.
	{
		match:   "git reset --hard",
		effect:  losesEdits,
		example: "git -C a reset --hard", harmless: "git reset --soft HEAD~1",
	},
	{
		match: "git clean", unless: "-n", valueFlags: "-e --exclude",
		effect:  "deletes files that git has no copy of",
		example: "git clean -fdx", harmless: "git clean -nd",
	},
	{
		match:   "git checkout|switch -f|--force|--discard-changes",
		effect:  losesEdits,
		example: "git checkout -f main", harmless: "git switch main",
	},
	{
		match:   "git checkout --",
		effect:  losesEdits,
		example: "git checkout -- gone.txt", harmless: "git checkout main",
	},
	{
		match: "git checkout", onFile: true, unless: "-b|-B|--ours|--theirs",
		effect:  losesEdits,
		example: "git checkout README.md", harmless: "git checkout docs",
	},
	{
		match: "git checkout * *", unless: "-b|-B|--orphan|--ours|--theirs",
		effect:  losesEdits,
		example: "git checkout HEAD~1 docs", harmless: "git checkout -b a origin/a",
	},
	{
		match:   "git checkout|restore --ours|--theirs ... .",
		effect:  losesEdits,
		example: "git checkout --theirs .", harmless: "git checkout --theirs README.md",
	},
	{
		match:   "git checkout|switch * * -B|-C|--force-create",
		effect:  movesBranch,
		example: "git checkout -B main origin/main", harmless: "git -C a checkout -b a origin/a",
	},
	{
		match:   "git branch * * -f|--force|-M|-C",
		effect:  movesBranch,
		example: "git branch -f main HEAD~5", harmless: "git branch -M main",
	},
	{
		match: "git apply -R|--reverse", unless: "--check|--cached",
		text:    `[\x10-\x12]`,
		effect:  losesEdits,
		example: "git diff | git apply -R", harmless: "git apply -R fix.patch",
	},
	{
		match:   "git submodule|lfs update|prune -f|--force",
		effect:  losesEdits,
		example: "git submodule update --force", harmless: "git submodule update --init",
	},
	{
		match:   "hg update|up|checkout -C|--clean",
		effect:  losesEdits,
		example: "hg update -C", harmless: "hg update",
	},
	{
		match:   "gh pr close -d|--delete-branch",
		effect:  losesRemote,
		example: "gh pr close 1 -d", harmless: "gh pr merge 1 -d",
	},
	{
		match:   "gh repo sync --force",
		effect:  losesRemote,
		example: "gh repo sync --force", harmless: "gh repo sync",
	},
	{
		match: "git checkout-index -f|--force", unless: "--prefix",
		effect:  losesEdits,
		example: "git checkout-index -af", harmless: "git checkout-index -af --prefix=out/",
	},
	{
		match:   "git read-tree --reset -u",
		effect:  losesEdits,
		example: "git read-tree --reset -u HEAD", harmless: "git read-tree HEAD",
	},
	{
		match: "git config * * --global|--system", unless: "--get*|get|list",
		effect:  "changes the git config of every project",
		example: "git config --global core.hooksPath a", harmless: "git config --global user.name",
	},
	{
		match: "git restore", unless: "--staged|-S|--ours|--theirs", valueFlags: "-s --source",
		effect:  losesEdits,
		example: "git restore a.txt", harmless: "git restore --staged a.txt",
	},
	{
		match:   "git restore --worktree|-W",
		effect:  losesEdits,
		example: "git restore -SW a.txt",
	},
	{
		match: "git rm -f|--force", unless: "--cached|-n",
		effect:  losesEdits,
		example: "git rm -rf .", harmless: "git rm -rf --cached .",
	},
	{
		match:   "git worktree remove -f|--force",
		effect:  losesEdits,
		example: "git worktree remove -f a", harmless: "git worktree remove a",
	},
	{
		match:   "git submodule deinit -f|--force",
		effect:  losesEdits,
		example: "git submodule deinit -f a", harmless: "git submodule deinit a",
	},
	{
		match:   "svn|hg|jj revert|purge|strip|abandon",
		effect:  losesEdits,
		example: "svn revert -R .", harmless: "hg status",
	},
	{
		match: "git push -f|--force|--force-with-lease|--mirror|-d|--delete|--prune", unless: "-n",
		valueFlags: gitPushValueFlags,
		effect:     losesRemote,
		example:    "git push -uf origin a", harmless: "git push --follow-tags",
	},
	{
		match: "git push ... +*|:*", unless: "-n", valueFlags: gitPushValueFlags,
		effect:  losesRemote,
		example: "git push origin +a/b", harmless: "git push origin a:b",
	},
	{
		match:   "git branch -D",
		effect:  "deletes a branch even if it is not merged",
		example: "git branch -D a", harmless: "git branch -d a",
	},
	{
		match:   "git branch -d|--delete -f|--force",
		effect:  "deletes a branch even if it is not merged",
		example: "git branch --delete --force a",
	},
	{
		match:   "git stash drop|clear",
		effect:  "discards stashed changes",
		example: "git stash drop", harmless: "git stash push -m clear",
	},
	{
		match:   "git reflog expire|delete",
		effect:  "discards the way back to lost commits",
		example: "git reflog expire --all", harmless: "git reflog",
	},
	{
		match:   "git gc --prune=now|--prune=all",
		effect:  "discards the way back to lost commits",
		example: "git gc --prune=now", harmless: "git gc",
	},
	{
		match:   "git filter-branch|filter-repo|prune",
		effect:  "rewrites or discards history",
		example: "git filter-repo --path a", harmless: "git remote prune origin",
	},
	{
		match:   "git update-ref -d",
		effect:  "deletes a reference",
		example: "git update-ref -d refs/heads/a",
	},
	{
		match:   "gh|glab repo|release|secret|issue delete",
		effect:  losesCloud,
		example: "gh repo delete a/b", harmless: "gh repo view",
	},
	{
		match:   "gh|glab api",
		text:    `(?m)^(-X|--method=)?DELETE$`,
		effect:  losesCloud,
		example: "gh api -X DELETE repos/a/b", harmless: "gh api repos/a/b",
	},

	// Registries.
	{
		match:   "npm|pnpm|yarn|bun|deno|jsr|lerna|changeset|poetry|uv|hatch|flit|pdm|vsce|ovsx publish",
		effect:  publishes,
		example: "pnpm -r publish", harmless: "npm run publish-docs",
	},
	{
		match: "yarn|dart|flutter npm|pub publish", unless: "-n",
		effect:  publishes,
		example: "yarn npm publish", harmless: "dart pub publish --dry-run",
	},
	{
		match: "cargo publish", unless: "-n", valueFlags: "-p -F",
		effect:  publishes,
		example: "cargo publish -p a", harmless: "cargo publish -n",
	},
	{
		match:   "twine|gem|nuget|cabal|mix upload|push|hex.publish",
		effect:  publishes,
		example: "twine upload dist/a.whl", harmless: "twine check dist/a.whl",
	},
	{
		match:   "python*|dotnet|pod twine|nuget|trunk upload|push",
		effect:  publishes,
		example: "python3 -m twine upload a.whl", harmless: "dotnet publish -c Release",
	},
	{
		match:   "mvn|mvnw|gradle|gradlew|sbt ... deploy|release:perform|publish|*:publish|publishSigned",
		effect:  publishes,
		example: "./mvnw clean deploy", harmless: "./gradlew publishToMavenLocal",
	},
	{
		match:   "npm|pnpm|cargo|gem unpublish|deprecate|yank",
		effect:  "withdraws a published package",
		example: "npm unpublish a", harmless: "npm pack",
	},

	// Containers and clouds.
	{
		match:   "docker|podman|nerdctl system|volume|container|pod prune|reset",
		effect:  losesVolume,
		example: "docker system prune -af", harmless: "docker image prune -f",
	},
	{
		match:   "docker|podman|nerdctl volume|machine|stack|service|secret rm|remove|reset",
		effect:  losesVolume,
		example: "docker volume rm a", harmless: "docker volume ls",
	},
	{
		match:   "docker|podman|nerdctl compose|container down|rm|remove -v|--volumes",
		effect:  losesVolume,
		example: "docker compose -f a.yml down -v", harmless: "docker compose down",
	},
	{
		match:   "docker-compose|podman-compose down|rm -v|--volumes",
		effect:  losesVolume,
		example: "docker-compose down --volumes",
	},
	{
		match:   "docker|podman|nerdctl rm -v|--volumes",
		effect:  losesVolume,
		example: "docker rm -fv db", harmless: "docker rm -f api",
	},
	{
		match:   "docker|podman|docker-compose ... up -V|--renew-anon-volumes",
		effect:  losesVolume,
		example: "docker compose up -dV", harmless: "docker compose up -d",
	},
	{
		match:   "docker|podman image prune -a|--all",
		effect:  "removes images that may not be built again",
		example: "docker image prune -af",
	},
	{
		match:   "docker|podman|nerdctl ... rm|rmi|kill|stop",
		text:    `^((container|image)\n)?(rmi?|kill|stop)\n[\s\S]*([\x10-\x12]|(?m:^(-a|--all)$))`,
		effect:  "ends or removes containers or images that it does not name",
		example: "docker rm -f $(docker ps -aq)", harmless: "docker rm -f api",
	},
	{
		match:   "kubectl|oc delete|drain",
		effect:  losesCloud,
		example: "kubectl -n a delete pvc b", harmless: "kubectl get pods",
	},
	{
		match:   "kubectl|oc replace|apply --force|--prune",
		effect:  losesCloud,
		example: "kubectl replace --force -f a.yml", harmless: "kubectl apply -f a.yml --force-conflicts",
	},
	{
		match:   "kubectl|oc scale --replicas=0",
		effect:  "stops a workload",
		example: "kubectl scale deploy a --replicas=0", harmless: "kubectl scale deploy a --replicas=2",
	},
	{
		match:   "helm|flux|istioctl uninstall|delete",
		effect:  losesCloud,
		example: "helm uninstall a", harmless: "helm list",
	},
	{
		match:   "terraform|tofu|terragrunt|pulumi|cdk|vagrant destroy",
		effect:  losesCloud,
		example: "terraform -chdir=a destroy", harmless: "terraform plan -destroy",
	},
	{
		match:   "terraform|tofu|terragrunt apply -auto-approve|--auto-approve|-destroy",
		effect:  "may replace or delete remote resources unseen",
		example: "terraform apply -auto-approve", harmless: "terraform apply plan.bin",
	},
	{
		match:   "terraform|tofu state rm|push",
		effect:  "discards infrastructure state",
		example: "terraform state rm a", harmless: "terraform state list",
	},
	{
		match: "aws * rm|rb|delete-*|terminate-*|stop-*|purge-*|batch-delete-*", unless: "--dryrun",
		effect:  losesCloud,
		example: "aws --profile a s3 rm s3://b/c", harmless: "aws s3 ls",
	},
	{
		match: "aws s3 sync --delete", unless: "--dryrun",
		effect:  losesCloud,
		example: "aws s3 sync . s3://b --delete", harmless: "aws s3 sync . s3://b",
	},
	{
		match:   "gcloud|az|doctl|gsutil|bq|eksctl|fly|flyctl|heroku|wrangler ... delete|delete-batch|destroy|rm|*:destroy|pg:reset",
		effect:  losesCloud,
		example: "gcloud sql instances delete a", harmless: "gcloud config list",
	},
	{
		match: "rclone sync|delete|purge", unless: "-n",
		effect:  losesCloud,
		example: "rclone purge a:b", harmless: "rclone copy . a:b",
	},
	{
		match:   "vercel|serverless|sls|sam|kind|minikube|virsh rm|remove|delete|destroy|undefine",
		effect:  "deletes a deployment, cluster or machine",
		example: "minikube delete", harmless: "vercel env ls",
	},
	{
		match:   "firebase|netlify *:delete|*:remove",
		effect:  losesCloud,
		example: "firebase firestore:delete -r a", harmless: "firebase projects:list",
	},
	{
		match:   "s3cmd|mc|etcdctl|azcopy rm|rb|del|remove",
		effect:  losesCloud,
		example: "s3cmd del s3://a/b", harmless: "s3cmd ls",
	},
	{
		match:   "kafka-topics* --delete",
		effect:  losesCloud,
		example: "kafka-topics.sh --delete --topic a", harmless: "kafka-topics.sh --list",
	},
	{
		match: "curl|http|https|xh",
		text:  deleteRequest, unlessText: `\b(localhost|127\.0\.0\.1)\b|(?m)^:\d`,
		effect:  losesCloud,
		example: "curl -XDELETE https://example.com/a/1", harmless: "curl -X DELETE localhost:3000/a/1",
	},
	{
		match:   "curl|http|https|xh",
		text:    deleteRequest + `[\s\S]*(:9200/|/_all\b)`,
		effect:  dropsData,
		example: "curl -X DELETE localhost:9200/a", harmless: "curl localhost:9200/_all",
	},
	{
		match: "dvc gc|destroy", unless: "--dry",
		effect:  "deletes versions of data",
		example: "dvc gc -w", harmless: "dvc pull",
	},
	{
		match:   "pass|gopass rm|remove",
		effect:  "deletes stored credentials",
		example: "pass rm -r work", harmless: "pass ls",
	},
	{
		match:   "pm clear|uninstall",
		effect:  "deletes an app's data",
		example: "adb shell pm clear a.b", harmless: "adb shell pm list packages",
	},

	// Databases.
	{
		match: "psql|pgcli|mysql|mariadb|sqlite3|duckdb|clickhouse-client|clickhouse|cockroach|cqlsh|" +
			"sqlcmd|mycli|litecli|usql|snowsql|turso|bq|wrangler",
		text: `\bdrop\s+(database|schema|table|keyspace|owned|column)\b|\btruncate\s+[\w"]|` +
			`\bdelete\s+from\s+[\w."` + "`" + `]+\s*(;|$|\n-)`,
		unless:  ":memory:",
		effect:  dropsData,
		example: "psql -c 'DELETE FROM users'", harmless: "psql -c 'DELETE FROM users WHERE id = 1'",
	},
	{
		match: "psql|pgcli|mysql|mariadb|sqlite3",
		text:  `\bupdate\s+\S+\s+set\b`, unlessText: "where",
		effect:  "changes every row of a table",
		example: "psql -c 'UPDATE a SET b = 1'", harmless: "psql -c 'UPDATE a SET b = 1 WHERE c'",
	},
	{
		match:   "pg_restore|mongorestore -c|--clean|--drop",
		effect:  dropsData,
		example: "pg_restore --clean a.dump", harmless: "pg_restore -l a.dump",
	},
	{
		match: "dropdb|pg_dropcluster|pg_resetwal", unless: "-n",
		effect:  dropsData,
		example: "dropdb app",
	},
	{
		match:   "mysqladmin drop",
		effect:  dropsData,
		example: "mysqladmin -u a drop app", harmless: "mysqladmin ping",
	},
	{
		match:   "redis-cli|valkey-cli",
		text:    `\bflush(all|db)\b`,
		effect:  dropsData,
		example: "redis-cli flushall", harmless: "redis-cli ping",
	},
	{
		match:   "redis-cli|valkey-cli",
		text:    `(?m)^(del|unlink)$[\s\S]*[\x10-\x12]`,
		effect:  dropsData,
		example: "redis-cli keys a | xargs redis-cli del", harmless: "redis-cli del a",
	},
	{
		match:   "mongo|mongosh",
		text:    `\.drop(Database)?\(|deleteMany\(\s*\{\s*\}`,
		effect:  dropsData,
		example: "mongosh --eval 'db.a.drop()'", harmless: "mongosh --eval 'db.a.find()'",
	},
	{
		match:   "prisma migrate reset",
		effect:  dropsData,
		example: "prisma migrate reset", harmless: "prisma migrate dev",
	},
	{
		match:   "prisma db push --force-reset|--accept-data-loss",
		effect:  dropsData,
		example: "npx prisma db push --force-reset", harmless: "prisma db push",
	},
	{
		match:   "flyway|liquibase|sequelize|sequelize-cli|typeorm clean|dropAll|drop-all|db:drop|db:migrate:undo:all|schema:drop",
		effect:  dropsData,
		example: "flyway clean", harmless: "flyway migrate",
	},
	{
		match:   "alembic downgrade base",
		effect:  dropsData,
		example: "alembic downgrade base", harmless: "alembic downgrade -1",
	},
	{
		match:   "python*|django-admin ... migrate * zero",
		effect:  dropsData,
		example: "python manage.py migrate shop zero", harmless: "python manage.py migrate shop 0002",
	},
	{
		match:   "knex|migrate ... migrate:rollback|down --all|-all",
		effect:  dropsData,
		example: "knex migrate:rollback --all", harmless: "knex migrate:rollback",
	},
	{
		match:   "dotnet ef database drop",
		effect:  dropsData,
		example: "dotnet ef database drop", harmless: "dotnet ef database update",
	},
	{
		match:   "supabase db reset",
		effect:  dropsData,
		example: "supabase db reset",
	},
	{
		match: "rails|rake|mix db:drop*|db:reset|db:purge|db:schema:load|db:migrate:reset|db:truncate_all|" +
			"db:seed:replant|ecto.drop|ecto.reset",
		effect:  dropsData,
		example: "rails db:drop", harmless: "rails db:migrate",
	},
	{
		match:   "python*|php *manage.py|artisan flush|reset_db|migrate:fresh|migrate:refresh|migrate:reset|db:wipe",
		effect:  dropsData,
		example: "php artisan migrate:fresh", harmless: "python manage.py migrate",
	},

	// Code in the command itself.
	{
		match: "python*|node|deno|bun|ruby|perl|php",
		text: `\brmtree\b|\bremove_tree\b|\brm_rf?\b|\b(rm|rmdir|remove)(Sync)?\([^\n]*recursive|` +
			`(system|exec|run|call|popen|spawn)\w*\W+rm\W+-\w*r|\b(os\.remove|unlink\w*)[("' ]+(glob|/[^t]|~)`,
		effect:  "removes files from code, which cannot be followed",
		example: `python3 -c 'import shutil; shutil.rmtree("a")'`, harmless: `python3 -c 'print("rm -rf a")'`,
	},
}
