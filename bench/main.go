// Bench measures Deskrig beside its peers, in one run, with one client and the
// same inputs, and prints Markdown tables. Every reply is checked.
//
//	go run ./bench [-rows start,terminal] [-quick] [-no-peers] [-write]
//	go run ./bench -redraw
//
// A run's samples are kept in .build/bench.json.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"os"
	"slices"
	"strings"
	"time"
)

// area is a group of rows. Its limit is several times what it takes, and only
// keeps a hang from holding up the others.
type area struct {
	name  string
	run   func(*bench)
	limit time.Duration
}

func areas() []area {
	return []area{
		{"start", startRows, 2 * time.Minute},
		{"terminal", terminalRows, 5 * time.Minute},
		{"recovery", recoveryRows, 5 * time.Minute},
		{"files", filesRows, 4 * time.Minute},
		{"history", historyRows, 6 * time.Minute},
		{"process", processRows, 3 * time.Minute},
		{"worktree", worktreeRows, 4 * time.Minute},
		{"agents", agentRows, 3 * time.Minute},
		{"desktop", desktopRows, 4 * time.Minute},
		{"page", pageRows, 3 * time.Minute},
		{"review", reviewRows, 2 * time.Minute},
		{"relay", relayRows, time.Minute},
		{"voice", voiceRows, 4 * time.Minute},
		{"hosts", hostRows, 2 * time.Minute},
		{"tools", toolRows, 4 * time.Minute},
		{"companion-tools", companionToolRows, 4 * time.Minute},
		{"jobs", jobRows, 3 * time.Minute},
	}
}

func main() {
	log.SetFlags(0)
	var names []string
	for _, a := range areas() {
		names = append(names, a.name)
	}
	rows := flag.String("rows", strings.Join(names, ","), "the groups of rows to measure")
	quick := flag.Bool("quick", false, "take a fifth of the samples")
	noPeers := flag.Bool("no-peers", false, "measure Deskrig and the floors only")
	write := flag.Bool("write", false, "rewrite the tables of docs/performance.md, and its chart")
	amend := flag.Bool("amend", false, "keep the last run's other groups")
	redraw := flag.Bool("redraw", false, "as -write, from the last run, without measuring")
	echo := flag.Bool("echo", false, "be the server that does nothing, which is the floor of a call")
	flag.Parse()
	if *echo {
		serveEcho()
		return
	}

	chosen := strings.Split(*rows, ",")
	for _, name := range chosen {
		if !slices.Contains(names, name) {
			log.Fatalf("There are no rows named %q. Use: %s.", name, strings.Join(names, ", "))
		}
	}
	results := newRun()
	if *amend || *redraw {
		check(results.load())
	}
	failed := false
	if !*redraw {
		skipPythonShim()
		installPeers()
		fmt.Println(rowsHeading)
		for _, a := range areas() {
			if slices.Contains(chosen, a.name) {
				g := a.measure(*quick, !*noPeers)
				g.Again, failed = *amend, failed || len(g.Failures) > 0
				results.put(g, names)
				check(results.save())
			}
		}
	}
	fmt.Print("\n", results.toolTable(), "\n", results.jobTable(), "\n", results.summary())
	if *write || *redraw {
		check(results.publish())
	}
	if failed {
		os.Exit(1)
	}
}

func (a area) measure(quick, peers bool) *group {
	expired, cancel := context.WithTimeout(context.Background(), a.limit)
	defer cancel()
	b, began := &bench{quick: quick, peers: peers, group: &group{Name: a.name, Quick: quick}, expired: expired}, time.Now()
	if b.part(a.run); expired.Err() != nil {
		b.Errorf("The group was stopped after %s.", a.limit)
	}
	b.group.close(time.Since(began))
	log.Printf("(%s: %.0f s)", a.name, b.group.Seconds)
	return b.group
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
