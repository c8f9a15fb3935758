package tree

import "golang.org/x/sys/unix"

// TellsExits reports whether AwaitExit is sure to learn a code. kqueue(2) promises
// that only to a parent.
func TellsExits() bool { return false }

// AwaitExit waits for the end of a process that is not this one's child.
func (p Process) AwaitExit() (code int, known bool) {
	queue, err := unix.Kqueue()
	if err != nil {
		p.pollExit()
		return 0, false
	}
	defer unix.Close(queue)
	events := []unix.Kevent_t{{
		Ident: uint64(p.PID), Filter: unix.EVFILT_PROC, Flags: unix.EV_ADD, Fflags: unix.NOTE_EXIT | unix.NOTE_EXITSTATUS,
	}}
	_, err = unix.Kevent(queue, events, nil, nil)
	if now, _ := inspect(p.PID); err != nil || now.Process != p {
		p.pollExit()
		return 0, false
	}
	for err = unix.EINTR; err == unix.EINTR; {
		_, err = unix.Kevent(queue, nil, events, nil)
	}
	return ExitCode(unix.WaitStatus(events[0].Data)), err == nil
}
