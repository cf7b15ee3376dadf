package observe

import "github.com/wavelift/wavelift/internal/memory"

// Note is something that a running program has done on the host. The DRM shim sends them.
//
// A call, as text, has a line with the function's name, one with some detail, and then one for
// each of its callers: an address in hexadecimal, a space, and the path of that ELF file.
type Note struct {
	Kind          NoteKind
	Value         uint64
	Range, Padded memory.Range
	Text          string
}

// Blank is the word with which the shim fills new memory, and which a recording then has too.
const Blank = 0x7fc5a3e1

// NoteKind says what a note's fields are. One that is unknown is ignored.
type NoteKind uint32

// The kinds.
const (
	// Allocated: a call has made Range, within Padded if that is not empty. The low word
	// of Value is what it holds until it is written, and the high word how many bytes do.
	Allocated NoteKind = 1 + iota
	// Freed: a call has freed what starts at Range, or has failed to if Value is not 0.
	Freed
	// Named: Text is the name of Range.
	Named
	// Used: a call is about to read Range, or to write it if Value is not 0.
	Used
	// Launched: a call is about to launch a kernel on the stream Value. Its detail is the symbol, or empty for a graph.
	Launched
	// Failed: that launch has failed. The detail also has a space and the reason.
	Failed
	// Numbered: Value is the number of a call that makes draws or dispatches.
	Numbered
	// Marker: while the work of such a call runs, the word at Range holds its number. Other work is the driver's own.
	Marker
	// Features: Value has the bits below.
	Features
	// ReadBack: a call has copied Range to the host, which found the word of unwritten memory in it.
	ReadBack
)

// The bits of Features.
const (
	UsesOpenCL = 1 << iota
	UsesVulkan
	AllowsNullDescriptors
	AllowsBufferOverruns
)
