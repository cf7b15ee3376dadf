package opcodes

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"

	"github.com/wavelift/wavelift/internal/test/conformance/rig"
)

// access is a load, a store or an atomic, as its mnemonic describes it.
type access struct {
	data, result int // dwords
	operand      kind
	// apply has the data registers, the destination registers and the memory.
	apply func(data, dst, cell []byte)
}

var (
	transferName = regexp.MustCompile(`_(load|store|read|write)_(u|s|i|b|)(byte|short|dword|dwordx[234]|8|16|32|64|96|128)(_d16|_d16_hi|)$`)
	formatName   = regexp.MustCompile(`_(load|store)_format(_d16|_d16_hi|)_(x|xy|xyz|xyzw)$`)
	pairName     = regexp.MustCompile(`^ds_(read|write|wrxchg)2(st64|)(?:_rtn)?_b(32|64)$`)
	dsLine       = regexp.MustCompile(`(?m)^ds_.*`)
	atomicName   = regexp.MustCompile(`_atomic_([a-z]+)(_x2|)$`)
	dsAtomicName = regexp.MustCompile(`^ds_([a-z]+)(_rtn|_src2|)_([uibf])(32|64)$`)

	sizes = map[string]int{"byte": 1, "8": 1, "short": 2, "16": 2, "dword": 4, "32": 4, "dwordx2": 8, "64": 8, "dwordx3": 12, "96": 12, "dwordx4": 16, "128": 16}
)

func transfer(verb, letter, size, half string) access {
	n, at := sizes[size], map[string]int{"_d16_hi": 2}[half]
	if verb == "store" || verb == "write" {
		return access{data: (n + 3) / 4, apply: func(data, _, cell []byte) { copy(cell[:n], data[at:]) }}
	}
	width := max(n, 4)
	if half != "" {
		width = 2
	}
	return access{result: (n + 3) / 4, apply: func(_, dst, cell []byte) {
		extension := byte(255 * truth((letter == "s" || letter == "i") && cell[n-1] >= 128))
		copy(dst[at:][:width], append(slices.Clone(cell[:n]), extension, extension, extension))
	}}
}

// typed is an access to channels of 32-bit unsigned integers.
func typed(verb, half string, channels int) access {
	width, at := 4, map[string]int{"_d16_hi": 2}[half]
	if half != "" {
		width = 2
	}
	a := access{apply: func(data, dst, cell []byte) {
		for i := range channels {
			if verb == "load" {
				saturated := min(uint64(binary.LittleEndian.Uint32(cell[4*i:])), 1<<(8*width)-1)
				copy(dst[at+i*width:][:width], binary.LittleEndian.AppendUint64(nil, saturated))
			} else {
				copy(cell[4*i:][:4], append(slices.Clone(data[at+i*width:][:width]), 0, 0))
			}
		}
	}}
	*map[string]*int{"load": &a.result, "store": &a.data}[verb] = (channels*width + 3) / 4
	return a
}

// pair reaches the second half of the cell first, and then the first.
func pair(verb string, n int) access {
	return access{data: int(truth(verb != "read")) * n / 2, result: int(truth(verb != "write")) * n / 2, apply: func(data, dst, cell []byte) {
		for i, element := range [][]byte{cell[8:][:n], cell[:n]} {
			if verb != "write" {
				copy(dst[i*n:], element)
			}
			if verb != "read" {
				copy(element, data[i*n:])
			}
		}
	}}
}

// update returns what an atomic leaves in memory, given its two operands.
func update(name string, k kind, old, x, y uint64) uint64 {
	less := func(a, b uint64) bool { return k[0] == 'u' && a < b || k[0] == 'i' && k.integer(a) < k.integer(b) }
	choose := func(first bool, a, b uint64) uint64 { return []uint64{b, a}[truth(first)] }
	if k.isFloat() {
		m, a, b := k.float(old), k.float(x), k.float(y)
		return map[string]uint64{"add": k.nearest(m + a), "min": k.nearest(least(m, a)), "max": k.nearest(greatest(m, a)),
			"cmpswap": choose(m == b, x, old), "cmpst": choose(m == a, y, old)}[name]
	}
	return map[string]uint64{
		"swap": x, "wrxchg": x, "write": x, "cmpswap": choose(old == y, x, old), "cmpst": choose(old == x, y, old),
		"add": old + x, "sub": old - x, "rsub": x - old, "csub": choose(old < x, 0, old-x), "wrap": choose(old < x, old+y, old-x),
		"min": choose(less(x, old), x, old), "max": choose(less(old, x), x, old),
		"and": old & x, "or": old | x, "xor": old ^ x, "mskor": old&^x | y,
		"inc": choose(old < x, old+1, 0), "dec": choose(old == 0 || old > x, x, old-1),
	}[name]
}

func atomic(name string, k kind, returns, fromMemory bool) access {
	n, operands := k.width()/8, 1+truth(strings.HasPrefix(name, "cmp") || name == "mskor" || name == "wrap")
	read := func(b []byte) uint64 { return le.Uint64(b) & k.ones() }
	return access{data: int(operands*truth(!fromMemory)) * n / 4, result: int(truth(returns)) * n / 4, operand: k, apply: func(data, dst, cell []byte) {
		x, y := read(data), read(data[n:])
		if fromMemory {
			x = read(cell[8:])
		}
		if returns {
			copy(dst, cell[:n])
		}
		copy(cell[:n], le.AppendUint64(nil, update(name, k, read(cell), x, y)))
	}}
}

func accessOf(name string, returns bool) (access, bool) {
	if m := transferName.FindStringSubmatch(name); m != nil {
		return transfer(m[1], m[2], m[3], m[4]), true
	}
	if m := formatName.FindStringSubmatch(name); m != nil {
		return typed(m[1], m[2], len(m[3])), true
	}
	if m := pairName.FindStringSubmatch(name); m != nil {
		return pair(m[1], sizes[m[3]]), true
	}
	if m := dsAtomicName.FindStringSubmatch(name); m != nil && m[1] != "swizzle" && !strings.HasSuffix(m[1], "permute") {
		return atomic(m[1], kind(strings.Replace(m[3], "b", "u", 1)+m[4]), m[2] == "_rtn", m[2] == "_src2"), true
	}
	if m := atomicName.FindStringSubmatch(name); m != nil && !strings.HasPrefix(name, "image") {
		operation, letter := m[1], "u"
		if rest := operation[1:]; rest == "min" || rest == "max" || rest == "cmpswap" {
			operation, letter = rest, strings.Replace(operation[:1], "s", "i", 1)
		}
		return atomic(operation, kind(letter+map[string]string{"": "32", "_x2": "64"}[m[2]]), returns, false), true
	}
	return access{}, false
}

// memoryTrials has one trial for each opcode. The seed decides which atomics return
// a value, and which DS instructions use the GDS.
func memoryTrials() (trials []trial) {
	random := rand.New(rand.NewPCG(*seed, 1))
	for _, name := range slices.Sorted(maps.Keys(chipOf)) {
		a, ok := accessOf(name, random.IntN(4) != 0)
		if !ok {
			continue
		}
		t := trial{setting: setting{chipOf[name], keepsDenormals, 32, groupSize, name[1] == '_'}, fill: a.fill, judge: a.judge}
		a.write(&t, name)
		if strings.HasPrefix(name, "ds_") && random.IntN(3) == 0 {
			inGDS := func(lines string) string { return dsLine.ReplaceAllString(lines, "$0 gds") }
			t.before, t.line, t.after = "s_mov_b32 m0, 0x01004000\n"+inGDS(t.before), inGDS(t.line), inGDS(t.after)
		}
		trials = append(trials, t)
	}
	return trials
}

// write gives a trial its instruction, and brings the cell to the memory that it uses.
func (a access) write(t *trial, name string) {
	registers := func(first, dwords int) string {
		if dwords == 0 {
			return ""
		}
		return rig.Registers("v", first, dwords) + ", "
	}
	dst, data := registers(12, a.result), registers(4, a.data)
	returning := map[bool]string{true: " glc"}[a.operand != "" && a.result != 0]
	// Scalar and buffer atomics return into their data registers.
	shared := func(file string, source, destination int) string {
		if returning != "" {
			for i := range a.result {
				t.after += fmt.Sprintf("%s_mov_b32 %[1]s%d, %[1]s%[3]d\n", file, destination+i, source+i)
			}
		}
		if a.data == 0 {
			return rig.Registers(file, destination, a.result)
		}
		return rig.Registers(file, source, a.data)
	}
	const fetch, putBack = "global_load_dwordx4 v[20:23], v1, s[0:1] offset:48\n", "\nglobal_store_dwordx4 v1, v[20:23], s[0:1] offset:48"
	var operands string
	switch space, _, _ := strings.Cut(name, "_"); space {
	case "s":
		operands = shared("s", 20, 28) + ", s[0:1], s19 offset:48" + returning
		if strings.HasPrefix(name, "s_buffer") {
			operands = strings.Replace(operands, "s[0:1]", "s[4:7]", 1)
		} else if strings.HasPrefix(name, "s_scratch") {
			t.before = "s_mul_hi_u32 s18, s19, 1<<26"
			operands = strings.Replace(operands, "s19", "s18", 1)
		}
	case "buffer", "tbuffer":
		operands = shared("v", 4, 12) + ", v1, s[4:7], 16 offen offset:32" + returning
		if m := formatName.FindStringSubmatch(name); m != nil {
			format := []int{20, 62, 72, 75}[len(m[3])-1]
			t.before = fmt.Sprintf("s_mov_b32 s7, %d", rig.Buffer{Format: uint32(format), Selects: rig.XYZW, Check: 3}.Words()[3])
			if space == "tbuffer" {
				t.before, operands = "", strings.Replace(operands, "offen", fmt.Sprint("format:", format, " offen"), 1)
			}
		}
	case "global":
		operands = dst + "v1, " + data + "s[0:1] offset:48" + returning
	case "flat":
		t.before = "v_add_nc_u32 v2, s0, v1\nv_mov_b32 v3, s1"
		operands = strings.TrimSuffix(dst+"v[2:3], "+data, ", ") + " offset:48" + returning
	case "scratch":
		t.before = fetch + "v_mov_b32 v2, 12\nscratch_store_dwordx4 v2, v[20:23], off offset:4"
		operands = dst + "v2, " + data + "off offset:4"
		t.after = "scratch_load_dwordx4 v[20:23], v2, off offset:4" + putBack
	case "ds":
		// The cell's second half is 8 bytes on, or for the st64 forms 8 KiB.
		second, offsets := 8, " offset:16"
		if m := pairName.FindStringSubmatch(name); m != nil {
			unit := sizes[m[3]]
			if m[2] != "" {
				second, unit = 8<<10, 64*unit
			}
			offsets = fmt.Sprint(" offset0:", second/unit)
		} else if a.data == 0 && a.operand != "" {
			offsets = " offset:2"
		}
		if a.data*32 > cmp.Or(a.operand.width(), math.MaxInt) || pairName.MatchString(name) {
			data = registers(4, a.data/2) + registers(4+a.data/2, a.data/2)
		}
		t.before = fetch + fmt.Sprintf("v_lshlrev_b32 v2, 4, v0\nv_add_nc_u32 v3, 16, v2\nds_write_b64 v3, v[20:21]\nds_write_b64 v3, v[22:23] offset:%d", second)
		operands = strings.TrimSuffix(dst+map[bool]string{true: "v2, ", false: "v3, "}[offsets == " offset:16"]+data, ", ") + offsets
		t.after = fmt.Sprintf("ds_read_b64 v[20:21], v3\nds_read_b64 v[22:23], v3 offset:%d", second) + putBack
	}
	t.line = name + " " + operands
}

// fill often makes an atomic's operands equal to the memory, and gives floats no NaN.
func (a access) fill(_ int, random *rand.Rand) row {
	r := row{Src: [3]uint64{random.Uint64(), random.Uint64()}, Dst: [2]uint64{random.Uint64(), random.Uint64()}}
	le.PutUint64(r.Cell[:], random.Uint64())
	le.PutUint64(r.Cell[8:], random.Uint64())
	k := a.operand
	if k == "" {
		return r
	}
	var values [3]uint64
	for i := range values {
		values[i] = k.random(random)
		if k.isFloat() && values[i]&k.infinity() == k.infinity() {
			values[i] &= k.sign()
		}
		if random.IntN(3) == 0 {
			values[i] = values[0]
		}
	}
	for i := range 2 {
		copy(r.Cell[8*i:][:k.width()/8], le.AppendUint64(nil, values[i]))
	}
	r.Src[0], r.Src[1] = values[1], values[2]
	if k.width() == 32 {
		r.Src[0] |= values[2] << 32
	}
	return r
}

func (a access) judge(before, got row) (want row, ok bool) {
	bytesOf := func(words []uint64) []byte { return le.AppendUint64(le.AppendUint64(nil, words[0]), words[1]) }
	want, dst := before, bytesOf(before.Dst[:])
	a.apply(bytesOf(before.Src[:]), dst, want.Cell[:])
	want.Dst = [2]uint64{le.Uint64(dst), le.Uint64(dst[8:])}
	return want, got == want
}
