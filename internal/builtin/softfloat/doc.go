// Package softfloat states RDNA2's float instructions bit for bit, in the
// subset of Go that both runs natively and compiles to SPIR-V.
//
// Floats travel as their bits. An f16 lies in the low half of a uint32, whose
// high half is ignored on input and zero on output. The last parameter of
// every built-in is the MODE register.
//
// No result depends on the host. Sums and products are all integers, since many
// hosts have slow float64 or none. The approximate built-ins compute in float64,
// where all their values are normal and finite, with add, subtract and
// multiply alone; they round, and fix up infinities, NaNs and the sign of
// zero, with integers.
//
// A device inlines every call, so the code has no loops, and it computes the
// ordinary result and then overrides it instead of branching. Tests of the
// format and the mode cost nothing there: they fold away at translation.
package softfloat

//go:generate go run ../gen
