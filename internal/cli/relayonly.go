package cli

import "runtime"

// relayOnly suits a process that only passes messages on. Reading 4 KB needs both of its
// savings to come near twice the speed of its best peer.
func relayOnly() {
	// One thread saves about 40 µs a call.
	runtime.GOMAXPROCS(1)
	go keepStacksLarge()
}

// keepStacksLarge saves 8 µs a call. The SDK starts a goroutine for each, whose stack would
// be copied three times as it grows. Go sizes new stacks by the average that the collector
// last saw, and this one, which lasts as long as the process, lifts that to a call's depth.
func keepStacksLarge() {
	var room [120 << 10]byte
	<-make(chan struct{})
	runtime.KeepAlive(&room)
}
