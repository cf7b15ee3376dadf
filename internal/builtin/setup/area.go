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

// IsDegenerate reports whether a triangle has no area. Its vertices are as Place left them.
//
//wavelift:builtin
func IsDegenerate(frame Frame, a, b, c [4]float32) bool {
	if frame.isOnGrid(a) && frame.isOnGrid(b) && frame.isOnGrid(c) {
		x, y := frame.onGrid(a, 0), frame.onGrid(a, 1)
		return (frame.onGrid(b, 0)-x)*(frame.onGrid(c, 1)-y) == (frame.onGrid(c, 0)-x)*(frame.onGrid(b, 1)-y)
	}
	// The host will cut it, in single precision. So it counts if its determinant is lost in that rounding.
	var sum, size float32
	for i := 0; i < 3; i++ {
		rising, falling := float32(a[0]*b[1])*c[3], float32(b[0]*a[1])*c[3]
		sum, size = sum+float32(float32(rising)-float32(falling)), size+float32(abs(rising)+abs(falling))
		a, b, c = b, c, a
	}
	return abs(sum) < size*0x1p-22
}

// isOnGrid reports whether a position is in the host's viewport, where its subpixel can be recovered.
func (f Frame) isOnGrid(p [4]float32) bool { return abs(p[0]) < p[3] && abs(p[1]) < p[3] }

func (f Frame) onGrid(p [4]float32, axis int) int64 {
	return int64(int32(roundToEven(p[axis] / p[3] * float32(f.Half()*f.Subpixels))))
}
