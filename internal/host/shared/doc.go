// Package shared makes another process's files a GPU's memory (Linux and Windows).
//
// The CPU back end works on the client's pages themselves. A device has a copy
// of its own, and the client may write its pages at any time, so there the GPU
// gets a private copy too, and a shadow copy holds what the two last agreed on:
//
//	client's pages ── refresh ─► private copy ◄─► device
//	       ▲                          │             │
//	       └──────── deliver ◄─── snapshot ◄─── signal
//
// Only bytes that differ from the shadow copy cross, so neither side undoes a
// write of the other. The private copy runs ahead of the device, so results reach
// the client from signals: as the work before each one left them, and when that
// work is done.
//
// Mappings of the same bytes share both copies. Pages that the GPU only reads need
// neither, if every write of the client's is announced: see copies.
//
// The same way serves a run that is recorded, which must not race, and a file
// that could shrink, whose pages only this package touches.
package shared
