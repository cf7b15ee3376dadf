package dirty

import (
	"errors"
	"fmt"
	"sync/atomic"
	"unsafe"

	"golang.org/x/sys/windows"

	"github.com/wavelift/wavelift/internal/memory"
)

// writeLog is a ring that the client's exception handler fills: see docs/protocol.md.
// Nothing in it is waited for, since an emulator may suspend a thread at any point.
type writeLog struct {
	count   atomic.Uint64
	entries [logEntries]atomic.Uint64
}

const logEntries = 1<<16 - 1

// An entry's fields, from its low bits up.
const (
	entryDone      = 1 << 0
	entrySizeShift = 1 // 7 bits, in pages
	entryPageShift = 8 // 36 bits
	entryLapShift  = 44
)

// logReader protects another process's pages, which that process opens by itself.
type logReader struct {
	process windows.Handle
	log     *writeLog
	next    uint64 // the first entry that is not known to be done
}

// Process is the client's. It must stay open while there is tracking.
type Process = windows.Handle

// Start has Track use the log in a section of another process. The caller keeps the handle.
func (p *Pages) Start(descriptor uintptr, client Process) error {
	return p.start(func() (system, error) {
		address, err := windows.MapViewOfFile(windows.Handle(descriptor), windows.FILE_MAP_READ, 0, 0, unsafe.Sizeof(writeLog{}))
		if err != nil {
			return nil, fmt.Errorf("the handle is not of a file mapping of %d bytes: %w", unsafe.Sizeof(writeLog{}), err)
		}
		return &logReader{process: client, log: (*writeLog)(unsafe.Add(nil, address))}, nil
	})
}

// StartHere fails: Go takes a write fault for a bug.
func (p *Pages) StartHere() error {
	return errors.New("a Go program cannot catch its own stores on Windows")
}

func (l *logReader) setProtection(r memory.Range, protection uint32) error {
	return windows.VirtualProtectEx(l.process, uintptr(r.Start), uintptr(r.Size), protection, new(uint32))
}

func (l *logReader) protect(r memory.Range) error { return l.setProtection(r, windows.PAGE_READONLY) }

func (l *logReader) release(r memory.Range) { _ = l.setProtection(r, windows.PAGE_READWRITE) }

func (l *logReader) reprotect(r memory.Range) error { return l.protect(r) }

func (l *logReader) collect([]view) (written, lost memory.Set) { return l.read(), nil }

// read returns the pages that the handler has opened, or is opening.
func (l *logReader) read() (opened memory.Set) {
	first, end := l.next, l.log.count.Load()
	if end-first > logEntries/2 { // Only the newest can be unfinished.
		first, l.next, opened = end-logEntries/2, end-logEntries/2, memory.Set{memory.All}
	}
	for n := first; n != end; n++ {
		entry := l.log.entries[n%logEntries].Load()
		if entry>>entryLapShift != (n/logEntries+1)%(1<<(64-entryLapShift)) {
			continue // Its pages are still protected.
		}
		opened.Add(memory.Range{Start: memory.Cut(entry >> entryPageShift * pageBytes), Size: entry >> entrySizeShift & 127 * pageBytes})
		if entry&entryDone != 0 && n == l.next {
			l.next++
		}
	}
	if l.log.count.Load()-first > logEntries { // Some were overwritten meanwhile.
		return memory.Set{memory.All}
	}
	return opened
}

func (l *logReader) close() { _ = windows.UnmapViewOfFile(uintptr(unsafe.Pointer(l.log))) }
