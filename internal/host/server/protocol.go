//go:build linux || windows

package server

import (
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/wavelift/wavelift/internal/compiler/ir"
	"github.com/wavelift/wavelift/internal/debug/observe"
	"github.com/wavelift/wavelift/internal/gpu"
	"github.com/wavelift/wavelift/internal/memory"
	"github.com/wavelift/wavelift/internal/stop"
)

const (
	version = 1
	magic   = 0x7466696c65766177 // "wavelift"

	headBytes    = 16
	rangeBytes   = 16
	surfaceBytes = 48
	maxRanges    = 1024
	maxText      = 4096
)

var (
	order      = binary.LittleEndian
	errTooLong = fmt.Errorf("a message has more than %d ranges", maxRanges)
)

type requestKind uint32

const (
	hello requestKind = 1 + iota
	mapMemory
	unmapMemory
	changed
	submit
	configure
	pause
	track
	presentImage
	readPixels
	submitAQL
	codeObject
	note
)

const (
	mapSparse          = 1
	mapAnnounced       = 2
	mapGPUOnly         = 4
	mapAlwaysAnnounced = 16
	mapTracked         = 32
	mapReadOnly        = 64
	mapZeros           = 128

	mapFlags = mapSparse | mapAnnounced | mapGPUOnly | mapAlwaysAnnounced | mapTracked | mapReadOnly | mapZeros
)

type answerKind uint32

const (
	reply answerKind = 1 + iota
	done
	lost
	passedOver
	interrupt
	presented
)

type status uint32

const (
	statusOK status = iota
	_               // a client's timeout
	statusInvalid
	statusRefused
	statusFault
	statusHang
	statusDisconnected
)

func statusOf(err error) status {
	switch {
	case errors.As(err, new(*stop.Refusal)):
		return statusRefused
	case errors.As(err, new(*stop.Fault)):
		return statusFault
	case errors.As(err, new(*stop.Hang)):
		return statusHang
	}
	return statusDisconnected
}

// faultingAccess returns the address of a program's access that faulted, and above it its kind, or else 0.
func faultingAccess(err error) uint64 {
	if fault, ok := errors.AsType[*stop.Fault](err); ok {
		for p, kind := range map[ir.Problem]uint64{ir.UnmappedLoad: 1, ir.UnmappedStore: 1, ir.ReadOnlyStore: 2} {
			if strings.Contains(fault.What, p.Text(fault.Address)) {
				return kind*uint64(memory.Limit) | uint64(memory.Cut(fault.Address))
			}
		}
	}
	return 0
}

type request struct {
	kind       requestKind
	detail     uint32
	value      uint64
	body       []byte // until the next message is received
	descriptor uintptr
}

func parseRequest(message []byte) (request, error) {
	if len(message) < headBytes || (len(message)-headBytes)%rangeBytes != 0 {
		return request{}, fmt.Errorf("a message of %d bytes is not a head and whole ranges", len(message))
	}
	return request{kind: requestKind(order.Uint32(message)), detail: order.Uint32(message[4:]), value: order.Uint64(message[8:]), body: message[headBytes:]}, nil
}

// checkShape finds a request that lacks what its kind needs, or has more.
func (r request) checkShape() error {
	count := len(r.body) / rangeBytes
	ranges, hasDescriptor, unused := count, false, uint64(0)
	switch r.kind {
	case mapMemory:
		ranges, hasDescriptor = 1, r.detail&mapSparse == 0
		if r.detail&mapTracked != 0 {
			ranges++
		}
	case unmapMemory:
		ranges, unused = 1, uint64(r.detail)|r.value
	case changed:
		unused = uint64(r.detail) | r.value
	case submit:
	case submitAQL:
		ranges = 2
		if count == ranges {
			unused = r.ranges()[0].Size
		}
	case codeObject:
		ranges, hasDescriptor, unused = 1, true, uint64(r.detail)|r.value
	case note:
		ranges = max(count, 2)
	case configure:
		ranges, unused = 0, r.value
	case pause:
		ranges, unused = 0, uint64(r.detail>>1)|r.value
	case track:
		ranges, hasDescriptor, unused = 0, true, uint64(r.detail)|r.value
	case presentImage:
		ranges = surfaceBytes / rangeBytes
	case readPixels:
		ranges, hasDescriptor, unused = surfaceBytes/rangeBytes, true, uint64(r.detail)
	default:
		return fmt.Errorf("request %d is not one of version %d of the protocol, or not now", r.kind, version)
	}
	switch {
	case hasDescriptor != (r.descriptor != NoDescriptor):
		return errors.New("a descriptor goes with a mapping that is not sparse, with tracking, reading pixels and a code object, and with nothing else")
	case unused != 0:
		return errors.New("the request's unused fields are not zero")
	case count != ranges:
		return fmt.Errorf("request %d takes %d bytes after its head, not %d", r.kind, ranges*rangeBytes, len(r.body))
	}
	return nil
}

func (r request) ranges() (ranges []memory.Range) {
	for each := range slices.Chunk(r.body, rangeBytes) {
		ranges = append(ranges, memory.Range{Start: memory.Cut(order.Uint64(each)), Size: order.Uint64(each[8:])})
	}
	return ranges
}

func (r request) note() *observe.Note {
	ranges := request{body: r.body[:2*rangeBytes]}.ranges()
	return &observe.Note{Kind: observe.NoteKind(r.detail), Value: r.value, Range: ranges[0], Padded: ranges[1], Text: strings.TrimRight(string(r.body[2*rangeBytes:]), "\x00")}
}

func (r request) surface() (gpu.Surface, error) {
	const pipeAligned = 1
	var s struct {
		Address, DCC                                     uint64
		Width, Height, Pitch, Format, SwizzleMode, Flags uint32
		Unused                                           uint64
	}
	if _, err := binary.Decode(r.body, order, &s); err != nil || s.Flags&^pipeAligned != 0 || s.Unused != 0 {
		return gpu.Surface{}, fmt.Errorf("the surface's flags %#x are unknown, or its unused bytes are not zero", s.Flags&^pipeAligned)
	}
	surface := gpu.Surface{
		Address: memory.Cut(s.Address), Width: s.Width, Height: s.Height, Pitch: s.Pitch, Format: gpu.Format(s.Format),
		SwizzleMode: s.SwizzleMode, DCC: memory.Cut(s.DCC), PipeAligned: s.Flags&pipeAligned != 0,
	}
	return surface, surface.Check()
}

type answer struct {
	kind        answerKind
	status      status
	value       uint64
	text        string
	data        []byte    // instead of text
	descriptors []uintptr // which go with it, and are then closed
}

func (a answer) bytes() []byte {
	head := order.AppendUint64(order.AppendUint32(order.AppendUint32(nil, uint32(a.kind)), uint32(a.status)), a.value)
	return append(append(head, a.data...), strings.ToValidUTF8(a.text[:min(len(a.text), maxText)], "")...)
}

func (e Event) answer() answer {
	if e.Stop != nil {
		return answer{kind: passedOver, status: statusOf(e.Stop), text: e.Stop.Error()}
	}
	return answer{kind: interrupt, value: uint64(e.Context)<<32 | uint64(e.Queue)}
}

func presentedAnswer(image gpu.Image, err error) answer {
	a := answer{kind: presented}
	if err != nil {
		a.status, a.text = statusInvalid, err.Error()
	}
	if image.Size == 0 {
		return a
	}
	a.data, _ = binary.Append(nil, order, struct {
		Size                                          uint64
		MemoryIndex, Usage, MemoryType, SemaphoreType uint32
		Device, Driver                                [16]byte
	}{image.Size, image.MemoryIndex, image.Usage, image.MemoryType, image.SemaphoreType, image.DeviceUUID, image.DriverUUID})
	for i, d := range []uintptr{image.Memory, image.Semaphore} {
		if d != NoDescriptor {
			a.value, a.descriptors = a.value|1<<i, append(a.descriptors, d)
		}
	}
	return a
}
