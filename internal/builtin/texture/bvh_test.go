package texture

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/x448/float16"
)

// sorted is RADV's descriptor: all of memory, sorted boxes, barycentrics.
var sorted = BVH{0, 1 << 31, 0xffffffff, 0x3ff | 1<<24 | 8<<28}

func rayOf(origin, direction [3]float32, extent float32) Ray {
	return Ray{extent, origin, direction, [3]float32{1 / direction[0], 1 / direction[1], 1 / direction[2]}}
}

// oneNode is a memory with the same node in every pair of slots.
type oneNode struct {
	*bound
	words [nodeWords]uint32
}

func (n oneNode) Load32(address uint64) uint32 { return n.words[address%128/4] }

func intersect(d BVH, pointer uint32, node [nodeWords]uint32, ray Ray) [4]uint32 {
	base, bytes := BVHExtent(d)
	for i := range d {
		d[i] &= BVHModeBits[i]
	}
	return IntersectRay(oneNode{words: node}, d, base, bytes, uint64(pointer), ray)
}

func TestNodesThatAreMissing(t *testing.T) {
	nineSlots := BVH{0x100, 1, 8, 8 << 28}
	if base, bytes := BVHExtent(nineSlots); base != 1<<40|0x10000 || bytes != 9*64 {
		t.Errorf("the hierarchy has %d bytes at %#x", bytes, base)
	}
	ray, nothing := rayOf([3]float32{0, 0, -1}, [3]float32{0.5, 0.5, 1}, 9), [4]uint32{noNode, noNode, noNode, noNode}
	node := [nodeWords]uint32{7: floatOne, 8: floatOne, 9: floatOne, 5: 0x3c00 << 16, 6: 0x3c003c00}
	for pointer, missing := range map[uint32]bool{8 << 3: false, 8<<3 | 4: false, 6<<3 | 5: false, 8<<3 | 5: true, 6: true, 7: true, 9 << 3: true} {
		if got := intersect(nineSlots, pointer, node, ray); (got == nothing) != missing {
			t.Errorf("pointer %#x gives %x", pointer, got)
		}
	}
	if got := intersect(BVH{2: 9}, 0, node, ray); got != nothing {
		t.Errorf("a descriptor of another type gives %x", got)
	}
}

func TestBoxes(t *testing.T) {
	nan := float32(math.NaN())
	var wide, narrow [nodeWords]uint32
	for child, box := range [4][6]float32{{0, 0, 7, 1, 1, 8}, {nan, 0, 0, 1, 1, 9}, {0, 0, 4, 1, 1, 5}, {0, 0, -1, 2, 1, 1}} {
		wide[child], narrow[child] = uint32(100+child), uint32(100+child)
		for i, x := range box {
			wide[4+6*child+i] = asBits(x)
			narrow[4+3*child+i/2] |= uint32(float16.Fromfloat32(x).Bits()) << (i % 2 * 16)
		}
	}
	up, unsorted := [3]float32{0, 0, 1}, BVH{2: 1, 3: 8 << 28}
	for _, c := range []struct {
		name string
		d    BVH
		ray  Ray
		want [4]uint32
	}{
		{"nearest first", sorted, rayOf([3]float32{0.5, 0.5, 0}, up, 99), [4]uint32{103, 102, 100, noNode}},
		{"in place", unsorted, rayOf([3]float32{0.5, 0.5, 2}, up, 99), [4]uint32{100, noNode, 102, noNode}},
		{"within the extent", sorted, rayOf([3]float32{0.5, 0.5, 2}, up, 2), [4]uint32{102, noNode, noNode, noNode}},
		{"along a side", sorted, rayOf([3]float32{0, 1, 9}, [3]float32{0, 0, -1}, 99), [4]uint32{100, 102, 103, noNode}},
		{"beside", sorted, rayOf([3]float32{1.5, 0.5, 0}, up, 99), [4]uint32{103, noNode, noNode, noNode}},
		{"NaN", sorted, rayOf([3]float32{nan, nan, nan}, up, 99), [4]uint32{noNode, noNode, noNode, noNode}},
	} {
		for kind, node := range map[uint32][nodeWords]uint32{floatBoxes: wide, halfBoxes: narrow} {
			if got := intersect(c.d, kind, node, c.ray); got != c.want {
				t.Errorf("%s, type %d: got %v, want %v", c.name, kind, got, c.want)
			}
		}
	}
}

// Each ray is aimed at a known point of a triangle's plane.
func TestTriangles(t *testing.T) {
	random := rand.New(rand.NewPCG(7, 8))
	for range 5000 {
		var node [nodeWords]uint32
		for i := range 15 {
			node[i] = asBits(random.Float32()*2 - 1)
		}
		node[15] = 0x09090909
		which := random.Uint32N(4)
		corners := [4][3]int{{0, 1, 2}, {1, 3, 2}, {2, 3, 4}, {2, 4, 0}}[which]
		u, v, distance := float32(random.IntN(12)-2)/8+0.03, float32(random.IntN(12)-2)/8+0.03, float32(random.IntN(8))-1.5
		var origin, direction, e1, e2 [3]float32
		for i := range 3 {
			first := asFloat(node[3*corners[0]+i])
			e1[i], e2[i], direction[i] = asFloat(node[3*corners[1]+i])-first, asFloat(node[3*corners[2]+i])-first, random.Float32()*2-1
			origin[i] = first + u*e1[i] + v*e2[i] - distance*direction[i]
		}
		var facing float32
		for i := range 3 {
			facing -= direction[i] * (e1[(i+1)%3]*e2[(i+2)%3] - e1[(i+2)%3]*e2[(i+1)%3])
		}
		if max(facing, -facing) < 0.05 {
			continue
		}
		ray := rayOf(origin, direction, 99)
		got, status := intersect(sorted, which, node, ray), intersect(BVH{3: 8 << 28}, which, node, ray)
		if u < 0 || v < 0 || u+v > 1 || distance < 0 {
			if got != [4]uint32{floatInfinity, floatOne} || status[3] != 0 {
				t.Fatalf("a miss gives %x and %x", got, status)
			}
			continue
		}
		for i, want := range [4]float32{distance * facing, facing, u * facing, v * facing} {
			if math.Abs(float64(asFloat(got[i])-want)) > 1e-4 {
				t.Fatalf("result %d is %v, want %v", i, asFloat(got[i]), want)
			}
		}
		if status != [4]uint32{got[0], got[1], node[15], 1} {
			t.Fatalf("a hit's status is %x", status)
		}
	}
}
