package pm4_test

import (
	"fmt"
	"log"
	"os"
	"slices"

	"github.com/wavelift/wavelift/pm4"
)

func Example() {
	size, err := pm4.Set("COMPUTE_NUM_THREAD_X", 64, 1, 1)
	if err != nil {
		log.Fatal(err)
	}
	dispatch, err := pm4.Build(pm4.DispatchDirect, pm4.Compute,
		pm4.Fields{"DIM_X": 8, "DIM_Y": 1, "DIM_Z": 1, "COMPUTE_DISPATCH_INITIATOR": 0x8001})
	if err != nil {
		log.Fatal(err)
	}
	if err := pm4.Print(os.Stdout, slices.Concat(size, dispatch)); err != nil {
		log.Fatal(err)
	}
	// Output:
	// 000000  SET_SH_REG
	//             COMPUTE_NUM_THREAD_X = 0x00000040  NUM_THREAD_FULL=64
	//             COMPUTE_NUM_THREAD_Y = 0x00000001  NUM_THREAD_FULL=1
	//             COMPUTE_NUM_THREAD_Z = 0x00000001  NUM_THREAD_FULL=1
	// 000014  DISPATCH_DIRECT compute DIM_X=8 DIM_Y=1 DIM_Z=1
	//             COMPUTE_DISPATCH_INITIATOR = 0x00008001  COMPUTE_SHADER_EN=1 CS_W32_EN=1
}

func ExampleDecode() {
	packet, err := pm4.Decode([]uint32{0xc0055000, 0xc0300000, 0, 0, 0x1000, 0, 256, 0xffff1000})
	if err != nil {
		log.Fatal(err)
	}
	bytes, _ := packet.Field("BYTE_COUNT")
	fmt.Println(packet.Opcode(), len(packet), bytes)
	// Output: DMA_DATA 7 256
}

func ExampleParse() {
	parsed, err := pm4.Parse("COMPUTE_PGM_LO = program\nDISPATCH_DIRECT DIM_X=8 DIM_Y=1 DIM_Z=1 COMPUTE_SHADER_EN=1",
		map[string]pm4.Region{"program": {Address: 0x2_0000_1000, Size: 256}})
	if err != nil {
		fmt.Println(err)
		return
	}
	fmt.Printf("%x\n", parsed.Words)
	// Output: [c0027600 20c 2000010 0 c0031500 8 1 1 1]
}
