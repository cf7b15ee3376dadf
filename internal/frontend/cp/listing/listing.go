// Package listing prints command streams, with the descriptors of their dispatches.
package listing

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/wavelift/wavelift"
	"github.com/wavelift/wavelift/internal/amd/profile"
	"github.com/wavelift/wavelift/internal/frontend/cp"
	"github.com/wavelift/wavelift/internal/memory"
	"github.com/wavelift/wavelift/internal/stop"
	"github.com/wavelift/wavelift/pm4"
)

func queueName(queue cp.Queue) string {
	for name, first := range queues {
		if first == queue {
			return string(name)
		}
	}
	return fmt.Sprint(wavelift.Compute, " ", queue-cp.Compute)
}

// Print lists the job's submissions, and the buffers that they call and chain to.
func (j *Job) Print(ctx context.Context, w io.Writer) error {
	walker, p := cp.NewWalker(j.GPU, j.Memory), printer{out: w, gpu: j.GPU, memory: j.Memory}
	separator := ""
	err := j.Replay(func(s Submission) error {
		fmt.Fprintf(w, "%sstep %d", separator, s.Step)
		if s.Label != "" {
			fmt.Fprintf(w, " (%s)", strings.ReplaceAll(s.Label, "\n", `\n`))
		}
		fmt.Fprintf(w, ": %s queue, %d dwords at %v\n", queueName(s.Queue), s.Dwords, s.At)
		separator, p.buffer = "\n", uint64(s.At)
		return p.finish(walker.Walk(ctx, s.Queue, s.At, s.Dwords, p.visit))
	})
	if err == nil && separator == "" {
		return errors.New("the job has no submit step, so it has no packets")
	}
	return err
}

// PrintStream lists packets that come with no memory.
func PrintStream(ctx context.Context, w io.Writer, stream []uint32) error {
	var space memory.Space
	data, _ := binary.Append(nil, binary.LittleEndian, stream)
	if _, err := space.Map(0, data); err != nil {
		return err
	}
	walker, p := cp.NewWalker(profile.GFX1030, &space), printer{out: w}
	walker.Flat = true
	err := p.finish(walker.Walk(ctx, cp.Graphics, 0, uint32(len(stream)), p.visit))
	// No guest is at fault here: the text is wrong, or cut short.
	if errors.As(err, new(*stop.Fault)) || errors.As(err, new(*stop.Refusal)) {
		return pm4.Print(io.Discard, stream)
	}
	return err
}

type printer struct {
	out    io.Writer
	gpu    *profile.Profile
	memory memory.Reader // nil if there is none

	buffer uint64 // the address of the one that the last packet was in
	indent string

	// Padding can be thousands of one-dword NOPs. They make one line.
	padding     int
	paddingFrom uint64
	paddingWord uint32
}

func (p *printer) visit(v cp.Visit) error {
	if start := v.Place.PacketAddress - v.Place.PacketOffset; start != p.buffer {
		p.endPadding()
		p.buffer, p.indent = start, strings.Repeat("    ", v.Depth)
		fmt.Fprintf(p.out, "%sin the buffer at %#x:\n", p.indent, start)
	}
	if len(v.Packet) == 1 {
		if v.Packet[0] != p.paddingWord {
			p.endPadding()
		}
		p.padding++
		if p.padding == 1 {
			p.paddingFrom, p.paddingWord = v.Place.PacketOffset, v.Packet[0]
		}
		return nil
	}
	p.endPadding()
	lines := []string{v.Packet.String()}
	switch op := v.Packet.Opcode(); {
	case v.Repeats:
		lines = append(lines, "that buffer is listed already")
	case tableBanks[op].End != 0:
		lines = slices.Concat(lines, p.describeTable(v.Packet))
	case op == pm4.DispatchDirect || op == pm4.DispatchIndirect:
		lines = slices.Concat(lines, p.describeDispatch(v))
	}
	return p.entry(v.Place.PacketOffset, strings.Join(lines, "\n    # "))
}

func (p *printer) entry(offset uint64, text string) error {
	_, err := fmt.Fprintf(p.out, "%s%06x  %s\n", p.indent, offset, strings.ReplaceAll(text, "\n", "\n        "+p.indent))
	return err
}

func (p *printer) endPadding() {
	switch {
	case p.padding == 1:
		p.entry(p.paddingFrom, pm4.Packet{p.paddingWord}.String())
	case p.padding > 1:
		p.entry(p.paddingFrom, fmt.Sprintf("%v (%d times)", pm4.Packet{p.paddingWord}, p.padding))
	}
	p.padding = 0
}

// finish ends a walk, and passes its error on.
func (p *printer) finish(err error) error {
	p.endPadding()
	p.indent = ""
	return err
}
