package main

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"sync"
)

// streams keeps inherited descriptors by number, since the collector would close them.
var streams sync.Map

// openStream returns the process's own descriptor that a name stands for, or nil.
// Writing there keeps what the shell has set up, such as appending to a log.
func openStream(name string, info fs.FileInfo) *os.File {
	for _, standard := range []*os.File{os.Stdout, os.Stderr} {
		if own, err := standard.Stat(); err == nil && os.SameFile(info, own) {
			return standard
		}
	}
	folder, last := filepath.Split(descriptorLink(name))
	number, err := strconv.Atoi(last)
	if err != nil || !info.Mode().IsRegular() || folder != "/dev/fd/" && folder != fmt.Sprintf("/proc/%d/fd/", os.Getpid()) {
		return nil
	}
	stream, _ := streams.LoadOrStore(number, sync.OnceValue(func() *os.File { return os.NewFile(uintptr(number), name) }))
	return stream.(func() *os.File)()
}

var descriptorPath = regexp.MustCompile(`^/(dev|proc/\d+(/task/\d+)?)/fd/\d+$`)

// descriptorLink returns the entry for a process's descriptor that a name leads to, or "".
func descriptorLink(name string) string {
	for range maxLinks {
		folder, _ := filepath.EvalSymlinks(folderOf(name) + ".")
		name = filepath.Join(folder, filepath.Base(name))
		if descriptorPath.MatchString(name) {
			return name
		}
		target, err := os.Readlink(name)
		if err != nil {
			break
		}
		name = target
		if !filepath.IsAbs(target) {
			name = filepath.Join(folder, target)
		}
	}
	return ""
}
