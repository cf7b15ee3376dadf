package pm4

import (
	"encoding/binary"
	"io"
	"slices"
	"strings"
	"testing"
)

func TestDecodeLengths(t *testing.T) {
	for _, test := range []struct {
		stream []uint32
		op     Opcode
		flags  Flags
		length int
	}{
		{[]uint32{0xffff1000, 1}, NOP, 0, 1},
		{[]uint32{0x80000000, 1}, NOP, 0, 1},
		{[]uint32{0x80001503}, NOP, 0, 1},
		{[]uint32{0xc0001000, 1, 2}, NOP, 0, 2},
		{[]uint32{0xc0031503, 1, 2, 3, 4, 5}, DispatchDirect, Predicated | Compute, 5},
		{[]uint32{0xc0017904, 0x342, 1}, SetUConfigReg, 4, 3},
		{append([]uint32{0xffff3700}, make([]uint32, 0x4000)...), WriteData, 0, 0x4001},
	} {
		p, err := Decode(test.stream)
		if err != nil || len(p) != test.length || p.Opcode() != test.op || p.Flags() != test.flags {
			t.Errorf("%#x: got %d dwords, %v", test.stream[0], len(p), err)
		}
	}
}

func TestPrintNamesWhereAStreamBreaks(t *testing.T) {
	for want, stream := range map[string][]uint32{
		"offset 0x4: DISPATCH_DIRECT has 5 dwords, but the stream ends after 2": {0x80000000, 0xc0031500, 1},
		"offset 0x0: header 0x00000000 is of type 0":                            {0},
	} {
		if err := Print(io.Discard, stream); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

// The expected dwords are from recorded streams.
func TestBuild(t *testing.T) {
	for _, test := range []struct {
		op     Opcode
		flags  Flags
		fields Fields
		data   []uint32
		want   Packet
	}{
		{NOP, 0, nil, nil, Packet{0xffff1000}},
		{PFPSyncME, 0, nil, nil, Packet{0xc0004200, 0}},
		{ReleaseMem, 0, Fields{"EVENT_TYPE": 20, "EVENT_INDEX": 5, "GCR_CNTL": 0x603, "CACHE_POLICY": 3, "DATA_SEL": 1, "ADDRESS": 0x2_000d_0000, "DATA": 0xbeefcafe}, nil,
			Packet{0xc0064900, 0x06603514, 0x20000000, 0x000d0000, 2, 0xbeefcafe, 0, 0}},
		{DMAData, 0, Fields{"CP_SYNC": 1, "SRC_SEL": 2, "DST_SEL": 3, "SRC_ADDRESS": 7, "DST_ADDRESS": 1<<32 | 3, "BYTE_COUNT": 9}, nil,
			Packet{0xc0055000, 0xc0300000, 7, 0, 3, 1, 9}},
		{WriteData, 0, Fields{"DST_SEL": 5, "WR_CONFIRM": 1, "ENGINE_SEL": 1, "DST_ADDRESS": 0xffff8000_00250004}, []uint32{8, 9},
			Packet{0xc0043700, 0x40100500, 0x00250004, 0xffff8000, 8, 9}},
		{DispatchIndirect, Compute, Fields{"COMPUTE_DISPATCH_INITIATOR": 0x41}, nil, Packet{0xc0011602, 0, 0x41}},
		{DispatchIndirect, Compute, Fields{"ADDRESS": 16, "COMPUTE_DISPATCH_INITIATOR": 0x8041}, nil, Packet{0xc0021602, 16, 0, 0x8041}},
		{LoadContextRegIndex, 0, Fields{"ADDRESS": 4, "DATA_FORMAT": 1, "NUM_DWORDS": 3}, nil, Packet{0xc0039f00, 4, 0, 0x80000000, 3}},
	} {
		got, err := Build(test.op, test.flags, test.fields, test.data...)
		if err != nil || !slices.Equal(got, test.want) {
			t.Errorf("%v: got %#x, %v", test.op, []uint32(got), err)
		}
		for name, want := range test.fields {
			if value, ok := test.want.Field(name); !ok || value != want {
				t.Errorf("%v: %s reads as %#x", test.op, name, value)
			}
		}
	}
}

func TestBuildRejects(t *testing.T) {
	second := func(_ Packet, err error) error { return err }
	for want, err := range map[string]error{
		"has no field SIZE":      second(Build(DMAData, 0, Fields{"SIZE": 1})),
		"does not fit SRC_SEL":   second(Build(DMAData, 0, Fields{"SRC_SEL": 4})),
		"does not fit ADDRESS":   second(Build(IndirectBuffer, 0, Fields{"ADDRESS": 2})),
		"no room":                second(Build(DMAData, 0, nil, 1)),
		"0xee are not known":     second(Build(0xee, 0, nil)),
		"body of 0 dwords":       second(New(WriteData, 0)),
		"body of 16384 dwords":   second(New(NOP, 0, make([]uint32, 0x4000)...)),
		"no register is named X": second(Set("X", 1)),
		"pass the last SH":       second(Set("COMPUTE_USER_DATA_0", make([]uint32, 0x1c1)...)),
	} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestString(t *testing.T) {
	for want, p := range map[string]Packet{
		"SET_CONTEXT_REG\n    CB_BLEND_RED = 0x3e800000  0.25\n    CB_BLEND_GREEN = 0x3f000000  0.5":        {0xc0026900, 0x105, 0x3e800000, 0x3f000000},
		"SET_SH_REG\n    SH register 0x3ff = 0x00000001\n    register 0x3000 = 0x00000002":                  {0xc0027600, 0x3ff, 1, 2},
		"SET_UCONFIG_REG flags=0x4\n    SQ_THREAD_TRACE_USERDATA_2 = 0x00000001":                            {0xc0017904, 0x342, 1},
		"LOAD_SH_REG_INDEX INDEX=ADDRESS ADDRESS=0x100000040 DATA_FORMAT=PAIRS NUM_DWORDS=3":                {0xc0036300, 0x40, 1, 0x80000000, 3},
		"WRITE_DATA predicated DST_SEL=REGISTER DST_ADDRESS=COMPUTE_USER_DATA_1\n    00000007":              {0xc0033701, 0, 0x2e41, 0, 7},
		"EVENT_WRITE EVENT_TYPE=ZPASS_DONE EVENT_INDEX=1 ADDRESS=0x100":                                     {0xc0024600, 0x115, 0x100, 0},
		"unknown packet 0xee\n    00000005":                                                                 {0xc000ee00, 5},
		"DISPATCH_DIRECT\n    malformed: DISPATCH_DIRECT has a body of 1 dwords, and takes 4\n    00000005": {0xc0001500, 5},
	} {
		if got := p.String(); got != want {
			t.Errorf("got\n%s\nwant\n%s", got, want)
		}
	}
}

func TestFieldsLieInTheBodyAndDoNotOverlap(t *testing.T) {
	for op, forms := range layouts {
		for _, l := range forms {
			if l.dwords > l.most {
				t.Errorf("%v: fields in %d of %d dwords", Opcode(op), l.dwords, l.most)
			}
			taken := make([]uint64, l.dwords+2)
			for _, f := range l.fields {
				low, high := f.mask&0xffffffff, f.mask>>32
				if taken[f.word]&low != 0 || taken[f.word+1]&high != 0 {
					t.Errorf("%v: %s overlaps another field", Opcode(op), f.bits.Name)
				}
				taken[f.word] |= low
				taken[f.word+1] |= high
			}
		}
	}
}

// FuzzDecode checks that any packet prints, and is built again from its parts.
func FuzzDecode(f *testing.F) {
	for op := range uint32(256) {
		for _, l := range layouts[op] {
			seed, _ := binary.Append(nil, binary.LittleEndian, append([]uint32{0xc0000000 | uint32(l.fewest-1)<<16 | op<<8}, slices.Repeat([]uint32{0x12345678}, l.fewest)...))
			f.Add(seed)
		}
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		stream := make([]uint32, len(data)/4)
		binary.Decode(data, binary.LittleEndian, stream)
		for len(stream) > 0 {
			p, err := Decode(stream)
			if err != nil {
				return
			}
			if !strings.Contains(p.String(), p.Opcode().String()) {
				t.Fatalf("%#x prints as %v", p[0], p)
			}
			if again, err := New(p.Opcode(), p.Flags(), p.Body()...); p[0]>>30 == typeCommand && !slices.Equal(again, p) {
				t.Fatalf("%#x is built as %#x, %v", []uint32(p), []uint32(again), err)
			}
			stream = stream[len(p):]
		}
	})
}
