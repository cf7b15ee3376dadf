package analysis

import (
	"encoding/binary"
	"slices"
	"testing"

	"github.com/wavelift/wavelift/internal/amd/descriptor"
	"github.com/wavelift/wavelift/internal/amd/profile"
	"github.com/wavelift/wavelift/internal/backend"
	"github.com/wavelift/wavelift/internal/backend/cpu"
	"github.com/wavelift/wavelift/internal/compiler/lift"
	"github.com/wavelift/wavelift/internal/memory"
	"github.com/wavelift/wavelift/internal/work"
	"github.com/wavelift/wavelift/isa"
)

// The data lie in the upper half of the address space, where pointers are sign-extended.
const (
	fillCode, fillData, fillDataBytes = 0x1000, 0x8000_ffff_c000, 0x8000
	fillAt, oldWord, newWord          = fillData + 0x100, 0x1111_1111, 0xabcd_0123
)

// knownData has oldWord throughout the data, and may say so.
type knownData struct {
	*memory.Space
	known bool
}

func (m knownData) Constant(r memory.Range) (uint32, bool) {
	return oldWord, m.known && memory.Range{Start: fillData, Size: fillDataBytes}.Holds(r)
}

// fillCase is by default four groups of 64 lanes. s[0:3] is a raw buffer of 4096 bytes
// and s[4:5] a sign-extended pointer, both at fillAt. v0 is the work-item's number, v1
// four times and v2 sixteen times that, and v[4:7] are newWord.
type fillCase struct {
	source  string
	change  func(d *work.Dispatch)
	unknown bool // the old words are
	want    work.Fill
}

// run returns the fill that is proved, if any, and the data as the CPU back end leaves them.
func (c fillCase) run(t *testing.T) (proved work.Fill, data []byte, err error) {
	const start = `v_lshl_add_u32 v0, s8, s7, v0
		v_lshlrev_b32 v1, 2, v0
		v_lshlrev_b32 v2, 4, v0
		v_mov_b32 v4, s6
		v_mov_b32 v5, s6
		v_mov_b32 v6, s6
		v_mov_b32 v7, s6
	`
	words, err := isa.Target{Wave64: true}.Assemble(start + c.source + "\ns_endpgm")
	if err != nil {
		t.Fatal(err)
	}
	var space memory.Space
	code, _ := binary.Append(nil, binary.LittleEndian, words)
	data = slices.Repeat(binary.LittleEndian.AppendUint32(nil, oldWord), fillDataBytes/4)
	_, _ = space.Map(fillCode, code)
	_, _ = space.Map(fillData, data)
	const low, high = fillAt & (1<<32 - 1), fillAt >> 32
	d := work.Dispatch{Program: work.Program{Entry: fillCode}, Groups: [3]uint32{4, 1, 1},
		UserData: [work.MaxUserData]uint32{low, high, 4096, descriptor.CheckOffset<<28 | 20<<12, low, 0xffff_0000 | high, newWord, 6},
		State:    work.State{GPU: profile.GFX1030, Wave: 64, Group: [3]uint32{64, 1, 1}, VGPRs: 16, UserSGPRs: 8, GroupIDs: [3]bool{true}, ThreadIDs: 1, LDSBytes: 512}}
	if c.change != nil {
		c.change(&d)
	}
	program, err := lift.Lift(&d.Program, &d.State, &space, lift.Pruned)
	if err != nil {
		t.Fatal(err)
	}
	if MayFill(program.Func) {
		if fill, ok := ConstantFill(program.Func, &d, knownData{&space, !c.unknown}); ok {
			proved = fill
		}
	}
	return proved, data, cpu.New(&space, backend.Options{Budget: backend.DefaultBudget}).Record(t.Context(), &d)
}

// leftBy returns the data after a fill.
func leftBy(f work.Fill) (data []byte) {
	for at := memory.Address(fillData); at < fillData+fillDataBytes; at += 4 {
		word := uint32(oldWord)
		if f.Holds(memory.Range{Start: at, Size: 4}) {
			word = f.Word
		}
		data = binary.LittleEndian.AppendUint32(data, word)
	}
	return data
}

const (
	storeDword  = "\nbuffer_store_dword v4, v1, s[0:3], 0 offen"
	storeDwords = "\nbuffer_store_dwordx4 v[4:7], v2, s[0:3], 0 offen"
	storeGlobal = "\nglobal_store_dwordx4 v2, v[4:7], s[4:5]"
	setBits     = "buffer_load_dword v4, v1, s[0:3], 0 offen\nv_xor_b32 v4, 0xff, v4"
)

func userData(i int, value uint32) func(*work.Dispatch) {
	return func(d *work.Dispatch) { d.UserData[i] = value }
}

func TestFillsAreProved(t *testing.T) {
	fill := func(offset memory.Address, size uint64, word uint32) work.Fill {
		return work.Fill{Range: memory.Range{Start: fillAt + offset, Size: size}, Word: word}
	}
	for name, c := range map[string]fillCase{
		"a dword for each lane":       {source: storeDword, want: fill(0, 1024, newWord)},
		"four":                        {source: storeDwords, want: fill(0, 4096, newWord)},
		"at an offset":                {source: storeDword + " offset:64", want: fill(64, 1024, newWord)},
		"cut off by the descriptor":   {source: storeDwords, change: userData(2, 1008), want: fill(0, 1008, newWord)},
		"cut off, at an offset":       {source: storeDword + " offset:64", change: userData(2, 100), want: fill(64, 36, newWord)},
		"by a sign-extended pointer":  {source: storeGlobal, want: fill(0, 4096, newWord)},
		"with the last lanes clamped": {source: "v_min_u32 v2, 0x3f0, v2" + storeGlobal, want: fill(0, 1024, newWord)},
		"in groups of two waves": {source: storeDword, want: fill(0, 2048, newWord),
			change: func(d *work.Dispatch) { d.State.Group[0], d.UserData[7] = 128, 7 }},
		"across 4 GiB":        {source: storeGlobal, change: userData(4, 0xffff_ff00), want: fill(0x3e00, 4096, newWord)},
		"changing known bits": {source: setBits + storeDword, want: fill(0, 1024, oldWord^0xff)},
	} {
		t.Run(name, func(t *testing.T) {
			proved, data, err := c.run(t)
			if err != nil || !slices.Equal(data, leftBy(c.want)) {
				t.Fatalf("the program is not the fill %+v (%v)", c.want, err)
			}
			if proved != c.want {
				t.Errorf("proved %+v, want %+v", proved, c.want)
			}
		})
	}
}

// Some of these do fill a range. Then a proof must be of just that.
func TestNearMissesAreNotTakenForFills(t *testing.T) {
	for name, c := range map[string]fillCase{
		"gaps between lanes":             {source: "buffer_store_dword v4, v2, s[0:3], 0 offen"},
		"gaps between groups":            {source: storeDword, change: userData(7, 7)},
		"groups that overlap":            {source: storeDword, change: userData(7, 5)},
		"a group that is not whole":      {source: storeDword, change: func(d *work.Dispatch) { d.State.Group[0] = 60 }},
		"a group of two rows":            {source: storeDword, change: func(d *work.Dispatch) { d.State.Group = [3]uint32{32, 2, 1} }},
		"a later first group":            {source: storeDword, change: func(d *work.Dispatch) { d.First[0] = 1 }},
		"lanes that are masked off":      {source: "s_mov_b32 exec_hi, 0" + storeDword},
		"half of each dword":             {source: "buffer_store_short v4, v1, s[0:3], 0 offen"},
		"words that differ":              {source: "v_mov_b32 v6, 1" + storeDwords},
		"a word for each lane":           {source: "v_mov_b32 v4, v0" + storeDword},
		"a word for each group":          {source: "v_mov_b32 v4, s8" + storeDword},
		"a word for each wave":           {source: "s_and_b32 s9, s9, 0xfc0\nv_mov_b32 v4, s9" + storeDword, change: func(d *work.Dispatch) { d.State.GroupInfo, d.State.Group[0], d.UserData[7] = true, 128, 7 }},
		"a word from LDS":                {source: "ds_write_b32 v4, v0\nds_read_b32 v4, v4" + storeDword},
		"a second store":                 {source: storeDword + storeDword + " offset:2048"},
		"an atomic":                      {source: storeDword + "\nbuffer_atomic_add v4, off, s[0:3], 0 offset:2048"},
		"a misaligned base":              {source: storeGlobal + " offset:2"},
		"no records":                     {source: storeDword, change: userData(2, 0)},
		"an offset past the records":     {source: storeDword + " offset:64", change: userData(2, 64)},
		"a scalar offset":                {source: "buffer_store_dword v4, v1, s[0:3], 64 offen", change: userData(2, 100)},
		"records that end in a store":    {source: storeDwords, change: userData(2, 1000)},
		"records that end in a dword":    {source: storeDword, change: userData(2, 1022)},
		"a descriptor with no format":    {source: storeDword, change: userData(3, descriptor.CheckOffset<<28)},
		"a descriptor of another type":   {source: storeDword, change: userData(3, 2<<30|descriptor.CheckOffset<<28|20<<12)},
		"a check of the index":           {source: storeDword, change: userData(3, descriptor.CheckIndexAndStride<<28|20<<12)},
		"a swizzle":                      {source: storeDwords, change: userData(1, 1<<31|16<<16|fillAt>>32)},
		"a descriptor that adds lanes":   {source: storeDword, change: func(d *work.Dispatch) { d.UserData[1] |= 4 << 16; d.UserData[3] |= 1 << 23 }},
		"a clamp within a store":         {source: "v_min_u32 v2, 0x3f4, v2" + storeGlobal},
		"a signed clamp":                 {source: "v_min_i32 v1, -4, v1" + storeDword},
		"an offset that wraps":           {source: "v_add_nc_u32 v1, -8, v1" + storeDword},
		"a negative offset":              {source: storeGlobal + " offset:-16"},
		"a pointer whose low half wraps": {source: "v_add_nc_u32 v8, s4, v1\nv_mov_b32 v9, s5\nglobal_store_dword v[8:9], v4, off", change: userData(4, 0xffff_ff00)},
		"bits of unknown words":          {source: setBits + storeDword, unknown: true},
		"bits of other words":            {source: "buffer_load_dword v4, v1, s[0:3], 0 offen offset:4\nv_xor_b32 v4, 0xff, v4" + storeDword},
		"bits that clamped lanes reread": {source: "v_min_u32 v1, 0x100, v1\n" + setBits + storeDword, change: func(d *work.Dispatch) { d.Groups[0] = 3 }},
	} {
		t.Run(name, func(t *testing.T) {
			if proved, data, err := c.run(t); proved.Size != 0 && (err != nil || c.unknown || !slices.Equal(data, leftBy(proved))) {
				t.Errorf("proved %+v, which is not what the program does (%v)", proved, err)
			}
		})
	}
}
