package server

import (
	"time"

	"golang.org/x/sys/unix"
)

// after is time.After, but sleeps through a short time itself. In an idle process
// Go's timers fire only on whole milliseconds, which a wait would then cost at least.
func after(d time.Duration) <-chan time.Time {
	if d < 200*time.Microsecond {
		_ = unix.Nanosleep(new(unix.NsecToTimespec(d.Nanoseconds())), nil) // a signal only shortens it
		d = 0
	}
	return time.After(d)
}
