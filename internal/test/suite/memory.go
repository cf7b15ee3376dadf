//go:build linux

package suite

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strconv"
	"syscall"
	"time"
)

var errMemory = errors.New("out of memory")

// capMemory cancels a test when a process of its group holds more than limit bytes. No rlimit
// would do: the GPU's memory is a shared file, and drivers reserve far more than they touch.
func capMemory(ctx context.Context, cancel context.CancelCauseFunc, group int, limit int64) {
	for tick := time.Tick(250 * time.Millisecond); ; {
		select {
		case <-ctx.Done():
			return
		case <-tick:
			if largestResident(group) > limit {
				cancel(errMemory)
			}
		}
	}
}

// largestResident is the most bytes that a process of a group has in memory.
func largestResident(group int) (most int64) {
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		pid, _ := strconv.Atoi(entry.Name())
		if its, _ := syscall.Getpgid(pid); its != group {
			continue
		}
		var size, pages int64
		statm, _ := os.ReadFile("/proc/" + entry.Name() + "/statm") // It may have ended.
		_, _ = fmt.Sscan(string(statm), &size, &pages)
		most = max(most, pages*int64(os.Getpagesize()))
	}
	return most
}
