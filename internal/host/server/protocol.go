//go:build linux

package server

import (
	"encoding/binary"
	"errors"
	"fmt"
	"strings"

	"github.com/wavelift/wavelift/internal/frontend/cp"
	"github.com/wavelift/wavelift/internal/memory"
	"github.com/wavelift/wavelift/internal/stop"
)

const (
	version = 1
	magic   = 0x7466696c65766177 // "wavelift"

	headBytes  = 16
	rangeBytes = 16
	maxRanges  = 1024
	maxText    = 4096
)

type requestKind uint32

const (
	hello requestKind = 1 + iota
	mapMemory
	unmapMemory
	changed
	submit
)

const (
	mapSparse = 1 << iota
	mapAnnounced
	mapGPUOnly
	mapFlags = mapGPUOnly<<1 - 1
)

type answerKind uint32

const (
	reply answerKind = 1 + iota
	done
	lost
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

// fence is a submission's number on its connection, above its queue. 0 is done.
type fence uint64

const (
	queueBits  = 8
	queueCount = 2
)

func (f fence) queue() cp.Queue { return cp.Queue(f) }

type request struct {
	kind   requestKind
	detail uint32
	value  uint64
	ranges []memory.Range
}

func parseRequest(message []byte) (request, error) {
	order := binary.LittleEndian
	if len(message) < headBytes || (len(message)-headBytes)%rangeBytes != 0 {
		return request{}, fmt.Errorf("a message of %d bytes is not a head and whole ranges", len(message))
	}
	r := request{kind: requestKind(order.Uint32(message)), detail: order.Uint32(message[4:]), value: order.Uint64(message[8:])}
	for rest := message[headBytes:]; len(rest) > 0; rest = rest[rangeBytes:] {
		r.ranges = append(r.ranges, memory.Range{Start: memory.Cut(order.Uint64(rest)), Size: order.Uint64(rest[8:])})
	}
	return r, nil
}

type answer struct {
	kind   answerKind
	status status
	value  uint64
	text   string
}

func (a answer) bytes() []byte {
	order := binary.LittleEndian
	head := order.AppendUint64(order.AppendUint32(order.AppendUint32(nil, uint32(a.kind)), uint32(a.status)), a.value)
	return append(head, strings.ToValidUTF8(a.text[:min(len(a.text), maxText)], "")...)
}
