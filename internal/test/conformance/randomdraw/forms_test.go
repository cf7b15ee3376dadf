package randomdraw

import (
	"fmt"
	"reflect"
	"testing"

	"github.com/wavelift/wavelift/internal/gpu"
	"github.com/wavelift/wavelift/internal/test/scene"
)

// openReference opens the CPU back end in its reference form.
func openReference(t *testing.T) *scene.Machine {
	t.Setenv("WAVELIFT_CPU", "reference")
	defer t.Setenv("WAVELIFT_CPU", "")
	return scene.Open(t, gpu.CPU)
}

func TestFormsOfTheCPUAgree(t *testing.T) {
	reference, fast := openReference(t), scene.Open(t, gpu.CPU)
	for seed := *firstSeed; seed < *firstSeed+max(*cases, 300); seed++ {
		k := generate(seed, given)
		want, wantErr := reference.Run(t.Context(), &k.Scene)
		if got, err := fast.Run(t.Context(), &k.Scene); fmt.Sprint(err) != fmt.Sprint(wantErr) || !reflect.DeepEqual(got, want) {
			t.Fatalf("seed %d: the forms differ, and end with %v and %v\n%v", seed, err, wantErr, k)
		}
	}
}
