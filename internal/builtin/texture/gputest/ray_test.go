package gputest

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/wavelift/wavelift"
)

type vector [3]float64

func (a vector) minus(b vector) vector { return vector{a[0] - b[0], a[1] - b[1], a[2] - b[2]} }
func (a vector) dot(b vector) float64  { return a[0]*b[0] + a[1]*b[1] + a[2]*b[2] }
func (a vector) cross(b vector) vector {
	return vector{a[1]*b[2] - a[2]*b[1], a[2]*b[0] - a[0]*b[2], a[0]*b[1] - a[1]*b[0]}
}
func (a vector) words() []uint32 { return floats(float32(a[0]), float32(a[1]), float32(a[2])) }

type triangle struct {
	corners [3]vector
	pointer uint32
}

// meet is the brute-force test: where the ray crosses the triangle's plane, and
// how far inside the nearest edge that is.
func (t triangle) meet(origin, direction vector) (distance, margin float64) {
	a, b, c := t.corners[0], t.corners[1], t.corners[2]
	normal := b.minus(a).cross(c.minus(a))
	distance = a.minus(origin).dot(normal) / direction.dot(normal)
	p := vector{origin[0] + distance*direction[0], origin[1] + distance*direction[1], origin[2] + distance*direction[2]}
	share := func(from, to vector) float64 {
		return to.minus(from).cross(p.minus(from)).dot(normal) / normal.dot(normal)
	}
	return distance, min(share(a, b), share(b, c), share(c, a))
}

// hierarchy is the words of a BVH. Its levels have float and half boxes by turns.
type hierarchy []uint32

func (h *hierarchy) add(kind uint32, node []uint32) uint32 {
	pointer := uint32(len(*h)/16)<<3 | kind
	*h = append(append(*h, node...), make([]uint32, -len(node)&15)...)
	return pointer
}

func (h *hierarchy) build(triangles []triangle, depth int) uint32 {
	if t := &triangles[0]; len(triangles) == 1 {
		t.pointer = h.add(0, slices.Concat(t.corners[0].words(), t.corners[1].words(), t.corners[2].words(), make([]uint32, 6), []uint32{9}))
		return t.pointer
	}
	slices.SortFunc(triangles, func(a, b triangle) int { return cmp.Compare(a.corners[0][depth%3], b.corners[0][depth%3]) })
	node := slices.Repeat([]uint32{0xffffffff}, 4)
	for child, part := range slices.Collect(slices.Chunk(triangles, (len(triangles)+3)/4)) {
		node[child] = h.build(part, depth+1)
		box := [6]float32{99, 99, 99, -99, -99, -99}
		for _, t := range part {
			for i := range 9 { // corners lie on a grid that halves can hold
				x := float32(t.corners[i/3][i%3])
				box[i%3], box[3+i%3] = min(box[i%3], x), max(box[3+i%3], x)
			}
		}
		if depth%2 == 0 {
			node = append(node, floats(box[:]...)...)
		} else {
			node = append(node, halves(box[0], box[1]), halves(box[2], box[3]), halves(box[4], box[5]))
		}
	}
	if depth%2 == 0 {
		return h.add(5, append(node, make([]uint32, 28-len(node))...))
	}
	return h.add(4, node)
}

// traversal walks the hierarchy in s[20:23] with a stack in LDS, and compares
// the nearest hit with the depth image. A lane's input is its origin, direction
// and inverse direction, where to sample, and the root.
const traversal = `
	v_mov_b32 v20, 100.0
	v_mov_b32 v21, -1
	v_lshlrev_b32 v18, 7, v0
	v_mov_b32 v19, v18
	s_mov_b64 s[30:31], exec
visit:
	%s
	s_waitcnt vmcnt(0)
	v_and_b32 v2, 7, v15
	v_cmp_gt_u32 vcc, 4, v2
	s_and_saveexec_b64 s[32:33], vcc
	v_rcp_f32 v3, v33
	v_mul_f32 v3, v32, v3
	v_cmp_lt_f32 vcc, v3, v20
	v_cndmask_b32 v20, v20, v3, vcc
	v_cndmask_b32 v21, v21, v15, vcc
	s_andn2_b64 exec, s[32:33], exec
	%s
	s_mov_b64 exec, s[32:33]
	v_cmpx_ne_u32 v18, v19
	s_cbranch_execz done
	v_add_nc_u32 v18, -4, v18
	ds_read_b32 v15, v18
	s_waitcnt lgkmcnt(0)
	s_branch visit
done:
	s_mov_b64 exec, s[30:31]
	image_sample_c_lz v22, [v20, v13, v14]` + operands2D

const push = `
	ds_write_b32 v18, v%[1]d
	v_cmp_ne_u32 vcc, -1, v%[1]d
	v_cndmask_b32 v3, 0, 4, vcc
	v_add_nc_u32 v18, v18, v3`

func TestRayTraversal(t *testing.T) {
	random := rand.New(rand.NewPCG(9, 10))
	grid := func(steps int) float64 { return float64(random.IntN(2*steps+1)-steps) / 64 }
	triangles := make([]triangle, 150)
	for i := range triangles {
		centre := vector{grid(200), grid(200), grid(200)}
		for corner := range 3 {
			triangles[i].corners[corner] = centre.minus(vector{grid(80), grid(80), grid(80)})
		}
	}
	var nodes hierarchy
	root := nodes.build(triangles, 0)
	depths := []float32{5, 7, 9, 200}

	var inputs, wants [][]uint32
	for len(inputs) < 500 {
		// Directions are powers of two or zero, so that halves hold them and their inverses.
		steep := func() float64 { return []float64{0, 0.25, -0.25, 0.125, -0.0625}[random.IntN(5)] }
		origin, direction := vector{grid(200) + 0.003, grid(200) + 0.005, -8}, vector{steep(), steep(), 1}
		turn := random.IntN(3)
		for range turn {
			origin, direction = vector{-origin[2], origin[0], origin[1]}, vector{-direction[2], direction[0], direction[1]}
		}
		nearest, pointer, column, doubtful := 100.0, uint32(0xffffffff), random.IntN(4), false
		for _, tri := range triangles {
			distance, margin := tri.meet(origin, direction)
			doubtful = doubtful || math.Abs(margin) < 1e-3 || margin > 0 && min(math.Abs(distance-nearest), math.Abs(distance-float64(depths[column]))) < 1e-3
			if margin > 0 && distance > 0 && distance < nearest {
				nearest, pointer = distance, tri.pointer
			}
		}
		if !doubtful {
			inverse, lit := vector{1 / direction[0], 1 / direction[1], 1 / direction[2]}, uint32(0)
			if nearest < float64(depths[column]) {
				lit = 0x3f800000
			}
			inputs = append(inputs, slices.Concat(origin.words(), direction.words(), inverse.words(), floats(float32(column)/4+0.125, 0.5), []uint32{root}))
			wants = append(wants, []uint32{math.Float32bits(float32(nearest)), pointer, lit})
		}
	}
	if hits := len(slices.DeleteFunc(slices.Clone(wants), func(w []uint32) bool { return w[1] == 0xffffffff })); hits < 100 || hits > 450 {
		t.Fatalf("%d of the rays hit: the scene tests too little", hits)
	}

	pushes := fmt.Sprintf(push, 35) + fmt.Sprintf(push, 34) + fmt.Sprintf(push, 33) + fmt.Sprintf(push, 32)
	onEachChip(t, func(r *rig) {
		base := r.place(nodes)
		depth := image{at: r.rows(floats(depths...)), format: r32Float, width: 4}.with(sampler{compare: less})
		const growAndSort, barycentrics = 6<<23 | 1<<31, 1<<24 | 8<<28
		relative := []uint32{uint32(base >> 8), uint32(base>>40) | growAndSort, uint32(len(nodes)/16 - 1), barycentrics}
		absolute := []uint32{0, growAndSort, 0xffffffff, 0x3ff | barycentrics}
		for n, form := range []struct {
			name, code string
			bvh        []uint32
		}{
			{"32-bit pointers", "image_bvh_intersect_ray v[32:35], [v15, v20, v4, v5, v6, v7, v8, v9, v10, v11, v12], s[20:23]", relative},
			{"64-bit pointers", widePointer(base) + "image_bvh64_intersect_ray v[32:35], [v16, v17, v20, v4, v5, v6, v7, v8, v9, v10, v11, v12], s[20:23]", absolute},
			{"halves", `v_cvt_pkrtz_f16_f32 v40, v7, v8
				v_cvt_pkrtz_f16_f32 v41, v9, v10
				v_cvt_pkrtz_f16_f32 v42, v11, v12
				image_bvh_intersect_ray v[32:35], [v15, v20, v4, v5, v6, v40, v41, v42], s[20:23] a16`, relative},
		} {
			if r.spares(n) {
				continue
			}
			for lane, got := range r.run(fmt.Sprintf(traversal, form.code, pushes), slices.Concat(depth, form.bvh), inputs...) {
				want := wants[lane]
				if math.Abs(float64(math.Float32frombits(got[0])-math.Float32frombits(want[0]))) > 1e-4 || !slices.Equal(got[1:3], want[1:]) {
					r.Fatalf("%s, ray %d: got %x, want %x", form.name, lane, got[:3], want)
				}
			}
		}
	})
}

// widePointer makes v[16:17] the absolute form of the pointer in v15.
func widePointer(base wavelift.Address) string {
	return fmt.Sprintf("v_add_co_u32 v16, vcc, %#x, v15\nv_mov_b32 v17, %#x\nv_add_co_ci_u32 v17, vcc, 0, v17, vcc\n", uint32(base>>3), uint32(base>>35))
}
