//wavelift:portable

package language

import (
	"math"
	"math/bits"

	"github.com/wavelift/wavelift/internal/builtin"
)

//wavelift:builtin
func Shifts(x, n uint32, y uint64) (uint32, uint32, int32, uint64, uint64, int64) {
	return x << n, x >> n, int32(x) >> n, y << n, y >> (y >> 57), int64(y) >> n
}

//wavelift:builtin
func Division(x, y int32, z uint64) (q, r int32, u, v uint32, w int64) {
	if y != 0 {
		q, r, u, v, w = x/y, x%y, uint32(x)/uint32(y), uint32(x)%uint32(y), int64(z)/int64(y)
	}
	return q + x/7 + x%-8, r + x/-1, u + uint32(x)%24, v, w
}

//wavelift:builtin
func Narrow(a uint8, b uint16, c int32) (uint8, uint16, int32, int64, bool) {
	small, middle := int8(c), int16(b)
	return a*a + ^a<<3, -b >> 1, int32(small/3 - small<<(a&15)), int64(middle*middle) + int64(small), small < int8(a)
}

//wavelift:builtin
func Counts(x uint32, y uint64) [8]uint32 {
	high, low := bits.Mul64(y, y+uint64(x))
	sum, carry := bits.Add64(y, low, uint64(x&1))
	difference, borrow := bits.Sub64(sum, high, carry)
	return [8]uint32{
		uint32(bits.Len32(x)), uint32(bits.TrailingZeros32(x)), uint32(bits.LeadingZeros64(y)), uint32(bits.TrailingZeros64(y)),
		uint32(bits.OnesCount64(y)), bits.RotateLeft32(x, int(int8(y))), uint32(bits.Reverse64(y)), uint32(difference>>20 + borrow),
	}
}

//wavelift:builtin
func Floats(x, y int32, z uint32) (float32, float64, int32, uint32, bool) {
	a, b := float32(x), float32(z)
	c := float32(a*b) + float32(y)
	d := float64(float64(c)*float64(y)) - float64(z)
	return -c, d, int32(a * 0.25), uint32(builtin.Floor(b * 0.3)), math.Float32frombits(uint32(x)|1<<29) <= a
}

//wavelift:builtin
func Loops(x, y uint32) (total, iterations uint32) {
outer:
	for i := range x % 9 {
		for j := uint32(0); ; j++ {
			iterations++
			switch {
			case (y>>j)&7 == 5:
				continue outer
			case j > i:
				if total&3 == 1 {
					break outer
				}
				total += j
				continue outer
			case total%11 == 10:
				return iterations, i
			case j == 2:
				break
			default:
				total = total*5 + i
			}
			total ^= j
		}
	}
	for y != 0 {
		y &= y - 1
		total += y
	}
	return
}

//wavelift:builtin
func Search(x uint32, y uint32) uint32 {
	for i := uint32(0); i < 32; i++ {
		if x>>i&3 == y&3 {
			return i
		}
		if y>>i&15 == 15 {
			break
		}
	}
	return 99
}

type cell struct {
	key  uint16
	used bool
	rest [2]uint64
}

type tagged struct {
	cell
	tag int8
}

type shift uint32

const upperHalf shift = 16

func (s shift) of(x uint32) uint32 { return x >> s }

//wavelift:builtin
func MethodOfAConstant(x uint32) uint32 { return upperHalf.of(x) }

func (c cell) sum() uint64 { return uint64(c.key) + c.rest[0] - c.rest[1] }

var (
	cells   = [5]cell{{1, true, [2]uint64{2, 1 << 40}}, 3: {key: 9}, {used: true}}
	squares = [20]uint32{0, 1, 4, 9, 16, 25, 36, 49, 64, 81, 100, 121, 144, 169, 196, 225, 256, 289, 324, 1 << 31}
	longs   = [17]int64{-1, 1 << 40, 16: 7}
	ratios  = [18]float32{0.5, -3, 17: 1e30}
	nibbles = [40]uint8{3, 1, 4, 1, 5, 9, 2, 6, 20: 5, 3, 5, 8, 39: 15}
)

//wavelift:builtin
func Arrays(x, y uint32) (uint64, uint32, bool) {
	local := cells
	local[x%5].rest[y&1] += uint64(y)
	local[y%5], local[x%5] = local[x%5], local[y%5]
	var grid [6][4]uint32
	for i, row := range grid {
		for j := range row {
			grid[i][j] = x*uint32(i) ^ y>>j
		}
	}
	grid[y%6][x>>30]--
	t := tagged{local[x>>8%5], int8(y)}
	return t.sum() + uint64(t.tag), grid[x%6][y>>4&3] + squares[x%20] + uint32(nibbles[y%40]), local[1] == cells[1] || cells[y%5].used
}

//wavelift:builtin
func WideTables(x uint32) (int64, float32) { return longs[x%17], ratios[x%18] }

// LastLoad uses after a loop what lanes loaded in different iterations.
//
//wavelift:builtin
func LastLoad(m builtin.Memory, at uint64, x uint32) uint32 {
	for ; ; at += 4 {
		var last uint32
		if at&4 != 0 {
			last = m.Load32(at)
		}
		if x += last; last&3 == 1 {
			return last + x
		}
	}
}

//wavelift:builtin
func Accesses(m builtin.Memory, at uint64, x uint32) uint32 {
	m.Load32(at + 4)
	for x&3 != 0 && m.Load32(at)&1 != 0 {
		m.Store8(at, x&0xff)
		at, x = at+4, x-1
	}
	if x > 100 {
		m.Store16(at, 7)
		return 1
	}
	m.Store32(at, x)
	return m.Load32(at)
}
