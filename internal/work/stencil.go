package work

// Passes reports whether a stored value passes the test.
func (s *StencilTest) Passes(stored uint8) bool {
	outcome := Equal
	if reference, stored := s.Reference&s.TestMask, stored&s.TestMask; reference < stored {
		outcome = Less
	} else if reference > stored {
		outcome = Greater
	}
	return s.Test&outcome != 0
}

// Apply returns what an operation and the write mask make of a stored value.
func (s *StencilTest) Apply(op StencilOp, stored uint8) uint8 {
	operand := s.Operand
	return stored&^s.WriteMask | s.WriteMask&[...]uint8{
		Keep: stored, SetZero: 0, SetOnes: 0xff, SetReference: s.Reference, SetOperand: operand,
		AddClamped: stored + min(operand, ^stored), SubtractClamped: stored - min(operand, stored), Invert: ^stored,
		AddWrapped: stored + operand, SubtractWrapped: stored - operand,
		And: stored & operand, Or: stored | operand, Xor: stored ^ operand,
		Nand: ^(stored & operand), Nor: ^(stored | operand), Xnor: ^(stored ^ operand),
	}[op]
}
