package randomdraw

import (
	"encoding/binary"
	"fmt"
	"maps"
	"math/rand/v2"
	"strings"

	"github.com/wavelift/wavelift/internal/amd/register"
	"github.com/wavelift/wavelift/internal/test/scene"
)

// familyCases is how many seeds in a row share their pipelines.
const familyCases = 40

// testCase is a scene, and what is needed to judge its results.
type testCase struct {
	scene.Scene
	*targets
	states  []*state // of each draw
	inexact bool
	choices choices
}

// generate makes the case of a seed. If choices are given, the seed gives only the data.
func generate(seed uint64, given choices) *testCase {
	family := chooser{seed: seed / familyCases, given: given, made: choices{}}
	own := family
	own.seed = seed

	k := &testCase{targets: newTargets(family), choices: family.made}
	logic := logicCopy ^ family.sometimes("logic", 8, 16)
	states := []*state{newState(family.in("state", 0), k.targets, logic)}
	if family.chance("two states", 25) {
		states = append(states, newState(family.in("state", 1), k.targets, logic))
	}
	k.Surfaces = k.noise(own.random("noise"))
	wild := own.chance("wild", 25)
	for i := range 1 + own.below("draws", 3) {
		c := own.in("draw", i)
		if i > 0 && c.chance("repeats", 30) { // with other vertices and user data alone
			c.scope = own.in("draw", i-1).scope
		}
		d := newDraw(c, oneOf(c, "state", states...), wild, own.in("draw", i).random("data"))
		k.Draws, k.states, k.inexact = append(k.Draws, d.Draw), append(k.states, d.state), k.inexact || d.inexact
	}
	return k
}

// draw is a state with its data.
type draw struct {
	scene.Draw
	state   *state
	random  *rand.Rand
	wild    bool // it may do what has no exact result
	inexact bool
	run     int // so many vertices in a row hold whole primitives

	scale, offset [2]float32 // of viewport 0
}

func newDraw(c chooser, s *state, wild bool, random *rand.Rand) *draw {
	d := &draw{Draw: s.Draw, state: s, random: random, wild: wild && !s.whole, inexact: s.inexact}
	d.Registers, d.Fenced = maps.Clone(s.Registers), c.chance("fenced", 25)
	d.assembly(c)
	d.viewports(c)
	d.dynamicState(c)
	d.vertices(c)
	return d
}

// strays chooses whether to do something whose result is not exact.
func (d *draw) strays(c chooser, name string, percent int) bool {
	chosen := d.wild && c.chance(name, percent)
	d.inexact = d.inexact || chosen
	return chosen
}

func (d *draw) assembly(c chooser) {
	s, r := d.state, d.Registers
	d.Count, d.run = uint32(s.topology.first+c.below("vertices", 24)), scene.InstanceVertices
	if s.geometry.Factors != 0 {
		d.Count = 3 + d.Count/4
	}
	if s.instanced {
		r.Set("VGT_NUM_INSTANCES =%d; VGT_INSTANCE_BASE_ID =%d", 2+c.below("instances", 2), c.sometimes("first instance", 30, 4))
	}
	if s.geometry.VertsPerPrim != rectangle && c.chance("index limits", 20) {
		r.Set("GE_INDX_OFFSET =%d; GE_MIN_VTX_INDX =%d; GE_MAX_VTX_INDX =%d", oneOf(c, "index offset", 0, 5, -3), c.sometimes("least index", 40, 5), oneOf(c, "greatest index", -1, 20))
	} else if s.topology.list && s.indexBytes == 0 {
		d.run = s.topology.first
	}
	if s.indexBytes == 0 {
		return
	}
	if s.geometry.Factors == 0 && c.chance("many indices", 10) {
		d.Count += 100
	}
	d.Limit = d.Count - min(uint32(c.sometimes("missing indices", 4, 5)), d.Count-1)
	index := uint32(0)
	for range d.Count {
		index = (index + 1 + d.random.Uint32N(6)/4*d.random.Uint32N(40)) % 40
		word := index
		if s.restarts && d.random.IntN(7) == 0 {
			word = r[register.VGT_MULTI_PRIM_IB_RESET_INDX]
		}
		d.Indices = append(d.Indices, binary.LittleEndian.AppendUint32(nil, word)[:s.indexBytes]...)
	}
}

func (d *draw) viewports(c chooser) {
	r, z := d.Registers, d.state.depthRange
	d.scale = [2]float32{oneOf[float32](c, "x scale", 16, 16, 16, 32, -16, 8), oneOf[float32](c, "y scale", 8, 8, -8, 16, 4)}
	d.offset = [2]float32{12 + float32(c.sometimes("x offset", 25, 12))/4, 8 - float32(c.sometimes("y offset", 25, 12))/4}
	scissor := func(c chooser, name string) {
		if c.chance(name, 15) {
			r.Set("%s_TL TL_X=%d TL_Y=%d; %[1]s_BR BR_X=%[4]d BR_Y=%d", name, d.random.IntN(10), d.random.IntN(7), 8+d.random.IntN(20), 6+d.random.IntN(12))
		}
	}
	for i := range d.state.viewports {
		r.SetFloats(register.PA_CL_VPORT_XSCALE+register.ID(6*i), d.scale[0], d.offset[0]+float32(i), d.scale[1], d.offset[1]-float32(i%3), z.scale, z.offset)
		r.SetFloats(register.PA_SC_VPORT_ZMIN_0+register.ID(2*i), z.low, z.high)
		scissor(c, fmt.Sprint("PA_SC_VPORT_SCISSOR_", i))
	}
	r.Set("PA_SC_MODE_CNTL_0 VPORT_SCISSOR_ENABLE=1")
	scissor(c, oneOf(c, "scissor", "PA_SC_GENERIC_SCISSOR", "PA_SC_WINDOW_SCISSOR", "PA_SC_SCREEN_SCISSOR"))
	if c.chance("window offset", 6) {
		r.Set("PA_SC_WINDOW_OFFSET WINDOW_X_OFFSET=-2 WINDOW_Y_OFFSET=3; PA_SC_GENERIC_SCISSOR_TL WINDOW_OFFSET_DISABLE=0; PA_SU_SC_MODE_CNTL VTX_WINDOW_OFFSET_ENABLE=1")
	}
	guard := float32(64)
	if !d.state.floatBias && d.strays(c, "guard band", 20) {
		guard = oneOf[float32](c, "guard", 1, 1.25)
	}
	r.SetFloats(register.PA_CL_GB_VERT_CLIP_ADJ, guard, min(guard, 8), guard, min(guard, 8))
	if d.scale[1] == 4 { // only here, since a band that shows takes another pipeline
		r.SetFloats(register.PA_CL_GB_VERT_CLIP_ADJ, guard, 1, guard, 1)
	}
}

func (d *draw) dynamicState(c chooser) {
	r, random := d.Registers, c.random("dynamic state")
	r.SetFloats(register.CB_BLEND_RED, random.Float32(), random.Float32(), random.Float32(), 1.25*random.Float32())
	r.Set("PA_SU_POINT_SIZE WIDTH=%d HEIGHT=%d; PA_SU_POINT_MINMAX MIN_SIZE=6 MAX_SIZE=40; PA_SU_LINE_CNTL WIDTH=%d",
		8+c.below("point width", 32), 8+c.below("point height", 32), 8+c.sometimes("line width", 50, 24))
	for _, face := range []string{"", "_BF"} {
		operand := uint32(1)
		if d.state.freeOperand {
			operand = stencilValue(random)
		}
		r.Set("DB_STENCILREFMASK%s STENCILTESTVAL%[1]s=%d STENCILOPVAL%[1]s=%[3]d", face, stencilValue(random), operand)
	}
	for i := range register.ID(6) {
		r.SetFloats(register.PA_CL_UCP_0_X+4*i, random.Float32()-0.5, random.Float32()-0.5, random.Float32()-0.5, random.Float32())
	}
	r[register.SPI_SHADER_USER_DATA_PS_0] = d.random.Uint32() & d.random.Uint32()
}

// vertices fills the table. Unless the draw strays, each w is a power of two, a
// primitive has one depth, and no plane cuts it.
func (d *draw) vertices(c chooser) {
	s, random := d.state, d.random
	cuts := !s.floatBias // the exponent of a clipped primitive is open
	sloped, cut, anyW := d.strays(c, "sloped", 60), cuts && d.strays(c, "cut", 50), d.strays(c, "any w", 40)
	leaves := cuts && s.clipped && s.geometry.VertsPerPrim == 3
	behind := leaves && !s.divided && !s.reciprocal && d.strays(c, "behind the eye", 15)
	grid, reach := oneOf[float32](c, "grid", 2, 2, 4, 1, 16, 1<<16), oneOf[float32](c, "reach", 12, 12, 5, 30)
	far := leaves && s.geometry.Factors == 0 && d.strays(c, "far away", 15)
	perspective := s.geometry.Factors == 0 && s.geometry.VertsPerPrim != rectangle && c.chance("perspective", 50)
	around := func(center, reach float32) float32 {
		return float32(int((center+reach*(2*random.Float32()-1))*grid)) / grid
	}
	level := func() float32 { return float32(random.IntN(21)-2) / 16 }
	distance := func() float32 { return float32(random.IntN(16)-1) / 8 }

	d.Vertices = make([]scene.Vertex, scene.TableVertices)
	var x, y, z float32
	var distances [8]float32
	for i := range d.Vertices {
		v, inRun := &d.Vertices[i], i%scene.InstanceVertices%d.run
		if inRun == 0 {
			x, y, z = around(12, 10), around(8, 6), level()
			for n := range distances {
				distances[n] = distance()
			}
		}
		at, w := [3]float32{around(x, reach), around(y, reach), z}, float32(1)
		if far && random.IntN(2) == 0 {
			at[0], at[1] = around(x, 12000), around(y, 12000)
		}
		if sloped && cut {
			at[2] = 1.5*random.Float32() - 0.25
		} else if sloped {
			at[2] = 0.0625 + 0.875*random.Float32()
		}
		if perspective {
			w = float32(int(1)<<random.IntN(4)) / 2
			if anyW {
				w *= 1 + random.Float32()
			}
		}
		for axis := range 2 {
			at[axis] = (at[axis] - d.offset[axis]) / d.scale[axis]
		}
		v.Position = [4]float32{at[0] * w, at[1] * w, at[2] * w, w}
		if behind && random.IntN(5) == 0 {
			v.Position[2], v.Position[3] = -2*w, -w
		}
		if s.divided {
			copy(v.Position[:], at[:])
		}
		if s.reciprocal {
			v.Position[3] = 1 / w
		}
		v.Size, v.Place, v.Distances = float32(random.IntN(96))/16, random.Uint32N(4)|random.Uint32N(16)<<16, distances
		for n := range 8 {
			if cut {
				v.Distances[n] = distance() - 0.25
			}
			v.Parameters[n/4][n%4] = []float32{0, 0.5, 1, 1.5*random.Float32() - 0.25}[min(random.IntN(16), 3)]
			if factor := float32(random.IntN(32)) / 8; n < len(v.Factors) {
				v.Factors[n] = factor
			}
		}
		if s.geometry.VertsPerPrim == rectangle && inRun == 2 {
			squareUp(d.Vertices[i-2:], random.IntN(3))
		}
	}
}

// squareUp gives three vertices a right angle at one of them.
func squareUp(v []scene.Vertex, corner int) {
	v[(corner+1)%3].Position[0], v[(corner+2)%3].Position[1] = v[corner].Position[0], v[corner].Position[1]
}

func (k *testCase) String() string {
	var b strings.Builder
	fmt.Fprintf(&b, "choices: %v\n", k.choices)
	for i, d := range k.Draws {
		fmt.Fprintf(&b, "draw %d of %d vertices, with the indices %v, from %+v\n%v%s", i, d.Count, d.Indices, k.states[i].geometry, d.Registers, d.Programs[register.SPI_SHADER_PGM_LO_PS].Source)
		for n, v := range d.Vertices[:min(d.Count, scene.InstanceVertices)] {
			fmt.Fprintf(&b, "vertex %d: %v size %v place %#x distances %v\n", n, v.Position, v.Size, v.Place, v.Distances[:4*k.states[i].geometry.Distances])
		}
	}
	return b.String()
}
