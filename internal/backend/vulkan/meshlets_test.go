package vulkan

import (
	"fmt"
	"testing"

	"github.com/wavelift/wavelift/internal/backend"
	"github.com/wavelift/wavelift/internal/work"
)

const meshletIndices, meshletVertices = 600, 150

// wandering returns indices that mostly share vertices with their neighbours, as a mesh's do.
func (s *scene) wandering() (indices []uint32) {
	for i := range uint32(meshletIndices) {
		indices = append(indices, (i/5+s.random.Uint32N(8))%meshletVertices)
	}
	return indices
}

// untilSteady draws some frames of other vertices. The indices must be cut into meshlets once.
func (s *scene) untilSteady(draw func()) {
	s.Helper()
	cuts := 0
	for range 4 {
		before := s.device.Stats().VertexInput
		s.write(verticesAt, bytesOf(s.scatter(meshletVertices+20)))
		draw()
		s.must(s.device.Finish())
		if s.device.Stats().VertexInput != before {
			cuts++
		}
	}
	s.compare()
	if cuts != 1 {
		s.Errorf("the indices were cut %d times", cuts)
	}
}

// withinVertices keeps a vertex program's reads within the vertices.
const withinVertices = "v_and_b32 v0, 255, v0\nv_and_b32 v3, 15, v3\n"

func TestMeshletsFollowTheirIndices(t *testing.T) {
	all := scenes{}
	for _, route := range firstRoutes[1:] {
		for _, c := range []struct {
			indexBytes, instances uint32
			provokingLast         bool
		}{{1, 1, false}, {2, 3, true}, {4, 2, false}} {
			all[fmt.Sprintf("%v %+v", route, c)] = func(s *scene) {
				s.flat()
				s.program(&s.Vertex, withinVertices+passingOn)
				s.shun(route)
				s.Assembly.Instances, s.Raster.ProvokingLast, s.Raster.Back.Culled = c.instances, c.provokingLast, true
				draw := func() {
					s.again()
					s.expectRoute(route)
				}
				for range 2 {
					s.indexed(c.indexBytes, s.wandering()...)
					s.untilSteady(draw)
				}
				s.deviceWrites(indicesAt+4*60, 0x11, 0x22, 0x33, 0x44, 0x55, 0x66)
				s.untilSteady(draw)
				s.Assembly.Count -= 31
				s.untilSteady(draw)
			}
		}
	}
	againstTheCPU(t, all)
}

// Only a draw of the whole list can use its meshlets, and the host does not know which do.
func TestIndirectDrawsOfMeshlets(t *testing.T) {
	draws := [][5]uint32{{meshletIndices, 2, 0, 3, 1}, {meshletIndices - 90, 1, 0, 0, 0}, {meshletIndices, 1, 30, 0, 0}, {meshletIndices - 60, 1, 30, 0, 0}, {meshletIndices, 0, 0, 0, 0}, {meshletIndices, 1, 0, 5, 0}}
	againstTheCPU(t, scenes{"whole and in part": func(s *scene) {
		s.needRoute(backend.MeshShader)
		s.flat()
		s.program(&s.Vertex, fromArguments)
		s.Vertex.State.UserSGPRs = 3
		s.shun(backend.MeshShader)
		s.indexed(2, s.wandering()...)
		indirect := s.Draw
		indirect.Indirect, indirect.Assembly.Count, indirect.Assembly.Instances = work.Indirect{Arguments: argumentsAt, Count: uint32(len(draws)), Stride: 20}, 0, 0
		indirect.Vertex.State.ArgumentSGPRs = [work.Arguments]uint8{work.BaseVertex: 1, work.BaseInstance: 2, work.DrawIndex: 3}
		s.write(argumentsAt, bytesOf(draws))
		s.untilSteady(func() {
			for n, d := range draws {
				s.drawOnTheCPU(d, uint32(n))
			}
			s.withNoWait(&indirect)
		})
	}})
}

func TestRestartedIndicesLeaveTheCPU(t *testing.T) {
	all := scenes{}
	for _, topology := range []work.Topology{work.TriangleList, work.TriangleStrip, work.TriangleFan} {
		for _, last := range []bool{false, true} {
			all[fmt.Sprint(topology, last)] = func(s *scene) {
				const restart = 1000
				s.flat()
				s.shun(backend.MeshShader)
				s.Assembly.Topology, s.Assembly.Restart, s.Assembly.RestartIndex, s.Raster.ProvokingLast = topology, true, restart, last
				indices := s.wandering()[:200]
				for _, at := range []int{0, 7, 8, 11, 40, 141, 199} {
					indices[at] = restart
				}
				s.indexed(2, indices...)
				for range 3 {
					s.write(verticesAt, bytesOf(s.scatter(meshletVertices)))
					s.again()
					s.must(s.device.Finish())
				}
				s.expectRoute(backend.MeshShader)
				s.compare()
			}
		}
	}
	againstTheCPU(t, all)
}
