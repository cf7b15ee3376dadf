package geometry

import "github.com/wavelift/wavelift/internal/work"

// packer shares primitives out among the groups of one stage.
type packer struct {
	Batch
	groupSizes
	stage *work.Dispatch
	most  int // groups in a batch

	// A group's primitives have these in common.
	patchOffset, stream uint32

	startsStrip bool // the next primitive does, so it starts a group too

	shared [256]sharedVertex
	age    uint64
}

// groupSizes are as in work.Assembly.
type groupSizes struct {
	vertices, primitives, invocations, amplification uint32
	unshared                                         bool
}

// sharedVertex remembers which lane of the open group has a vertex.
type sharedVertex struct {
	age       uint64
	key, lane uint32
}

func (p *packer) start(stage *work.Dispatch, sizes groupSizes) {
	p.reset(stage)
	p.stage, p.groupSizes, p.most, p.patchOffset, p.stream = stage, sizes, MaxLanes/p.Lanes, 0, 0
}

func (p *packer) forgetVertices() { p.age++ }

func (p *packer) hasRoom(vertices int) bool {
	return p.Groups > 0 && *p.last(work.PrimitiveCount) < p.primitives && *p.last(work.VertexCount)+uint32(vertices) <= p.vertices &&
		*p.last(work.PatchOffset) == p.patchOffset && *p.last(work.StreamControl)>>work.StreamShift == p.stream
}

// pack puts a primitive in the open group, or in a new one. Its vertices have
// keys, and give sets the inputs of those that the group lacks.
func (f *feeder) pack(p *packer, id uint32, keys []uint32, give func(lane, key uint32)) error {
	legacy := p.stage.State.Stage == work.Vertex
	streams := legacy && f.StreamOut != nil
	for invocation := range p.invocations {
		if p.unshared && invocation == 0 {
			p.forgetVertices()
		}
		if !p.hasRoom(len(keys)) || p.startsStrip {
			if p.Groups == p.most {
				if err := f.flush(p); err != nil {
					return err
				}
			}
			p.open()
			p.StartsStrip[p.Groups-1], p.startsStrip = p.startsStrip, false
			*p.last(work.PatchOffset), *p.last(work.StreamControl) = p.patchOffset, p.stream<<work.StreamShift
			p.forgetVertices()
		}
		if streams {
			p.streamOut(f.StreamOut, uint32(len(keys)))
		}
		var vertexLanes [6]uint32
		for i, key := range keys {
			v := &p.shared[key%uint32(len(p.shared))]
			if v.age != p.age || v.key != key || streams {
				*v = sharedVertex{p.age, key, p.claim(work.VertexCount)}
				give(v.lane, key)
				if legacy && p.unshared {
					p.set(work.PrimitiveID, v.lane, id)
				}
			}
			vertexLanes[i] = v.lane
		}
		if p.stream != f.Rings.Rasterised && legacy {
			continue
		}
		lane := p.claim(work.PrimitiveCount)
		for i, vertexLane := range vertexLanes[:len(keys)] {
			p.set(work.VertexIndex+work.Input(i), lane, vertexLane)
		}
		p.set(work.InnerEdges, lane, f.innerEdges)
		if !legacy {
			p.set(work.PrimitiveID, lane, id)
			p.set(work.Invocation, lane, invocation)
		}
	}
	return nil
}

// streamOut finds a primitive its place in the buffers, if all have room. A
// wave stores its first lanes one after the other.
func (p *packer) streamOut(s *work.StreamOut, vertices uint32) {
	first, fits := *p.last(work.VertexCount) == 0, true
	for i, offset := range s.Offsets {
		if first {
			*p.last(work.StreamOffset + work.GroupInput(i)) = offset
		}
		fits = fits && (s.Streams[p.stream]>>i&1 == 0 || uint64(offset)+uint64(vertices*s.Strides[i]) <= uint64(s.Sizes[i]))
	}
	s.Needed[p.stream]++
	if !fits || s.Streams[p.stream] == 0 {
		return
	}
	s.Written[p.stream]++
	*p.last(work.StreamControl) += vertices << work.StreamCountShift
	for i := range s.Offsets {
		s.Offsets[i] += uint32(s.Streams[p.stream]>>i&1) * vertices * s.Strides[i]
	}
}
