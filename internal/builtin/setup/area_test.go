package setup

import "testing"

func TestIsDegenerate(t *testing.T) {
	type vertex struct{ x, y, w float32 } // in pixels
	for _, c := range []struct {
		name       string
		vertices   [3]vertex
		degenerate bool
	}{
		{"at the origin", [3]vertex{{0, 0, 1}, {8, 0, 1}, {0, 8, 1}}, false},
		{"across the top", [3]vertex{{500, -2, 3}, {508, -2, 0.7}, {500, 6, 1}}, false},
		{"one subpixel wide", [3]vertex{{-3, -3, 1}, {90, 90, 2}, {90 + 1.0/256, 90, 1}}, false},
		{"behind the eye", [3]vertex{{4, 4, 1}, {5, 4, 1}, {4, 100, -1}}, false},
		{"with a w of 0", [3]vertex{{4, 4, 1}, {5, 4, 1}, {4, 100, 0}}, false},
		{"two vertices in one place", [3]vertex{{15, 1, 0.5}, {-2, 8, 1}, {15, 1, 3}}, true},
		{"in a line", [3]vertex{{-3, -6, 1.3}, {1, 2, 2}, {300, 600, 0.1}}, true},
		{"in a line through the eye", [3]vertex{{-3, -6, 1}, {1, 2, 2}, {30, 60, -1}}, true},
	} {
		for _, edge := range []float32{1024, 7168, 2 * HalfViewport} {
			frame := Frame{Edge: edge, Subpixels: 256, Viewport: Viewport{Scale: [3]float32{1, 1, 1}}}
			var placed [3][4]float32
			for i, v := range c.vertices {
				w := v.w
				if w == 0 {
					w = 1
				}
				placed[i], _, _ = Place(triangles, frame, [4]float32{v.x * w, v.y * w, 0, v.w})
			}
			if got := IsDegenerate(frame, placed[0], placed[1], placed[2]); got != c.degenerate {
				t.Errorf("%s, in a viewport that ends at %v: got %v", c.name, edge, got)
			}
		}
	}
}
