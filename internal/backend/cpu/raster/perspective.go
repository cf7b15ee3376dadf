package raster

import "slices"

// CutsInPerspective reports whether clipping cuts a primitive whose vertices differ in w. Only
// there does work.Raster.PerspectiveCuts change an attribute.
func (s *Bin) CutsInPerspective(vertices []Vertex) bool {
	return slices.ContainsFunc(vertices, func(v Vertex) bool { return s.clipW(v) != s.clipW(vertices[0]) }) &&
		slices.ContainsFunc(s.clip(vertices, 0), func(v clipVertex) bool { return !v.original })
}
