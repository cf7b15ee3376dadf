package hostmem

import (
	"fmt"
	"io/fs"
	"math"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"
	"sync"

	"golang.org/x/sys/unix"
)

func fits(size, written uint64) error {
	if size > 0 {
		// A trial mapping meets every rule that the allocator's own would.
		trial, err := unix.Mmap(-1, 0, int(size+headroom), unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANON)
		if err != nil {
			return &Error{size, addressLimit().String()}
		}
		_ = unix.Munmap(trial) // It fails only for what is not mapped.
	}
	if _, resident := usage(); written > 0 && written+headroom > memoryLimit().less(resident) {
		return &Error{written, memoryLimit().String()}
	}
	return nil
}

// room is how much the process can still grow.
func room() uint64 {
	mapped, resident := usage()
	return min(addressLimit().less(mapped), memoryLimit().less(resident))
}

// usage returns the bytes that the process has mapped, and those of its own that are in memory.
func usage() (mapped, resident uint64) {
	var shared uint64
	text, _ := os.ReadFile("/proc/self/statm")
	_, _ = fmt.Sscan(string(text), &mapped, &resident, &shared)
	page := uint64(os.Getpagesize())
	return mapped * page, (resident - shared) * page
}

type limit struct {
	bytes uint64
	name  string
}

func (l limit) less(used uint64) uint64 { return l.bytes - min(used, l.bytes) }

func (l limit) String() string {
	if l.bytes == math.MaxUint64 {
		return l.name
	}
	return fmt.Sprintf("%s, %d MiB", l.name, l.bytes>>20)
}

func addressLimit() limit {
	least := limit{math.MaxUint64, "what the system will commit"}
	for resource, name := range map[int]string{unix.RLIMIT_AS: "ulimit -v", unix.RLIMIT_DATA: "ulimit -d"} {
		var l unix.Rlimit
		if unix.Getrlimit(resource, &l) == nil && l.Cur < least.bytes {
			least = limit{l.Cur, name}
		}
	}
	return least
}

var memoryLimit = sync.OnceValue(func() limit {
	var system unix.Sysinfo_t
	if unix.Sysinfo(&system) != nil {
		return limit{bytes: math.MaxUint64}
	}
	return lowestLimit(os.DirFS("/"), uint64(system.Totalram)*uint64(system.Unit), uint64(system.Totalswap)*uint64(system.Unit))
})

// lowestLimit looks at the process's cgroup and those above it, in both versions.
func lowestLimit(root fs.FS, ram, swap uint64) limit {
	number := func(dir, name string) uint64 {
		text, _ := fs.ReadFile(root, path.Join("sys/fs/cgroup", dir, name))
		if n, err := strconv.ParseUint(strings.TrimSpace(string(text)), 10, 63); err == nil {
			return n
		}
		return math.MaxUint64
	}
	machine, both := ram+swap, ram+swap
	groups, _ := fs.ReadFile(root, "proc/self/cgroup")
	for line := range strings.Lines(string(groups)) {
		fields := strings.SplitN(strings.TrimSpace(line), ":", 3)
		if len(fields) < 3 {
			continue
		}
		for dir := path.Join("/", fields[2]); ; dir = path.Dir(dir) {
			if fields[1] == "" {
				ram, swap = min(ram, number(dir, "memory.max")), min(swap, number(dir, "memory.swap.max"))
			} else if slices.Contains(strings.Split(fields[1], ","), "memory") {
				ram, both = min(ram, number("memory"+dir, "memory.limit_in_bytes")), min(both, number("memory"+dir, "memory.memsw.limit_in_bytes"))
			}
			if dir == "/" {
				break
			}
		}
	}
	both = min(both, ram+swap)
	if both < machine {
		return limit{both, "its cgroup's memory"}
	}
	return limit{machine, "its memory and swap"}
}
