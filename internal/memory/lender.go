package memory

// Lender is the owner of a Space whose regions show bytes that another process may write at
// any time. A back end tells it, through the Space, what it is about to do with them.
type Lender interface {
	// Claim comes before bytes that work may write are acquired. The first time, the lender may Invalidate them.
	Claim(Range)
	// Keep comes before bytes are copied to a device.
	Keep(Range)
	// Follow comes before bytes are read of which the host keeps something, again and again.
	Follow(Range)
}

// Claim is that of the lender, if there is one.
func (s *Space) Claim(r Range) {
	if s.Lender != nil {
		s.Lender.Claim(r)
	}
}

// Keep is that of the lender, if there is one.
func (s *Space) Keep(r Range) {
	if s.Lender != nil {
		s.Lender.Keep(r)
	}
}

// Follow is that of the lender, if there is one.
func (s *Space) Follow(r Range) {
	if s.Lender != nil {
		s.Lender.Follow(r)
	}
}
