// Package why tells where a value came from.
//
// It keeps no record of a whole job. It runs the job again for each thing that
// it needs to know: once to find which workgroup last wrote some bytes, and
// once to record that group's instructions. A value that was loaded leads to
// the next such pair of runs.
package why

import (
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/wavelift/wavelift"
	"github.com/wavelift/wavelift/internal/debug/explain"
	"github.com/wavelift/wavelift/internal/memory"
	"github.com/wavelift/wavelift/isa"
	"github.com/wavelift/wavelift/job"
)

// Question names a value. With neither At nor Pixel, it is the first that fails an expectation.
type Question struct {
	At    string // REGION+OFFSET, or an address
	Pixel *[2]uint32
	Draw  int // with Pixel: follow this draw's colour, not the last one's
	Depth int // of the inputs that are listed when no cause is found
}

// Answer is the way back from a value.
type Answer struct {
	Subject string      `json:"subject"`         // the value, in words
	At      string      `json:"at,omitempty"`    // REGION+OFFSET
	Value   *uint32     `json:"value,omitempty"` // the dword there
	Draws   []PixelDraw `json:"draws,omitempty"` // that touched the pixel
	// Chain starts at the store or the export. With a Cause, each link is an
	// input of the one before; without, the links are a tree, by their Depth.
	Chain []Link    `json:"chain"`
	Cause *Cause    `json:"cause,omitempty"`
	Stop  *job.Stop `json:"stop,omitempty"` // if the job did not reach its end
}

// Link is a value, and the instruction that made it.
type Link struct {
	Place    explain.Place `json:"place"`
	Register string        `json:"register,omitempty"` // none for a store or an export
	Value    uint32        `json:"value"`
	Text     string        `json:"text"`
	Depth    int           `json:"depth,omitempty"`
	Skipped  int           `json:"skipped,omitempty"` // links left out before this one
}

// Cause is where the chain ends.
type Cause struct {
	Kind    Kind          `json:"kind"`
	Message string        `json:"message"`
	Advice  string        `json:"advice,omitempty"`
	Place   explain.Place `json:"place"`
	// Indirect: it went into the value, which is itself no NaN, infinity or zero of its making.
	Indirect bool `json:"indirect,omitempty"`
}

// Kind names a cause. docs/debugging.md describes them.
type Kind string

// The kinds.
const (
	NeverWritten   Kind = "never-written"
	WrongPitch     Kind = "wrong-pitch"
	MissingLevel   Kind = "missing-level"
	Border         Kind = "border"
	NullDescriptor Kind = "null-descriptor"
	OutOfRange     Kind = "out-of-range"
	NaNCoordinate  Kind = "nan-coordinate"
	MissingChannel Kind = "missing-channel"
	FailedCompare  Kind = "failed-compare"
	Arithmetic     Kind = "arithmetic"
	Written        Kind = "written"
	Given          Kind = "given"
	Constant       Kind = "constant"
	Forgotten      Kind = "forgotten"
	BadAddress     Kind = "bad-address"
)

// weight says how likely a kind is to be the mistake, if there are several causes.
func (k Kind) weight() int {
	switch k {
	case Constant:
		return 0
	case Given, Forgotten:
		return 1
	case Written, FailedCompare:
		return 2
	case Arithmetic:
		return 3
	case NeverWritten:
		return 4
	}
	return 5
}

// inquiry is a question being answered.
type inquiry struct {
	Question
	Answer
	ctx     context.Context
	job     *job.Job
	options wavelift.Options
	first   *explain.Session // for the names of addresses
	report  *job.Report      // of that run
}

// Ask answers a question by running the job on the CPU, several times.
func Ask(ctx context.Context, j *job.Job, options wavelift.Options, q Question) (*Answer, error) {
	options.Backend = wavelift.CPU
	in := &inquiry{Question: q, Answer: Answer{Chain: []Link{}}, ctx: ctx, job: j, options: options, first: &explain.Session{}}
	var err error
	if in.report, err = in.run(in.first); err != nil {
		return nil, err
	}
	in.Stop = in.report.Stop
	if q.Pixel != nil {
		return &in.Answer, in.askPixel()
	}
	at, expected, err := in.address()
	switch {
	case errors.Is(err, errNothingWrong) && in.Stop != nil:
		in.Subject = "the job left no result"
		if fault, ok := errors.AsType[*wavelift.Fault](in.Stop.Err); ok && fault.Lane != nil {
			return &in.Answer, in.askFault(fault)
		}
		return &in.Answer, nil
	case err != nil:
		return nil, err
	}
	return &in.Answer, in.askAddress(at, expected)
}

func (in *inquiry) run(s *explain.Session) (*job.Report, error) {
	return s.Run(in.ctx, in.job, in.options)
}

var errNothingWrong = errors.New("no expectation about memory fails, so name a value with --at REGION+OFFSET or --pixel X,Y")

// address returns what the question is about, and what was expected there if it chose that itself.
func (in *inquiry) address() (at location, expected []byte, err error) {
	if in.Question.At != "" {
		at, err = in.parseAddress(in.Question.At)
		return at, nil, err
	}
	for _, e := range in.first.Expected {
		if i := e.FirstMiss(e.Got()); i >= 0 && in.report.Status == job.Mismatch {
			return location{e.Region, e.At + memory.Address(i)}, e.Data[i:], nil
		}
	}
	return location{}, nil, errNothingWrong
}

func (in *inquiry) parseAddress(text string) (location, error) {
	name, offset := text, uint64(0)
	if plus := strings.LastIndexByte(text, '+'); plus >= 0 && !slices.Contains(in.job.Regions(), text) {
		var err error
		if offset, err = parseNumber(text[plus+1:]); err != nil {
			return location{}, fmt.Errorf("--at %q: the offset is not a number of bytes, such as 64 or 0x40", text)
		}
		name = strings.TrimSpace(text[:plus])
	}
	for i := range in.first.Regions {
		if r := &in.first.Regions[i]; r.Name == name && offset >= r.Size {
			return location{}, fmt.Errorf("--at %q is past the end of region %q, which has %#x bytes", text, name, r.Size)
		} else if r.Name == name {
			return location{r, r.Start + memory.Address(offset)}, nil
		}
	}
	if address, err := parseNumber(name); err == nil {
		for step := in.first.Place.Step; step >= 0; step-- { // the region that had it last
			if l := in.locate(step, memory.Cut(address+offset)); l.region != nil {
				return l, nil
			}
		}
	}
	return location{}, fmt.Errorf("--at %q names no region or mapped address: the regions are %s", text, cmp.Or(strings.Join(in.job.Regions(), ", "), "none"))
}

func parseNumber(text string) (uint64, error) {
	text = strings.ToLower(strings.TrimSpace(text))
	if strings.HasPrefix(text, "0x") {
		return strconv.ParseUint(text, 0, 64)
	}
	return strconv.ParseUint(text, 10, 64)
}

func wordOf(data []byte) uint32 {
	var word [4]byte
	copy(word[:], data)
	return binary.LittleEndian.Uint32(word[:])
}

func (in *inquiry) askAddress(l location, expected []byte) error {
	found, err := in.findWriters([]location{l}, endOfJob)
	if err != nil {
		return err
	}
	data := make([]byte, min(4, l.region.End()-l.at))
	for _, r := range found.Regions { // in a race, the first run may have left another value
		if r.Name == l.region.Name && r.Bytes != nil {
			copy(data, r.From(l.at))
		}
	}
	in.Answer.At, in.Value = l.String(), new(wordOf(data))
	in.Subject = fmt.Sprintf("%s holds %s", in.Answer.At, explain.Show(*in.Value, isa.B32))
	if len(expected) >= len(data) {
		in.Subject += fmt.Sprintf(", where %s is expected", explain.Show(wordOf(expected[:len(data)]), isa.B32))
	}
	if w := found.writers[l]; w != nil {
		return in.follow(w)
	}
	in.Cause = in.contentsCause(l, nil, explain.Place{})
	return nil
}
