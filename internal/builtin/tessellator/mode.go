//wavelift:portable

package tessellator

// Mode is the state that a translation knows. With no flag set, it is isolines
// with integer spacing.
type Mode uint32

const (
	triangleDomain Mode = 1 << iota
	quadDomain
	oddSpacing
	evenSpacing
	pointMode
	clockwise

	areaDomains       = triangleDomain | quadDomain
	fractionalSpacing = oddSpacing | evenSpacing
)

func (m Mode) has(flags Mode) bool { return m&flags != 0 }

// edges is how many outer factors a patch has.
func (m Mode) edges() uint32 {
	switch {
	case m.has(quadDomain):
		return 4
	case m.has(triangleDomain):
		return 3
	}
	return 2
}
