// Package live is a GPU for an emulator that is written in Go (Linux and Windows).
//
// The guest keeps its memory, and reads and writes it at any time. Queues run behind
// their callers and wait for each other and for the guest. Interrupts and stops are
// events, and a scan-out buffer can be presented. It is what the C library offers,
// in the caller's own process: docs/embedding.md has the rules of both.
package live
