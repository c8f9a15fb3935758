//go:build unix

package policy

import "testing"

// projects says which project has each port or process.
type projects map[int]string

func (p projects) ProjectOnPort(port int) string   { return p[port] }
func (p projects) ProjectOfProcess(pid int) string { return p[pid] }

func TestStoppingOnesOwnServerDoesNotAsk(t *testing.T) {
	r := newRig(t)
	r.policy.Servers = projects{6379: r.caller.Project, 6390: r.caller.Project, 6391: "/another", 4242: r.caller.Project}
	r.write("project/data/postmaster.pid", "4242\n/data\n")
	r.write("project/data/mongod.lock", "4242\n")
	r.write("project/other/postmaster.pid", "77\n")
	r.want(Allow, `
		redis-cli shutdown
		redis-cli -h 127.0.0.1 -p 6390 shutdown nosave
		valkey-cli -u redis://localhost:6390/0 SHUTDOWN
		mysqladmin -h127.0.0.1 --port=6390 shutdown
		pg_ctl -D data stop
		mongod --dbpath=data --shutdown`)
	r.want(Ask, `
		redis-cli -p 6391 shutdown
		redis-cli -p 6392 shutdown
		redis-cli -p 6390 -p 6391 shutdown
		redis-cli -p "$(cat port)" shutdown
		redis-cli -h db.example -p 6390 shutdown
		redis-cli -u redis://db.example:6390 shutdown
		redis-cli -s other.sock shutdown
		ssh box redis-cli shutdown
		docker exec db redis-cli shutdown
		kubectl exec db -- redis-cli shutdown
		redis-cli -p 6390 flushall
		mysqladmin -P 6390 shutdown
		pg_ctl -D other stop
		pg_ctl -D data kill TERM 77
		pg_ctl stop`)
}
