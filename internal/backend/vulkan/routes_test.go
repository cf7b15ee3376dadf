package vulkan

import (
	"fmt"
	"slices"
	"testing"

	"github.com/wavelift/wavelift/internal/backend"
	"github.com/wavelift/wavelift/internal/work"
)

// firstRoutes are those that a draw can be started from, by shunning the faster ones.
var firstRoutes = []backend.Route{backend.VertexShader, backend.MeshShader, backend.ComputeShader}

// expectRoute checks that the last draw took a route, or the next that the device has.
func (s *scene) expectRoute(want backend.Route) {
	s.Helper()
	if want == backend.MeshShader && s.device.device.Caps.Mesh.Invocations == 0 {
		want = backend.ComputeShader
	}
	if s.route != want {
		s.Errorf("the draw's route was %v, want %v", s.route, want)
	}
}

// flat makes the colours exact, and has them show the provoking vertex.
func (s *scene) flat() { s.Attributes[0].Source, s.tolerance = work.Flat, 0 }

// The CPU back end assembles with code that no route of the device's shares.
func TestRoutesAssembleAsTheCPUDoes(t *testing.T) {
	all := scenes{}
	for name, c := range map[string]struct {
		topology work.Topology
		shape    work.Shape
	}{
		"points": {work.PointList, work.Points}, "lines": {work.LineList, work.Lines}, "line strip": {work.LineStrip, work.Lines},
		"triangles": {work.TriangleList, work.Triangles}, "triangle strip": {work.TriangleStrip, work.Triangles}, "fan": {work.TriangleFan, work.Triangles},
	} {
		for _, indexBytes := range []uint32{0, 1, 2, 4} {
			all[fmt.Sprintf("%s with indices of %d bytes", name, indexBytes)] = func(s *scene) {
				s.flat()
				s.shape(c.shape, c.topology)
				s.Raster.Back.Culled = c.shape == work.Triangles
				for _, variant := range []struct {
					instances, missing uint32
					provokingLast      bool
				}{{1, 0, false}, {3, 0, true}, {2, 5, false}} {
					s.assemble(c.shape, indexBytes, variant.instances, variant.missing, variant.provokingLast)
				}
			}
		}
	}
	againstTheCPU(t, all)
}

// assemble draws more primitives than one group takes by each route. Some indices
// may be missing from their buffer.
func (s *scene) assemble(shape work.Shape, indexBytes, instances, missing uint32, provokingLast bool) {
	const count = 71
	a := &s.Assembly
	a.Instances, a.FirstInstance, a.Count, s.Raster.ProvokingLast = instances, instances/2, count, provokingLast
	for _, first := range firstRoutes {
		if indexBytes != 0 {
			var indices []uint32
			for _, index := range s.random.Perm(count) {
				indices = append(indices, uint32(index))
			}
			s.indexed(indexBytes, indices...)
			a.IndexCount -= missing
		}
		vertices := s.scatter(count + 12)
		if shape == work.Lines { // hosts differ in the ends of other lines
			for i := range vertices {
				vertices[i] = s.corner(float32(s.random.IntN(sceneWidth)), 0.5+float32(first))
			}
		}
		s.write(verticesAt, bytesOf(vertices))
		s.shun(first)
		s.again()
		switch hostReads := indexBytes == 0 || indexBytes > 1 && missing == 0; {
		case shape != work.Triangles:
			s.expectRoute(backend.ComputeShader)
		case first == backend.VertexShader && (!hostReads || provokingLast):
			s.expectRoute(backend.MeshShader)
		default:
			s.expectRoute(first)
		}
		s.compare()
		if s.Failed() {
			s.Fatalf("from the route %v on, with %+v", first, *a)
		}
	}
}

// What a device cannot assemble, the CPU does for it.
func TestTopologiesThatTheCPUAssembles(t *testing.T) {
	all := scenes{}
	for _, topology := range []work.Topology{work.TriangleListAdjacent, work.TriangleStripAdjacent, work.QuadList, work.QuadStrip, work.Polygon} {
		all[fmt.Sprint("topology ", topology)] = func(s *scene) {
			s.flat()
			s.Assembly.Topology = topology
			before := s.device.Stats().VertexInput
			s.draw(slices.Concat(s.triangles(), s.triangles())...)
			s.expectRoute(backend.CPUAssembly)
			if s.device.Stats().VertexInput == before {
				s.Error("no vertex input was counted")
			}
		}
	}
	againstTheCPU(t, all)
}
