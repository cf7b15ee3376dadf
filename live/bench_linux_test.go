package live_test

import (
	"fmt"
	"testing"

	"github.com/wavelift/wavelift"
	"github.com/wavelift/wavelift/live"
)

// BenchmarkScan is a submission of one NOP beside a tracked heap that has been touched.
func BenchmarkScan(b *testing.B) {
	for _, size := range []uint64{4 << 20, 4 << 30} {
		b.Run(fmt.Sprint(size>>20, "MiB"), func(b *testing.B) {
			heap := must(live.NewMemory(size))
			defer heap.Close()
			gpu := must(live.Open(live.Options{GPU: wavelift.Options{Backend: wavelift.Vulkan}}))
			defer gpu.Close()
			for i := 0; i < len(heap.Bytes); i += 4096 {
				copy(heap.Bytes[i:], "\x00\x10\xff\xff")
			}
			check(gpu.Map(live.Range{Size: size}, heap, 0, live.Tracked))
			submit := func() { check(gpu.Wait(b.Context(), must(gpu.Submit(live.Graphics, 0, live.Range{Size: 4})))) }
			for submit(); b.Loop(); {
				submit()
			}
		})
	}
}
