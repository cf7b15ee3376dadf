package lift

import (
	"slices"

	"github.com/wavelift/wavelift/internal/builtin/texture"
	"github.com/wavelift/wavelift/internal/compiler/ir"
	"github.com/wavelift/wavelift/isa"
)

func init() {
	define("image_bvh_intersect_ray", func(l *lifter) { l.intersectRay(1) })
	define("image_bvh64_intersect_ray", func(l *lifter) { l.intersectRay(2) })
}

func (l *lifter) intersectRay(pointerWords int) {
	l.has(isa.Unorm | isa.R128) // both are always set
	descriptor, address := l.words(l.in.Base), l.imageAddress()
	pointer := address.take(pointerWords, false)
	extentAndOrigin := address.take(4, false)
	directionAndInverse := address.floats(6, address.a16)

	extent := l.CallAll(texture.BVHExtentBuiltin, descriptor...)
	for i, mask := range texture.BVHModeBits {
		descriptor[i] = l.Known(l.Masked(descriptor[i], uint64(mask)))
	}
	args := slices.Concat(descriptor, extent, []ir.Value{l.Widen(l.joined(pointer))}, extentAndOrigin, directionAndInverse)
	l.setWords(l.in.Dst, l.CallMemory(texture.IntersectRayBuiltin, l.exec(), extent[0], extent[1], args...))
}
