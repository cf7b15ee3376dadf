package pm4

import (
	"encoding/binary"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

var regions = map[string]Region{"code": {0x1234_5678_9a00, 64}, "x": {0x8001_0008_0000, 4096}}

// The dwords are spelt out from AMD's register lists, and from recorded streams.
func TestParse(t *testing.T) {
	for text, want := range map[string][]uint32{
		"CB_BLEND_RED = 0.25, 0.5 # red and green":                            {0xc0026900, 0x105, 0x3e800000, 0x3f000000},
		"PA_CL_VPORT_XSCALE = 32, -1, 0x10":                                   {0xc0036900, 0x10f, 0x42000000, 0xbf800000, 0x10},
		"CB_COLOR0_INFO FORMAT=COLOR_8_8_8_8\n  BLEND_CLAMP=1":                {0xc0016900, 0x31c, 0x8028},
		"VGT_PRIMITIVE_TYPE = PRIM_TYPE=4; NUM_INSTANCES VGT_NUM_INSTANCES=2": {0xc0017900, 0x242, 4, 0xc0002f00, 2},
		"PA_SU_POLY_OFFSET_DB_FMT_CNTL POLY_OFFSET_NEG_NUM_DB_BITS=-23":       {0xc0016900, 0x2de, 0xe9},
		"user config register 0x383 = 7":                                      {0xc0017900, 0x383, 7},

		"SPI_SHADER_PGM_LO_PS = code + 0x100, 3":       {0xc0037600, 8, 0x3456789b, 0x12, 3},
		"CB_COLOR1_BASE = code":                        {0xc0016900, 0x327, 0x3456789a, 0xc0016900, 0x391, 0x12},
		"COMPUTE_USER_DATA_0 = code, code >> 32, 1.0":  {0xc0047600, 0x240, 0x56789a00, 0x1234, 0x1234, 0x3f800000},
		".long code&0xffff, x.size - 1,\n code+8-code": {0x9a00, 4095, 8},
		"COMPUTE_USER_DATA_14 = code":                  {0xc0027600, 0x24e, 0x56789a00, 0x1234},
		".pairs\n CB_TARGET_MASK = 15, 3":              {0x8e, 15, 0x8f, 3},

		".long buffer(BASE_ADDRESS=x NUM_RECORDS=x.size\n FORMAT=32_FLOAT OOB_SELECT=RAW RESOURCE_LEVEL=1)": {0x80000, 0x8001, 0x1000, 0x31016fac},
		".long image(BASE_ADDRESS=0x100000 TYPE=2D FORMAT=32_FLOAT WIDTH=16 HEIGHT=0x10 RESOURCE_LEVEL=1)":  {0x1000, 0xc1600000, 0x8003c003, 0x90000fac, 0, 0, 0, 0},
		".long sampler(CLAMP_X=2 MAX_LOD=4.0 LOD_BIAS=-0.5 MIP_FILTER=POINT)":                               {2, 0x400000, 0x04003f80, 0},

		"INDIRECT_BUFFER ADDRESS=code IB_SIZE=code.dwords":                    {0xc0023f00, 0x56789a00, 0x1234, 16},
		"DRAW_INDEX_AUTO INDEX_COUNT=3 SOURCE_SELECT=DI_SRC_SEL_AUTO_INDEX":   {0xc0012d00, 3, 2},
		"WRITE_DATA predicated DST_ADDRESS=COMPUTE_USER_DATA_1\n .long 7":     {0xc0033701, 0, 0x2e41, 0, 7},
		"DRAW_INDIRECT START_VTX_LOC=SPI_SHADER_USER_DATA_GS_2":               {0xc0032400, 0, 0x8e, 0, 0},
		"SET_UCONFIG_REG_INDEX INDEX=2\n VGT_INDEX_TYPE = 0x400\nPFP_SYNC_ME": {0xc0017a00, 0x20000243, 0x400, 0xc0004200, 0},
		"NOP (2 times)": {0xffff1000, 0xffff1000},
	} {
		if got, err := Parse(text, regions); err != nil {
			t.Errorf("%s: %v", text, err)
		} else if !slices.Equal(got.Words, want) {
			t.Errorf("%s: got %#x, want %#x", text, got.Words, want)
		}
	}
}

func TestParseRejects(t *testing.T) {
	for text, want := range map[string]string{
		"NOP\n\nDRAW":                                      `line 3: "DRAW" is not a packet`,
		"CB_COLOR0_INFO FORMATT=1":                         "has no field FORMATT: it has ENDIAN, FORMAT",
		"CB_COLOR0_INFO FORMAT=32":                         "32 does not fit 5 bits",
		"CB_COLOR0_INFO FORMAT=1 FORMAT=2":                 "FORMAT is given twice",
		"CB_COLOR0_INFO = 0x28 FORMAT=COLOR_8":             "is 0x00000028, but what follows comes to 0x00000004",
		"CB_BLEND_RED = 0.5 0.5":                           "put commas between values",
		"CB_BLEND_RED = 16+16":                             "takes a float, or its bits",
		"PA_SU_POINT_SIZE = 1.0":                           "does not hold the float 1.0",
		"CP_COHER_BASE = code":                             "does not hold an address",
		"COMPUTE_USER_DATA_15 = code":                      "not all user data",
		"COMPUTE_USER_DATA_13 = buffer()":                  "not all user data",
		"CB_COLOR0_BASE = image()":                         "not all user data",
		".long 00000010":                                   "leading zero",
		".pairs\nCB_TARGET_MASK = 1":                       "line 1: .pairs has no registers",
		".pairs\n DB_EQAA=1\n COMPUTE_PGM_LO=1":            "line 3: no packet loads both",
		"CB_BLEND_RED = 0x3f800000 0.5":                    "keep one of the two",
		"CB_TARGET_MASK = 1 2":                             "put commas between values",
		"CB_TARGET_MASK = code":                            "does not hold an address",
		"CB_TARGET_MASK":                                   "needs a value",
		"CB_COLOR0_BASE = code+4":                          "multiple of 256",
		"CB_COLOR0_BASE = cod":                             "no region has that name",
		".long 0x1_0000_0000":                              "does not fit 32 bits",
		".long 1,":                                         "line 1: the text ends",
		".long image(WIDTH=0)":                             "WIDTH: the field cannot hold 0",
		".long sampler(MAX_LOD=0.001)":                     "cannot hold 0.001",
		".long sampler(MAX_LOD=16)":                        "cannot hold 16",
		".long image(BASE_ADDRESS=x+4)":                    "not a multiple of 256",
		"INDIRECT_BUFFER ADDRESS=code+2":                   "has bits outside",
		"DRAW_INDEX_AUTO INDEX_COUNT=code":                 "an address does not fit 32 bits",
		"DRAW_INDEX_AUTO\n CB_TARGET_MASK = 1":             "line 2: DRAW_INDEX_AUTO does not hold CB_TARGET_MASK",
		"DRAW_INDEX_AUTO\n .long 1":                        "carries no data",
		"DRAW_INDEX_AUTO NOT_EOP=1\n VGT_DRAW_INITIATOR=2": "given twice",
		"SET_SH_REG\n CB_TARGET_MASK = 1":                  "not among the SH registers",
		"SET_CONTEXT_REG\n DB_EQAA=1\n CB_TARGET_MASK=1":   "line 3: CB_TARGET_MASK is not the next register",
		"NOP (999999999 times)":                            "more than 64 MiB",
	} {
		if _, err := Parse(text, regions); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", text, err, want)
		}
	}
}

func TestLinesOfWords(t *testing.T) {
	parsed, err := Parse("NOP\n\n# a comment\nWRITE_DATA\n  .long 1\nNOP; NOP", nil)
	if err != nil {
		t.Fatal(err)
	}
	for dword, want := range []int{1, 4, 4, 4, 4, 4, 6, 6, 0} {
		if got := parsed.Line(4 * uint64(dword)); got != want {
			t.Errorf("dword %d is from line %d, want %d", dword, got, want)
		}
	}
}

func survives(t *testing.T, stream []uint32) {
	var text strings.Builder
	if Print(&text, stream) != nil {
		return
	}
	if parsed, err := Parse(text.String(), nil); err != nil {
		t.Fatalf("%v, in\n%s", err, &text)
	} else if !slices.Equal(parsed.Words, stream) {
		t.Fatalf("%#x comes back as %#x from\n%s", stream, parsed.Words, &text)
	}
}

func TestAnyPacketSurvivesPrintAndParse(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	masks := []uint32{0, 0x3ff, 0xffff, 0x7f80_0001, 0xffff_ffff}
	for round := range 256 * 15 * 8 {
		body := make([]uint32, 1+round/256%15)
		for i := range body {
			body[i] = random.Uint32() & masks[random.IntN(len(masks))]
		}
		packet, _ := New(Opcode(round), Flags(random.Uint32()&masks[random.IntN(2)]), body...)
		survives(t, append(packet, 0xffff1000|random.Uint32()&3, 0x80000000|random.Uint32()>>2))
	}
}

func FuzzParse(f *testing.F) {
	f.Add("SET_SH_REG\n COMPUTE_USER_DATA_0 = x, image(WIDTH=2)\n.pairs\n CB_BLEND_RED = 1.0\nNOP (2 times)")
	f.Fuzz(func(t *testing.T, text string) {
		if parsed, err := Parse(text, regions); err == nil && len(parsed.Words) < 1<<16 {
			survives(t, parsed.Words)
		}
		stream := make([]uint32, len(text)/4)
		binary.Decode([]byte(text), binary.LittleEndian, stream)
		survives(t, stream)
	})
}
