package vulkan

import (
	"errors"
	"fmt"
	"testing"

	"github.com/wavelift/wavelift/internal/backend"
	"github.com/wavelift/wavelift/internal/memory"
	"github.com/wavelift/wavelift/internal/test/testenv"
	"github.com/wavelift/wavelift/internal/work"
)

// The CPU back end takes none of these commands, so it is given the direct work that they stand for.

const (
	argumentsAt = resultsAt + 0x1000
	countAt     = resultsAt + 0x2000
)

// deviceWrites leaves some words where only the device knows them.
func (s *scene) deviceWrites(at memory.Address, words ...uint32) {
	const from = resultsAt + 0x8000
	s.write(from, bytesOf(words))
	s.must(s.device.Record(s.Context(), &work.Copy{To: at, From: from, Size: 4 * uint64(len(words))}))
	s.must(s.sides[1].space.Write(at, bytesOf(words)))
}

// withNoWait gives the device some commands.
func (s *scene) withNoWait(commands ...work.Command) {
	s.Helper()
	before := s.device.Stats()
	for _, c := range commands {
		s.must(s.device.Record(s.Context(), c))
	}
	if after := s.device.Stats(); after.Waits != before.Waits {
		s.Errorf("the waits went from %v to %v", before.Waits, after.Waits)
	} else {
		s.noteRoute(before.Draws)
	}
}

func (s *scene) needRoute(route backend.Route) {
	if caps := &s.device.device.Caps; !caps.DrawIndex || route == backend.MeshShader && caps.Mesh.Invocations == 0 {
		s.Skip("the device draws indirectly only with the host's help")
	}
}

// fromArguments is a vertex program that uses the base vertex, the base instance and the draw's number.
var fromArguments = "v_add_nc_u32 v0, s0, v0\nv_add3_u32 v3, s1, s2, v3" + passingOn

func TestIndirectDraws(t *testing.T) {
	const stride = 32
	// Each has a count, instances, a first index, a base vertex and a base instance.
	draws := [][5]uint32{{6, 1, 0, 0, 0}, {0, 1, 0, 0, 0}, {10, 2, 3, 5, 1}, {9, 0, 0, 0, 0}, {12, 1, 18, 2, 3}, {3, 1, 99, 0, 0}, {75, 1, 0, 7, 0}}
	all := scenes{}
	for _, route := range firstRoutes[:2] {
		for _, indexBytes := range []uint32{0, 2, 4} {
			for _, count := range []int{-1, 0, 3, 99} {
				all[fmt.Sprintf("%v, indices of %d bytes, count %d", route, indexBytes, count)] = func(s *scene) {
					s.needRoute(route)
					s.flat()
					s.Counted = count != 0
					s.program(&s.Vertex, fromArguments)
					s.Vertex.State.UserSGPRs = 3
					s.shun(route)
					s.write(verticesAt, bytesOf(s.scatter(120)))
					if indexBytes != 0 {
						s.indexed(indexBytes, 3, 1, 4, 15, 9, 2, 6, 5, 35, 8, 7, 32, 38, 46, 26, 43, 33, 27, 50, 28, 41, 19, 16, 39)
					}
					var words []uint32
					for n, d := range draws {
						arguments := d[:]
						if indexBytes == 0 {
							arguments = []uint32{d[0], d[1], d[3], d[4]}
						}
						words = append(append(words, arguments...), make([]uint32, stride/4-len(arguments))...)
						if count < 0 || n < count {
							s.drawOnTheCPU(d, uint32(n))
						}
					}
					s.deviceWrites(argumentsAt, words...)
					s.Indirect = work.Indirect{Arguments: argumentsAt, Count: uint32(len(draws)), Stride: stride}
					if count >= 0 {
						s.Indirect.CountAt = countAt
						s.deviceWrites(countAt, uint32(count))
					}
					s.Assembly.Count, s.Assembly.Instances = 0, 0
					s.Vertex.State.ArgumentSGPRs = [work.Arguments]uint8{work.BaseVertex: 1, work.BaseInstance: 2, work.DrawIndex: 3}
					if indexBytes != 0 && s.device.device.Quirks.IgnoresIndexOffset {
						if err := s.device.Record(s.Context(), &s.Draw); !errors.Is(err, backend.ErrNeedsHost) {
							s.Errorf("a draw whose indices the driver would misplace gave %v", err)
						}
						s.Skip("the device declines the draw")
					}
					s.withNoWait(&s.Draw)
					s.expectRoute(route)
				}
			}
		}
	}
	againstTheCPU(t, all)
}

func (s *scene) drawOnTheCPU(arguments [5]uint32, number uint32) {
	d := s.Draw
	a := &d.Assembly
	a.Count, a.Instances = arguments[0], arguments[1]
	if a.Count == 0 || a.Instances == 0 {
		return
	}
	a.Indices, a.IndexCount = a.Indices+memory.Address(arguments[2]*a.IndexBytes), a.IndexCount-min(a.IndexCount, arguments[2])
	d.Vertex.UserData = [work.MaxUserData]uint32{arguments[3], arguments[4], number}
	s.must(s.sides[1].Record(s.Context(), &d))
}

func TestIndirectDispatches(t *testing.T) {
	testenv.OnEachDriver(t, func(t *testing.T) {
		r := newRig(t, backend.Options{})
		const gridAt, dataAt, side = 0x1000, 0x2000, 5
		r.mapWords(gridAt, 4)
		r.mapWords(dataAt, side*side*side)
		indirect := stamp{at: dataAt, groups: [3]uint32{side, side, side}, addend: 1}.dispatch()
		indirect.Indirect = gridAt
		r.write(gridAt, 1)
		r.write(gridAt+4, 0)
		r.write(gridAt+8, 0)
		r.must(r.Record(t.Context(), indirect))                     // of no groups
		r.stamp(stamp{at: gridAt, groups: [3]uint32{3}, addend: 2}) // which makes the grid 5 by 2 by 2
		r.must(r.Record(t.Context(), indirect))
		if n := waits(r.Backend); n != 0 {
			t.Errorf("the host waited %d times", n)
		}
		for i := range uint32(side * side * side) {
			want := i
			if i/side%side < 2 && i/side/side < 2 {
				want = 3*i + 1
			}
			r.expect(dataAt+memory.Address(4*i), want)
		}
	})
}

func TestPredicates(t *testing.T) {
	all := scenes{}
	for _, c := range []struct {
		words []uint32
		zero  bool
	}{{[]uint32{0}, true}, {[]uint32{256}, false}, {[]uint32{0, 0}, true}, {[]uint32{0, 1}, false}} {
		all[fmt.Sprint(c.words)] = func(s *scene) {
			increment := s.kernel("v_lshlrev_b32 v1, 2, v0\nglobal_atomic_add v1, v0, s[0:1]")
			for _, runsIfZero := range []bool{false, true} {
				s.write(verticesAt, bytesOf(s.triangles()))
				s.deviceWrites(argumentsAt, append(c.words, 7)...)
				s.Assembly.Count, s.Predicated, increment.Predicated = 12, false, false
				if runsIfZero == c.zero {
					s.must(errors.Join(s.sides[1].Record(s.Context(), &s.Draw), s.sides[1].Record(s.Context(), increment)))
				}
				predicate := &work.Predicate{Range: memory.Range{Start: argumentsAt, Size: 4 * uint64(len(c.words))}, RunsIfZero: runsIfZero}
				if !s.device.device.Caps.Predicates {
					s.Skip("the device has no conditional rendering")
				}
				s.withNoWait(predicate)
				s.deviceWrites(argumentsAt, asWord(c.zero), 0) // the predicate has been read
				s.Predicated, increment.Predicated = true, true
				s.withNoWait(increment, &s.Draw)
			}
		}
	}
	againstTheCPU(t, all)
}

func TestQueries(t *testing.T) {
	againstTheCPU(t, scenes{"between draws": func(s *scene) {
		s.depth(formatR32Float, work.Less)
		s.write(verticesAt, bytesOf(s.scatter(60)))
		totals := s.passed()
		s.Assembly.Count, s.Fenced = 6, false
		for i := range uint32(10) {
			s.Assembly.IndexOffset, s.Counted = 6*i, i%4 != 2
			s.must(s.sides[1].Record(s.Context(), &s.Draw))
			total, err := s.sides[1].Samples()
			s.must(err)
			query := &work.Query{At: resultsAt + memory.Address(8*i), Base: 1<<63 + 1<<32 - 20 - totals[0]}
			s.must(s.sides[1].space.Write(query.At, bytesOf([]uint64{1<<63 + 1<<32 - 20 + total - totals[1]})))
			s.withNoWait(&s.Draw, query)
		}
	}})
}
