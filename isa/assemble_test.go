package isa

import (
	"bytes"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
)

func readSource(t testing.TB, name string) string {
	source, err := os.ReadFile("testdata/" + name)
	if err != nil {
		t.Fatal(err)
	}
	return string(source)
}

func spellings(t testing.TB) []string {
	lines := strings.Split(strings.TrimSpace(readSource(t, "spellings.s")), "\n")
	return slices.DeleteFunc(lines, func(line string) bool { return line[0] == ';' })
}

// unlikeLLVM has our words for the lines on which we differ on purpose, or
// none for an error.
var unlikeLLVM = map[string]string{
	// LLVM silently loses bits of these.
	"v_add_nc_u16 v0, 3.0, v1":                         "d7030000 000202ff 00004200",
	"v_add_f64 v[0:1], 0.1, v[0:1]":                    "",
	"buffer_load_dword v0, off, s[0:3], 0 offset:4096": "",
	// LLVM rejects these, which have only one possible meaning.
	"s_cmpk_eq_u32 s0, -1":      "b480ffff",
	"s_sendmsg sendmsg(MSG_GS)": "bf900002",
	"ds_gws_init v0":            "d8660000 00000000",
}

func TestSpellingsAgreeWithLLVM(t *testing.T) {
	lines := spellings(t)
	for i, theirs := range llvmAssemble(t, wave32, lines) {
		want, differs := unlikeLLVM[lines[i]]
		if !differs {
			checkAssembly(t, wave32, &Inst{}, lines[i], theirs)
		} else if got, err := wave32.Assemble(lines[i]); toWords(got) != want {
			t.Errorf("%q gives %q (%v), want %q", lines[i], toWords(got), err, want)
		}
	}
}

func TestProgramAgreesWithLLVM(t *testing.T) {
	source := readSource(t, "program.s")
	// llvm-mc leaves @rel32, and symbols defined further down, to the linker.
	linked := strings.NewReplacer("function@rel32@lo+4", "function-(after+16)", "function@rel32@hi+12", "(function-after)>>32", "], size", "], end-table")
	want := llvmProgram(t, wave32, linked.Replace(source))
	for _, source := range []string{source, "\ufeff" + strings.ReplaceAll(source, "\n", "\r\n")} {
		if got, err := wave32.Assemble(source); !bytes.Equal(got, want) {
			t.Errorf("got  %s (%v)\nwant %s", toWords(got), err, toWords(want))
		}
	}
}

func TestRepetitionsAgreeWithLLVM(t *testing.T) {
	source := readSource(t, "repeat.s")
	want := llvmProgram(t, wave32, source)
	if got, err := wave32.Assemble(source); !bytes.Equal(got, want) {
		t.Errorf("got  %s (%v)\nwant %s", toWords(got), err, toWords(want))
	}
}

func TestRepetitionErrors(t *testing.T) {
	for source, want := range map[string]string{
		"s_nop 0\n .rept 2\n.rept 3\n.endr":                           "line 2, column 2: .rept has no .endr",
		".rept 1\n.endr\n.endr":                                       "line 3, column 1: .endr has no .rept or .irp",
		".rept -1\n.endr":                                             "line 1, column 7: -1 is out of range",
		".rept n\n.endr\nn = 1":                                       "line 1, column 7: expected a value that is known at this point",
		".rept 1 2\n.endr":                                            "line 1, column 9: expected the end of the line",
		".rept 1\n.endr 1":                                            "line 2, column 7: expected the end of the line",
		".rept 2\na:\n.endr":                                          "line 2, column 1: a is defined already",
		".irp r\n.endr":                                               `line 1, column 7: expected ","`,
		".irp r, 1, 256\nv_mov_b32 v\\r, 0\n.endr":                    "line 2, column 11: the last register is v255",
		".irp r, 1\n.long \\other\n.endr":                             `line 2, column 7: expected a number or a symbol, found "\\"`,
		".irp r, \"/*\"\n.long \\r\n.endr":                            `line 2, column 7: "/*" leaves a comment or a string open`,
		".rept 100\n.zero 1<<20\n.endr":                               "line 2, column 1: the code would be larger than 64 MiB",
		".rept 9999\n.rept 999999\n.endr\n.endr":                      "line 2, column 1: the repetitions stand for more than 1 MiB",
		".irp a, xxxxxxxx\n" + growing + strings.Repeat(".endr\n", 5): "the repetitions stand for more than 1 MiB",
	} {
		if _, err := wave32.Assemble(source); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40q: %v, want %q", source, err, want)
		}
	}
}

// growing makes each parameter 100 times as long as the one before.
var growing = ".irp b, " + strings.Repeat(`\a`, 100) + "\n.irp c, " + strings.Repeat(`\b`, 100) +
	"\n.irp d, " + strings.Repeat(`\c`, 100) + "\n.irp e, " + strings.Repeat(`\d`, 100) + "\n"

func TestBackwardRel32(t *testing.T) {
	got, err := wave32.Assemble("f: s_getpc_b64 s[0:1]\ns_add_u32 s0, s0, f@rel32@lo+4\ns_addc_u32 s1, s1, f@rel32@hi+12\n.word 7")
	if want := "be801f00 8000ff00 fffffffc 8201ff01 ffffffff 00000007"; toWords(got) != want {
		t.Errorf("got %s (%v), want %s", toWords(got), err, want)
	}
}

func TestAssembleErrors(t *testing.T) {
	for source, want := range map[string]string{
		"s_nop 0\n  v_move_b32 v0, v1":                `line 2, column 3: unknown instruction "v_move_b32"`,
		"v_mad_f32 v0, v1, v2, v3":                    "line 1, column 1: gfx1030 has no v_mad_f32",
		"v_add_f32 v0, v1":                            "column 17: v_add_f32 needs another operand",
		"global_load_dword v0, v[0:1]":                "column 29: global_load_dword needs another operand",
		"V_MOV_B32 V0, V1":                            `column 11: v_mov_b32: the destination cannot be literal, and "V0" is not a register`,
		"v_add_f32 v0, v1, v2 glc":                    `column 22: v_add_f32 does not take "glc" here`,
		"v_add_f32_e32 v0, v1, s2":                    "column 23: v_add_f32: the second source cannot be s2",
		"v_add_f64 v[0:1], v2, v[4:5]":                "column 19: v_add_f64: the first source must be 64 bits wide, not 32",
		"v_and_b32 v0, -v1, v2":                       "column 15: v_and_b32: the first source cannot take that modifier",
		"v_mov_b32 v256, 0":                           "column 11: the last register is v255",
		"s_mov_b64 s[1:2], 0":                         "a run of 2 registers cannot start at s1",
		"s_add_u32 s0, 100, 101":                      "column 20: an instruction can hold only one literal",
		"v_fma_f32 v0, s0, s1, s2":                    "constant bus",
		"v_add_f64 v[0:1], 0.1, v[0:1]":               "column 19: 0.1 does not fit in a 32-bit literal",
		"ds_read_b32 v0, v1 offset:65536":             "the offset or immediate cannot be 65536",
		"s_branch nowhere":                            "column 10: nowhere is not defined",
		"s_branch far\n.zero 0x20000\nfar:":           "too far for a branch",
		"1: s_branch 1f":                              "column 13: 1f is not defined",
		"s_branch 1b\n1:":                             "column 10: 1b is not defined",
		"1.5: s_nop 0":                                `column 1: "1.5" cannot be the name of a symbol`,
		"a:\na:":                                      "line 2, column 1: a is defined already",
		"a: .long a":                                  "column 10: the code's address is not known",
		"a: s_nop b - a\nb:":                          "known at this point",
		"a = b + 1\nb = a + 1":                        "in terms of itself",
		"a = b\nb = a\ns_branch a":                    "in terms of itself",
		".long 1 / 0":                                 "column 9: division by zero",
		".byte 256":                                   "out of range",
		".byte 1\ns_endpgm":                           "line 2, column 1: an instruction must start at a multiple of 4 bytes",
		".fill 60000000, 8":                           "larger than 64 MiB",
		".data":                                       `unknown directive ".data"`,
		"/* open":                                     "the comment never ends",
		".long " + strings.Repeat("(", 100_000) + "1": "nested too deeply",
	} {
		if _, err := wave32.Assemble(source); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40q: %v, want %q", source, err, want)
		}
	}
}

func TestEncodeRefusesWhatDoesNotFit(t *testing.T) {
	for want, change := range map[string]func(*Inst){
		"gfx1030 has no Opcode(0)":          func(in *Inst) { in.Opcode = 0 },
		"no form in that encoding":          func(in *Inst) { in.Encoding = DS },
		"cannot take that extension":        func(in *Inst) { in.Extension = 9 },
		"it cannot take clamp":              func(in *Inst) { in.Flags = Clamp },
		"the output modifier cannot be 1":   func(in *Inst) { in.OMod = 1 },
		"the third source must be left out": func(in *Inst) { in.Src[2] = in.Src[1] },
		"operand code 209 is reserved":      func(in *Inst) { in.Src[0].Reg = 209 },
	} {
		in := assembleOne(t, wave32, "v_add_f32 v0, v1, v2")
		change(&in)
		if code, err := wave32.Encode([]byte{1}, &in); err == nil || !strings.Contains(err.Error(), want) || len(code) != 1 {
			t.Errorf("got %x and %v, want %q", code, err, want)
		}
	}
}

func FuzzAssemble(f *testing.F) {
	f.Add(uint8(0), readSource(f, "program.s"))
	f.Add(uint8(0), readSource(f, "repeat.s"))
	for _, line := range spellings(f) {
		f.Add(uint8(0), line)
	}
	place := regexp.MustCompile(`^line [1-9]\d*, column [1-9]\d*: `)
	f.Fuzz(func(t *testing.T, which uint8, source string) {
		target := allTargets[int(which)%len(allTargets)]
		code, err := target.Assemble(source)
		if err != nil && !place.MatchString(err.Error()) {
			t.Errorf("no place in %q", err)
		}
		for !strings.Contains(source, ".") && len(code) > 0 { // without directives, all is instructions
			in, err := target.Decode(code)
			if err != nil {
				t.Fatal(err)
			}
			code = code[in.Size:]
		}
	})
}
