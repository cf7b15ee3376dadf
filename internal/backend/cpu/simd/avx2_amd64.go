package simd

import (
	"golang.org/x/sys/cpu"

	"github.com/wavelift/wavelift/internal/builtin/routine"
	"github.com/wavelift/wavelift/internal/builtin/softfloat"
	"github.com/wavelift/wavelift/internal/compiler/ir"
)

func init() {
	if !cpu.X86.HasAVX2 || !cpu.X86.HasFMA {
		return
	}
	ballot, gather = ballotOf, gatherWords
	routines = map[*routine.Routine]floatKernels{
		softfloat.Add32Routine: {addFloat, addNormal}, softfloat.Mul32Routine: {mulFloat, mulNormal}, softfloat.FMA32Routine: {fmaFloat, fmaNormal},
	}
	operations = map[signature]Kernel{
		{ir.And, ir.Bool}: and, {ir.And, ir.I32}: and, {ir.And, ir.I64}: and,
		{ir.Or, ir.Bool}: or, {ir.Or, ir.I32}: or, {ir.Or, ir.I64}: or,
		{ir.Xor, ir.Bool}: xor, {ir.Xor, ir.I32}: xor, {ir.Xor, ir.I64}: xor,
		{ir.Eq, ir.Bool}: equal, {ir.Eq, ir.I32}: equal, {ir.Eq, ir.I64}: equal,
		{ir.Not, ir.Bool}:     notBool,
		{ir.Add, ir.I32}:      add32,
		{ir.Sub, ir.I32}:      sub32,
		{ir.Mul, ir.I32}:      mul32,
		{ir.MulHighU, ir.I32}: mulHighU32,
		{ir.MinU, ir.I32}:     minU32,
		{ir.MinS, ir.I32}:     minS32,
		{ir.MaxU, ir.I32}:     maxU32,
		{ir.MaxS, ir.I32}:     maxS32,
		{ir.LtU, ir.I32}:      lessU32,
		{ir.LtS, ir.I32}:      lessS32,
		{ir.Carry, ir.I32}:    carry32,
		{ir.AddCarry, ir.I32}: addCarry32,
		{ir.Shl, ir.I32}:      shl32,
		{ir.ShrU, ir.I32}:     shrU32,
		{ir.ShrS, ir.I32}:     shrS32,
		{ir.Add, ir.I64}:      add64,
		{ir.Sub, ir.I64}:      sub64,
		{ir.Shl, ir.I64}:      shl64,
		{ir.ShrU, ir.I64}:     shrU64,
		{ir.Pack, ir.I32}:     pack,
		{ir.Low, ir.I64}:      low,
		{ir.High, ir.I64}:     high,
		{ir.Select, ir.Bool}:  choose,
	}
}

func and(d, a, b, c *uint64, lanes int) uint64
func or(d, a, b, c *uint64, lanes int) uint64
func xor(d, a, b, c *uint64, lanes int) uint64
func equal(d, a, b, c *uint64, lanes int) uint64
func notBool(d, a, b, c *uint64, lanes int) uint64
func add32(d, a, b, c *uint64, lanes int) uint64
func sub32(d, a, b, c *uint64, lanes int) uint64
func mul32(d, a, b, c *uint64, lanes int) uint64
func mulHighU32(d, a, b, c *uint64, lanes int) uint64
func minU32(d, a, b, c *uint64, lanes int) uint64
func minS32(d, a, b, c *uint64, lanes int) uint64
func maxU32(d, a, b, c *uint64, lanes int) uint64
func maxS32(d, a, b, c *uint64, lanes int) uint64
func lessU32(d, a, b, c *uint64, lanes int) uint64
func lessS32(d, a, b, c *uint64, lanes int) uint64
func carry32(d, a, b, c *uint64, lanes int) uint64
func addCarry32(d, a, b, c *uint64, lanes int) uint64
func shl32(d, a, b, c *uint64, lanes int) uint64
func shrU32(d, a, b, c *uint64, lanes int) uint64
func shrS32(d, a, b, c *uint64, lanes int) uint64
func add64(d, a, b, c *uint64, lanes int) uint64
func sub64(d, a, b, c *uint64, lanes int) uint64
func shl64(d, a, b, c *uint64, lanes int) uint64
func shrU64(d, a, b, c *uint64, lanes int) uint64
func pack(d, a, b, c *uint64, lanes int) uint64
func low(d, a, b, c *uint64, lanes int) uint64
func high(d, a, b, c *uint64, lanes int) uint64
func choose(d, a, b, c *uint64, lanes int) uint64
func ballotOf(d, a, b, c *uint64, lanes int) uint64
func addFloat(d, a, b, c *uint64, lanes int) uint64
func mulFloat(d, a, b, c *uint64, lanes int) uint64
func fmaFloat(d, a, b, c *uint64, lanes int) uint64
func addNormal(d, a, b, c *uint64, lanes int) uint64
func mulNormal(d, a, b, c *uint64, lanes int) uint64
func fmaNormal(d, a, b, c *uint64, lanes int) uint64
func gatherWords(d, addresses, conds *uint64, bytes *byte, offset, limit uint64, lanes int)
