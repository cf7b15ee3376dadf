// Package shared makes another process's files a GPU's memory (Linux).
//
// The CPU back end works on the client's pages themselves. A device has a copy
// of its own, and the client may write its pages at any time, so there the GPU
// gets a private copy too, and a twin remembers what the two last agreed on:
//
//	client's pages ◄─ publish ── private copy ◄─► device
//	               ── refresh ─►
//
// Only bytes that differ from the twin cross, so neither side undoes a write
// of the other. The same way serves a run that is recorded, which must not
// race, and a file that could shrink, whose pages only this package touches.
package shared
