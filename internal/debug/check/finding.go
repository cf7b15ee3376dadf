package check

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/wavelift/wavelift/internal/debug/explain"
	"github.com/wavelift/wavelift/internal/stop"
)

// Rule names a kind of finding.
type Rule string

// The rules. docs/debugging.md describes them.
const (
	Refused           Rule = "refused"
	Fault             Rule = "fault"
	Hang              Rule = "hang"
	OutOfBounds       Rule = "out-of-bounds"
	UseAfterFree      Rule = "use-after-free"
	BadFree           Rule = "bad-free"
	FailedLaunch      Rule = "failed-launch"
	LDSOutOfBounds    Rule = "lds-out-of-bounds"
	NullDescriptor    Rule = "null-descriptor"
	UnwrittenRegister Rule = "unwritten-register"
	UnwrittenLDS      Rule = "unwritten-lds"
	UnwrittenScratch  Rule = "unwritten-scratch"
	UnwrittenMemory   Rule = "unwritten-memory"
	LDSRace           Rule = "lds-race"
	GlobalRace        Rule = "global-race"
	LaneRace          Rule = "lane-race"
	DivergentBarrier  Rule = "divergent-barrier"
	MissingWait       Rule = "missing-wait"
	ExportOverwritten Rule = "export-overwritten"
	StaleScalarLoad   Rule = "stale-scalar-load"
	MissingFlush      Rule = "missing-flush"
	TooManyRegisters  Rule = "too-many-registers"
	Interpolant       Rule = "interpolant"
	Grouping          Rule = "grouping"
	StaleBlend        Rule = "stale-blend"
	FaultyExport      Rule = "faulty-export"
	MixedConstants    Rule = "mixed-blend-constants"
)

// Finding is one thing to change. Its place is the first at which it was met.
type Finding struct {
	Rule    Rule          `json:"rule"`
	Message string        `json:"message"`
	Advice  string        `json:"advice,omitempty"`
	Place   explain.Place `json:"place"`

	// Cause is what its repeats have in common, in other processes too.
	Cause Cause `json:"-"`
}

// Text is the finding for people, as whole lines.
func (f *Finding) Text() string {
	text := fmt.Sprintf("%s: %s\n  at %v\n", f.Rule, f.Message, f.Place)
	for _, line := range f.Place.Frames.Lines() {
		text += "  " + line + "\n"
	}
	if f.Advice != "" {
		text += fmt.Sprintf("  fix: %s\n", f.Advice)
	}
	return text
}

// CauseOf is the cause of a finding about a call of the host's.
func CauseOf(rule Rule, call string) Cause { return Cause{rule: rule, detail: call} }

// Cause is a rule and a line of source, or an instruction where there is no source.
type Cause struct {
	rule    Rule
	program string
	offset  int64
	detail  string
}

// causeAt blames an instruction. An unrolled loop, or a template's instances, have many for one line.
func causeAt(rule Rule, g *explain.Group, in *explain.Instruction) Cause {
	own := in.Stack().Own()
	switch {
	case len(own) == 0:
		return Cause{rule, g.Program.Label(), int64(in.At), in.Text}
	case own[0].IsSystem():
		return Cause{rule: rule, detail: own[:min(len(own), 3)].Heading()}
	}
	return Cause{rule: rule, offset: int64(own[0].Line), detail: own[0].Path}
}

// isNew reports whether a cause has yet to be reported. The next report is about it.
func (c *checker) isNew(cause Cause) bool {
	known := c.seen[cause]
	c.seen[cause], c.cause = true, cause
	return !known
}

// blamed spares once the work of finding a cause again, for each lane that repeats it.
type blamed struct {
	rule Rule
	in   *explain.Instruction
}

// once is isNew for an instruction that breaks a rule.
func (c *checker) once(rule Rule, g *explain.Group, in *explain.Instruction) bool {
	if c.blamed[blamed{rule, in}] {
		return false
	}
	c.blamed[blamed{rule, in}] = true
	return c.isNew(causeAt(rule, g, in))
}

func (c *checker) report(rule Rule, place explain.Place, advice, format string, args ...any) {
	c.Findings = append(c.Findings, Finding{rule, fmt.Sprintf(format, args...), advice, place, c.cause})
}

// withdraw drops an instruction's finding, and keeps it from coming back.
func (c *checker) withdraw(rule Rule, g *explain.Group, in *explain.Instruction) {
	if key := (blamed{"withdrawn " + rule, in}); !c.blamed[key] {
		cause := causeAt(rule, g, in)
		c.blamed[key], c.seen[cause] = true, true
		c.Findings = slices.DeleteFunc(c.Findings, func(f Finding) bool { return f.Cause == cause })
	}
}

// recordStop makes findings of an error, and reports whether it is a stop.
func (c *checker) recordStop(err error) bool {
	record := func(list *[]Finding, rule Rule, what string, where stop.Place, lane *stop.Lane, advice string) {
		cause := Cause{rule, where.Program, where.Offset, what}
		if rule == Fault && where.Instruction != "" { // Each process has other addresses.
			cause.detail = where.Instruction
		}
		if c.isNew(cause) {
			*list = append(*list, Finding{rule, what, advice, c.Stopped(where, lane), c.cause})
		}
	}
	if refusal, ok := errors.AsType[*stop.Refusal](err); ok {
		for _, reason := range refusal.Reasons {
			record(&c.Refusals, Refused, reason.What, reason.Place, nil, "")
		}
	} else if fault, ok := errors.AsType[*stop.Fault](err); ok {
		c.checkFaulting(fault)
		advice := ""
		if strings.HasPrefix(fault.What, "scratch") && c.Current.Dispatch != nil && c.Current.Dispatch.Program.Source != nil {
			advice = "keep the index inside the thread's own array, or give a recursion more stack"
		}
		record(&c.Findings, Fault, c.DescribeFault(fault), fault.Place, fault.Lane, advice)
	} else if hang, ok := errors.AsType[*stop.Hang](err); ok && hang.OutOfBudget {
		record(&c.Findings, Hang, hang.What, hang.Place, nil, "correct the loop's exit, or raise --budget if it is only long")
	} else if ok {
		record(&c.Findings, Hang, hang.What, hang.Place, nil, "")
	} else {
		return false
	}
	return true
}
