//go:build linux || windows

package live_test

import (
	"context"
	"encoding/binary"
	"fmt"
	"log"

	"github.com/wavelift/wavelift/live"
)

func Example() {
	const base, size = 0x1000_0000, 1 << 20
	heap, err := live.NewMemory(size)
	if err != nil {
		log.Fatal(err)
	}
	defer heap.Close()
	gpu, err := live.Open(live.Options{KeepGoing: true, Interrupts: true})
	if err != nil {
		log.Fatal(err)
	}
	defer gpu.Close()
	if err := gpu.Map(live.Range{Address: base, Size: size}, heap, 0, live.Tracked); err != nil {
		log.Fatal(err)
	}

	// The guest writes a packet that does not exist, and a RELEASE_MEM with an interrupt.
	length, _ := binary.Encode(heap.Bytes, binary.LittleEndian, []uint32{0xc000_0100, 0, 0xc006_4900, 0x528, 4 << 24, 0, 0, 0, 0, 42})
	if _, err := gpu.Submit(live.Compute(2), 0, live.Range{Address: base, Size: uint64(length)}); err != nil {
		log.Fatal(err)
	}
	for range 2 {
		event, err := gpu.Poll(context.Background())
		fmt.Println(event.Stop != nil, event.Context, err)
	}
	// Output:
	// true 0 <nil>
	// false 42 <nil>
}
