//wavelift:portable

package setup

import "github.com/wavelift/wavelift/internal/builtin"

// filled returns a vertex of a filled triangle.
func (p primitive) filled(m builtin.Memory, i uint32) Vertex {
	v := p.loadVertex(m, i)
	if p.dropsDegenerates && IsDegenerate(p.frame, p.placed(m, 0), p.placed(m, 1), p.placed(m, 2)) {
		return v.hidden()
	}
	return v
}

func (p primitive) placed(m builtin.Memory, i uint32) [4]float32 {
	position, _, _ := Place(p.style, p.frame, p.position(m, i))
	return position
}

// IsDegenerate reports whether a triangle's vertices, as Place left them, lie in a line
// on the subpixel grid. One behind the eye counts where its ray meets the window.
//
//wavelift:builtin
func IsDegenerate(frame Frame, a, b, c [4]float32) bool {
	x, y := frame.onGrid(a, 0), frame.onGrid(a, 1)
	inLine := (frame.onGrid(b, 0)-x)*(frame.onGrid(c, 1)-y) == (frame.onGrid(c, 0)-x)*(frame.onGrid(b, 1)-y)
	return inLine && frame.isNear(a) && frame.isNear(b) && frame.isNear(c)
}

// isNear reports whether a position is within the range in which Place snaps.
func (f Frame) isNear(p [4]float32) bool {
	return float32(greater(builtin.Abs(p[0]), builtin.Abs(p[1]))*f.Half()) < float32(4*HalfViewport*builtin.Abs(p[3]))
}

func (f Frame) onGrid(p [4]float32, axis int) int64 {
	return int64(int32(builtin.RoundEven(p[axis] / p[3] * float32(f.Half()*f.Subpixels))))
}
