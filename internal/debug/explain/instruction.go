package explain

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/wavelift/wavelift/internal/compiler/ir"
	"github.com/wavelift/wavelift/internal/debug/observe"
	"github.com/wavelift/wavelift/internal/debug/source"
	"github.com/wavelift/wavelift/internal/memory"
	"github.com/wavelift/wavelift/internal/work"
	"github.com/wavelift/wavelift/isa"
)

// Instruction is an instruction with the registers that it reads and writes.
// What it computes is left to package lift.
type Instruction struct {
	isa.Inst
	At         ir.Offset
	Name, Text string
	Uses       []Use
	Results    []isa.Reg // as its operands name them; an Event has the implied ones too

	Memory   bool // its results are loaded
	Wordwise bool // word i of a result follows from word i of each source
	Selects  bool // its result is one of two sources, by its Condition
	Indexed  bool // M0 says which registers it means

	// Caller is the call that a wave was in, if any. A function has other Instructions for each way to reach it.
	Caller *Instruction
	callee map[ir.Offset]*Instruction
	next   *Instruction // see follower
	kernel *source.Kernel
	stack  source.Stack
}

// Stack returns where in the source the instruction is from, and the calls that led to it.
func (in *Instruction) Stack() source.Stack {
	if in.stack == nil {
		in.stack = in.kernel.Stack(int64(in.At))
		if in.Caller != nil {
			in.stack = append(in.stack, in.Caller.Stack()...)
		}
	}
	return in.stack
}

// Cite names the instruction in a message about another.
func (in *Instruction) Cite() string {
	if at := in.Stack().String(); at != "" {
		return at
	}
	return fmt.Sprintf("offset %#x (%s)", in.At, in.Text)
}

// CiteBeside is Cite, and where that would not tell it from another instruction, also the call that does.
func (in *Instruction) CiteBeside(other *Instruction) string {
	if in.Cite() == other.Cite() {
		others := other.Stack().Own()
		for i, f := range in.Stack().Own() {
			if i >= len(others) || f != others[i] {
				return fmt.Sprintf("%s, called from %v", in.Cite(), f)
			}
		}
	}
	return in.Cite()
}

// Use is one register that an instruction reads.
type Use struct {
	Reg         isa.Reg
	Role        Role
	Type        isa.Type
	Operand     uint8 // which of the sources, or of the data operands
	Word, Words uint8 // in that operand
	CrossLane   bool  // it may be read in another lane
}

// Role is what a register is to an instruction.
type Role uint8

// The roles.
const (
	Data      Role = iota // it goes into the result, or is stored or exported
	Address               // an address, a coordinate, a descriptor or an index
	Condition             // it decides a branch or a select
)

// Machine is how a program's code is decoded.
func Machine(s *work.State) isa.Target { return isa.Target{Chip: s.GPU.Chip, Wave64: s.Wave == 64} }

// What the mnemonics imply, and no operand shows.
var (
	readsItsResult = regexp.MustCompile(`^(v_(pk_)?f?mac_|v_dot\dc_|v_interp_p2_f32|v_swap_|s_cmovk?_|s_(add|mul)k_|s_bitset)`)
	selectsBySCC   = regexp.MustCompile(`^s_(cselect|cmovk?)_`)
	carriesSCC     = regexp.MustCompile(`^s_(addc|subb)_`)
	changesExec    = regexp.MustCompile(`^s_.*_(save|wr)exec_`)
	wordwise       = regexp.MustCompile(`^s_(mov|cmov|cselect|not|wqm|n?and|n?or|xn?or|andn[12]|orn[12])_(save|wr)?(exec_)?b`)
	readsM0        = regexp.MustCompile(`_movrel|_swaprel|^ds_(append|consume|.*_addtid)`)
	readsOtherLane = regexp.MustCompile(`^(v_read(first)?lane|v_permlane|ds_b?permute|ds_swizzle)`)
)

// Decode reads the instruction at an offset from a program's entry.
func Decode(m memory.Reader, p *work.Program, at ir.Offset, target isa.Target) *Instruction {
	const longest = 20
	code := make([]byte, longest)
	_ = m.Read(memory.Cut(uint64(p.Entry)+uint64(int64(at))), code) // what is mapped is enough
	in := &Instruction{At: at, Text: "no instruction", kernel: p.Source}
	if decoded, err := target.Decode(code); err == nil {
		in.Inst, in.Name, in.Text = decoded, decoded.Opcode.String(), target.Format(&decoded)
		in.findRegisters(target)
	}
	return in
}

func (in *Instruction) findRegisters(target isa.Target) {
	mask := func(r isa.Reg) isa.Operand {
		if target.Wave64 {
			return isa.Operand{Reg: r, Dwords: 2, Type: isa.Mask}
		}
		return isa.Operand{Reg: r, Dwords: 1, Type: isa.Mask}
	}
	scc := isa.Operand{Reg: isa.SCC, Dwords: 1}
	in.Wordwise, in.Indexed = wordwise.MatchString(in.Name), strings.Contains(in.Name, "rel")
	in.Selects = in.Name == "v_cndmask_b32" || selectsBySCC.MatchString(in.Name)
	moves := readsOtherLane.MatchString(in.Name)
	in.Memory = !moves && (in.Encoding == isa.SMEM || in.Encoding >= isa.DS && in.Encoding <= isa.SCRATCH)

	in.findSources(moves)
	if in.Encoding == isa.DS && moves {
		if in.Data.Dwords == 0 {
			in.use(in.Addr, Data, 0, true)
		} else {
			in.use(in.Addr, Address, 0, false)
		}
	} else {
		in.use(in.Addr, Address, 0, false)
	}
	for _, r := range in.NSA[:in.NSACount] {
		in.use(isa.Operand{Reg: r, Dwords: 1}, Address, 0, false)
	}
	for _, o := range []isa.Operand{in.Base, in.SOffset, in.Sampler} {
		in.use(o, Address, 1, false)
	}
	in.use(in.Data, Data, 0, moves)
	in.use(in.Data1, Data, 1, false)

	if readsItsResult.MatchString(in.Name) {
		in.use(in.Dst, Data, 2, false)
	}
	switch branch := strings.TrimPrefix(in.Name, "s_cbranch_"); {
	case selectsBySCC.MatchString(in.Name), strings.HasPrefix(branch, "scc"):
		in.use(scc, Condition, 3, false)
	case strings.HasPrefix(branch, "vcc"):
		in.use(mask(isa.VCCLo), Condition, 3, false)
	case carriesSCC.MatchString(in.Name):
		in.use(scc, Data, 3, false)
	case strings.HasPrefix(in.Name, "v_div_fmas"):
		in.use(mask(isa.VCCLo), Data, 3, false)
	case changesExec.MatchString(in.Name):
		in.use(isa.Operand{Reg: isa.ExecLo, Dwords: in.Dst.Dwords}, Data, 3, false)
		in.result(isa.Operand{Reg: isa.ExecLo, Dwords: in.Dst.Dwords})
	case strings.HasPrefix(in.Name, "v_cmpx"):
		in.result(mask(isa.ExecLo))
	case readsM0.MatchString(in.Name), in.Flags&isa.LDS != 0:
		in.use(isa.Operand{Reg: isa.M0, Dwords: 1}, Address, 3, false)
	case in.Name == "v_swap_b32":
		in.result(in.Src[0])
	}
	if in.Flags&isa.LDS == 0 {
		in.result(in.Dst)
	}
	in.result(in.Carry)
}

func (in *Instruction) findSources(moves bool) {
	for i, o := range in.Src {
		role := Data
		switch {
		case in.Encoding == isa.EXP && !in.exports(i):
			continue
		case in.Selects && o.Type == isa.Mask:
			role = Condition
		case in.Name == "s_setpc_b64", in.Name == "s_swappc_b64", i > 0 && (moves || in.Name == "v_writelane_b32"):
			role = Address
		}
		in.use(o, role, uint8(i), i == 0 && (moves || in.Extension == isa.DPP16 || in.Extension == isa.DPP8))
	}
}

// exports reports whether an export reads its source i.
func (in *Instruction) exports(i int) bool {
	if in.Flags&isa.Compressed != 0 {
		return i < 2 && in.DMask>>(2*i)&3 != 0
	}
	return in.DMask>>i&1 != 0
}

func isRegister(r isa.Reg) bool {
	return r >= isa.V0 || r == isa.SCC || r <= isa.ExecHi && r != isa.Null
}

func (in *Instruction) use(o isa.Operand, role Role, operand uint8, crossLane bool) {
	for word := uint8(0); word < o.Dwords && isRegister(o.Reg); word++ {
		if r := o.Reg + isa.Reg(word); r < RegisterCount && isRegister(r) {
			in.Uses = append(in.Uses, Use{r, role, o.Type, operand, word, o.Dwords, crossLane && r >= isa.V0})
		}
	}
}

func (in *Instruction) result(o isa.Operand) {
	for word := isa.Reg(0); word < isa.Reg(o.Dwords) && isRegister(o.Reg); word++ {
		if r := o.Reg + word; r < RegisterCount && isRegister(r) {
			in.Results = append(in.Results, r)
		}
	}
}

// Feeds reports whether a use goes into a result, whatever the values are.
func (in *Instruction) Feeds(u *Use, result isa.Reg) bool {
	word := result - in.Dst.Reg
	switch {
	case u.Role != Data || in.Memory:
		return false
	case in.Name == "v_swap_b32":
		return u.Reg != result
	case result == isa.SCC || u.Words == 1:
		return true
	case in.Wordwise && word >= isa.Reg(in.Dst.Dwords): // EXEC, which takes all sources
		return isa.Reg(u.Word) == result-isa.ExecLo
	case in.Wordwise:
		return isa.Reg(u.Word) == word
	case strings.Contains(in.Name, "_lshl"), strings.Contains(in.Name, "v_mad_"): // high bits never reach low ones
		return isa.Reg(u.Word) <= word
	}
	return true
}

// Stored returns which of the uses holds the data of a lane's touch i, or -1
// if they all go into each.
func (in *Instruction) Stored(touch int) int {
	if in.Encoding == isa.MIMG || strings.Contains(in.Name, "_format") || !strings.Contains(in.Name, "store") && !strings.Contains(in.Name, "_write") {
		return -1
	}
	for i, u := range in.Uses {
		if u.Role == Data {
			touch--
			if touch < 0 {
				return i
			}
		}
	}
	return -1
}

// RegisterName is a register's name, in probes too.
func RegisterName(r isa.Reg) string {
	switch r {
	case observe.Mode:
		return "mode"
	case isa.SCC:
		return "scc"
	}
	return r.String()
}
