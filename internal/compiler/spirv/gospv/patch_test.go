package gospv_test

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/wavelift/wavelift/internal/builtin/tessellator"
	"github.com/wavelift/wavelift/internal/work"
)

// patchArguments turns noise into the arguments of a lane of a real patch.
// Some factors stay noise.
func (t trial) patchArguments(args []uint64, random *rand.Rand) {
	mode := uint64(tessellator.ModeOf(&work.Tessellation{
		Domain:    work.Domain(random.IntN(3)),
		Spacing:   work.Spacing(random.IntN(4)),
		Points:    random.IntN(4) == 0,
		Clockwise: random.IntN(2) == 0,
	}))
	if len(t.lanes) > 0 && t.knows(0) {
		mode = t.lanes[0][0]
	}
	patch := []uint64{mode, 0, uint64(math.Float32bits(64))}
	limit := [...]float32{2, 6, 17, 66}[random.IntN(4)]
	for range 6 {
		patch = append(patch, uint64(math.Float32bits(limit*random.Float32())))
	}
	if noisy := 1 + random.IntN(16); noisy < len(patch) {
		patch[noisy] = args[noisy]
	}
	if t.Function == tessellator.PatchOfBuiltin {
		copy(args, patch)
		return
	}
	words := trial{Function: tessellator.PatchOfBuiltin}.native(patch)[:len(tessellator.PatchOfBuiltin.Results)]
	size := []uint64{3 + random.Uint64N(62), 1 + random.Uint64N(64)}
	if len(t.lanes) > 0 && t.knows(1) {
		size = t.lanes[0][1:3]
	}
	common := slices.Concat([]uint64{mode}, size, words)
	groups := trial{Function: tessellator.GroupsBuiltin}.native(common)[0]
	copy(args, append(common, random.Uint64N(groups+1), random.Uint64N(min(size[0], size[1]+4))))
}
