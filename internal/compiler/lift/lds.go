package lift

import (
	"github.com/wavelift/wavelift/internal/builtin/atomic"
	"github.com/wavelift/wavelift/internal/compiler/ir"
	"github.com/wavelift/wavelift/isa"
)

func defineLDS(name string, t transfer) {
	define(name, func(l *lifter) { t(l, l.dataShare(l.Plus(l.scalar(l.in.Addr), int64(l.in.Imm)))) })
}

func init() {
	for suffix, bytes := range map[string]uint8{"b32": 4, "b64": 8, "b96": 12, "b128": 16} {
		defineLDS("ds_read_"+suffix, load(bytes, false, wholeRegister))
		defineLDS("ds_write_"+suffix, store(bytes, wholeRegister))
	}
	for width, bytes := range map[string]uint8{"8": 1, "16": 2} {
		for suffix, place := range placements {
			defineLDS("ds_read_u"+width+suffix, load(bytes, false, place))
			defineLDS("ds_read_i"+width+suffix, load(bytes, true, place))
			defineLDS("ds_write_b"+width+suffix, store(bytes, place))
		}
	}
	define("ds_read_addtid_b32", func(l *lifter) { load(4, false, wholeRegister)(l, l.lds(l.laneSlot())) })
	define("ds_write_addtid_b32", func(l *lifter) { store(4, wholeRegister)(l, l.lds(l.laneSlot())) })
	for name, update := range map[string]atomic.Op{"ds_append": atomic.Add, "ds_consume": atomic.Sub} {
		define(name, func(l *lifter) {
			counter := l.counterAt(int64(l.in.Imm))
			count := []ir.Value{l.popCount(l.mask(isa.ExecLo))}
			l.setWords(l.in.Dst, l.fromOneLane(l.atomicOn(counter, update, 4, l.oneLane(), count)))
		})
	}
	define("ds_condxchg32_rtn_b64", (*lifter).exchangeMarked)
	for width, bytes := range map[string]uint8{"32": 4, "64": 8} {
		definePairs("_b"+width, bytes)
		defineLDSAtomics(width, bytes)
	}
}

// definePairs defines the instructions with two offsets, counted in elements.
func definePairs(suffix string, bytes uint8) {
	for form, stride := range map[string]int64{"2": int64(bytes), "2st64": 64 * int64(bytes)} {
		pair := func(each func(l *lifter, p port, data []ir.Value) []ir.Value) meaning {
			return func(l *lifter) {
				at := func(offset int32) port { return l.dataShare(l.Plus(l.scalar(l.in.Addr), int64(offset)*stride)) }
				first, second := l.in.Imm&0xff, l.in.Imm>>8&0xff
				words := each(l, at(first), l.words(l.in.Data))
				if first == second { // which makes one access, with the first data
					words = append(words, words...)
				} else {
					words = append(words, each(l, at(second), l.words(l.in.Data1))...)
				}
				l.setWords(l.in.Dst, words)
			}
		}
		for name, op := range map[string]ir.Op{"ds_read": ir.Load, "ds_write": ir.Store} {
			define(name+form+suffix, pair(func(l *lifter, p port, data []ir.Value) []ir.Value {
				return p(op, ir.Access{Bytes: bytes}, l.exec(), data...)
			}))
		}
		define("ds_wrxchg"+form+"_rtn"+suffix, pair(func(l *lifter, p port, data []ir.Value) []ir.Value {
			return l.atomicOn(p, atomic.Swap, bytes, l.exec(), data)
		}))
	}
}

func defineLDSAtomics(width string, bytes uint8) {
	for _, a := range []struct {
		stem, letter string
		update       atomic.Op
	}{
		{"add", "u", atomic.Add}, {"sub", "u", atomic.Sub}, {"rsub", "u", atomic.ReverseSub}, {"inc", "u", atomic.Increment}, {"dec", "u", atomic.Decrement},
		{"min", "i", atomic.MinS}, {"max", "i", atomic.MaxS}, {"min", "u", atomic.MinU}, {"max", "u", atomic.MaxU},
		{"and", "b", atomic.And}, {"or", "b", atomic.Or}, {"xor", "b", atomic.Xor}, {"mskor", "b", atomic.MaskOr}, {"wrap", "b", atomic.Wrap},
		{"wrxchg", "b", atomic.Swap}, {"cmpst", "b", atomic.CompareSwap}, {"cmpst", "f", atomic.FloatCompareSwap},
		{"min", "f", atomic.FloatMin}, {"max", "f", atomic.FloatMax}, {"add", "f", atomic.FloatAdd},
	} {
		suffix := "_" + a.letter + width
		for _, form := range []string{"", "_rtn"} {
			defineLDS("ds_"+a.stem+form+suffix, func(l *lifter, p port) {
				first, second := l.in.Data, l.in.Data1
				if a.stem == "cmpst" { // unlike cmpswap, it has the value to compare with first
					first, second = second, first
				}
				l.setWords(l.in.Dst, l.atomicOn(p, a.update, bytes, l.exec(), append(l.words(first), l.words(second)...)))
			})
		}
		define("ds_"+a.stem+"_src2"+suffix, func(l *lifter) { l.updateFromLDS(a.update, bytes) })
	}
	define("ds_write_src2_b"+width, func(l *lifter) { l.updateFromLDS(atomic.Swap, bytes) })
}

// updateFromLDS is an atomic whose operand is in LDS too, a signed number of
// dwords away. That number is in the immediate or above the address.
func (l *lifter) updateFromLDS(update atomic.Op, bytes uint8) {
	address := l.scalar(l.in.Addr)
	distance := l.SignedBits(l.Word(uint32(l.in.Imm)), 0, 15)
	if l.in.Imm>>15 != 0 {
		address, distance = l.Bits(address, 0, 17), l.SignedBits(address, 17, 15)
	}
	operand := l.dataShare(l.Add(address, l.Up(distance, 2)))(ir.Load, ir.Access{Bytes: bytes}, l.exec())
	l.atomicOn(l.dataShare(address), update, bytes, l.exec(), operand)
}

// exchangeMarked returns two dwords, and replaces each whose new value has its
// top bit set with the rest of that value.
func (l *lifter) exchangeMarked() {
	address, words := l.Masked(l.Plus(l.scalar(l.in.Addr), int64(l.in.Imm)), 0xfff8), l.words(l.in.Data)
	for i, word := range words {
		marked := l.ShrS(word, l.Word(31))
		words[i] = l.atomicOn(l.dataShare(l.Plus(address, 4*int64(i))), atomic.MaskOr, 4, l.exec(), []ir.Value{marked, l.And(word, l.Down(marked, 1))})[0]
	}
	l.setWords(l.in.Dst, words)
}

// ldsDirect reads the operand that M0 gives the address and type of.
func (l *lifter) ldsDirect() ir.Value {
	m0 := l.get(isa.M0)
	address, kind := l.Masked(m0, 0xffff), l.Bits(m0, 16, 3)
	word := l.lds(l.Masked(address, ^uint64(3)))(ir.Load, ir.Access{Bytes: 4}, l.Truth(true))[0]
	width := l.Shl(l.Word(8), l.Masked(kind, 3))
	return l.Select(l.Bit(kind, 2), l.bitField(word, l.Up(address, 3), width, true), l.bitField(word, l.Up(address, 3), width, false))
}
