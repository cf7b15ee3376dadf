package opcodes

import (
	"cmp"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/wavelift/wavelift/internal/amd/profile"
	"github.com/wavelift/wavelift/internal/memory"
	"github.com/wavelift/wavelift/internal/stop"
	"github.com/wavelift/wavelift/internal/test/conformance/rig"
	"github.com/wavelift/wavelift/internal/test/testenv"
	"github.com/wavelift/wavelift/internal/work"
)

// An example is a short program with its answers. Besides assembly it has these lines:
//
//	== TITLE [| SETTING...]   starts one: wave64, gfx1030 or gfx1013 (only), ordered, mode=N, items=N, groups=N, lds=N, scratch=N
//	! REGISTER=N ...          sets registers from memory, so that no translator can see the values
//	? REGISTER=N ...          each work-item must have N there
//	? REGISTER[ITEM]=N ...    that work-item must; ITEM counts through all groups
//	? stop TEXT               the program must stop with TEXT in the message
//	? or refused TEXT         a device may refuse instead
//
// It starts with s[0:1] pointing at 4 KiB whose byte i is i mod 256, s[4:7]
// describing those, s[8:11] describing scratch, s12 the group and v0 the work-item.
type example struct {
	rig.Program
	title        string
	values       []byte
	checks       []check
	stored       int // bytes of answers
	stop, excuse string
}

type check struct {
	text  string
	item  int // or -1
	at    int // in the work-item's answers
	value uint32
}

const (
	dataAt, valuesAt, answersAt memory.Address = 0x1_0000_0000, 0x2_0000_0000, 0x3_0000_0000

	answerBytes = 256 // for each work-item
)

// The last registers serve the lines above.
const (
	examplePrologue = `s_mov_b64 s[98:99], exec
		s_mov_b64 exec, -1
		s_mov_b32 s100, 0
		s_mov_b32 s101, 2
		s_mov_b32 s102, 0
		s_mov_b32 s103, 3
		v_mad_u32_u24 v27, s12, %d, v0
		v_lshlrev_b32 v27, 8, v27
		s_mov_b64 exec, s[98:99]
`
	setLines = "s_load_dword s97, s[100:101], %d\n%c_mov_b32 %s, s97\n"
	// Each of these costs a driver much time, so it stores four registers.
	checkLines = `s_mov_b64 s[104:105], exec
		s_mov_b64 exec, s[98:99]
		%s
		global_store_dwordx4 v27, v[28:31], s[102:103] offset:%d
		s_mov_b64 exec, s[104:105]
`
)

//go:embed testdata/*.txt
var exampleFiles embed.FS

var assignment = regexp.MustCompile(`^(\w+)(?:\[(\d+)\])?=(\S+)$`)

func number(t *testing.T, text string) uint32 {
	n, err := strconv.ParseInt(text, 0, 64)
	if err != nil {
		t.Fatal(err)
	}
	return uint32(n)
}

func isVGPR(name string) bool { return name[0] == 'v' && name[1] != 'c' }

func newExample(t *testing.T, header string) *example {
	title, settings, _ := strings.Cut(header, "|")
	e := &example{title: strings.TrimSpace(title), values: make([]byte, 4)}
	s := &e.State
	*s = work.State{Wave: 32, VGPRs: 32, Mode: keepsDenormals, FixedSGPRs: 0xf00}
	for setting := range strings.FieldsSeq(settings) {
		switch name, value, _ := strings.Cut(setting, "="); name {
		case "wave64":
			s.Wave = 64
		case "gfx1030":
			s.GPU = profile.GFX1030
		case "gfx1013":
			s.GPU = profile.GFX1013
		case "handler":
			s.TrapHandler = true
		case "ordered":
			s.InOrder = true
		case "mode":
			s.Mode = work.Mode(number(t, value))
		default:
			*map[string]*uint32{"items": &s.Group[0], "groups": &e.Groups, "lds": &s.LDSBytes, "scratch": &s.ScratchBytes}[name] = number(t, value)
		}
	}
	if s.Group[0] == 0 {
		s.Group[0] = s.Wave
	}
	e.UserData = slices.Concat(rig.Pointer(dataAt), []uint32{0, 0}, rig.Bytes(dataAt, 4096).Words(), rig.Scratch(s.Wave).Words())
	e.Source = fmt.Sprintf(examplePrologue, s.Group[0])
	return e
}

func (e *example) add(t *testing.T, line string) {
	mark, rest, _ := strings.Cut(line, " ")
	if mark != "!" && mark != "?" {
		e.Source += line + "\n"
		return
	}
	for prefix, text := range map[string]*string{"stop ": &e.stop, "or refused ": &e.excuse} {
		if wanted, found := strings.CutPrefix(rest, prefix); found {
			*text = wanted
			return
		}
	}
	var shown []string
	for word := range strings.FieldsSeq(rest) {
		m := assignment.FindStringSubmatch(word)
		if m == nil {
			t.Fatalf("%s: cannot read %q", e.title, word)
		}
		register, value := m[1], number(t, m[3])
		if mark == "!" {
			e.Source += fmt.Sprintf(setLines, len(e.values), map[bool]rune{false: 's', true: 'v'}[isVGPR(register)], register)
			e.values = le.AppendUint32(e.values, value)
			continue
		}
		if !slices.Contains(shown, register) {
			shown = append(shown, register)
		}
		e.checks = append(e.checks, check{word, int(int32(number(t, cmp.Or(m[2], "-1")))), e.stored + 4*slices.Index(shown, register), value})
	}
	copies := strings.NewReplacer("scc", "src_scc", "exec_lo", "s104", "exec_hi", "s105")
	for four := range slices.Chunk(shown, 4) {
		var moves string
		for i, register := range four {
			moves += fmt.Sprintf("v_mov_b32 v%d, %s\n", 28+i, copies.Replace(register))
		}
		e.Source += fmt.Sprintf(checkLines, moves, e.stored)
		e.stored += 16
	}
}

func examples(t *testing.T) (all []*example) {
	names, _ := fs.Glob(exampleFiles, "testdata/*.txt")
	for _, name := range names {
		text, _ := exampleFiles.ReadFile(name)
		for line := range strings.Lines(string(text)) {
			if header, found := strings.CutPrefix(line, "== "); found {
				all = append(all, newExample(t, header))
			} else if line[0] != '#' && line[0] != '\n' {
				all[len(all)-1].add(t, strings.TrimSpace(line))
			}
		}
	}
	return all
}

// examplesOnGFX1013 moves those examples to the second chip that it can assemble.
func examplesOnGFX1013(t *testing.T) []*example {
	return slices.DeleteFunc(examples(t), func(e *example) bool {
		pinned := e.State.GPU != nil
		e.State.GPU = profile.GFX1013
		_, err := e.Target().Assemble(e.Source)
		return pinned || err != nil
	})
}

func (e *example) run(t *testing.T, m *rig.Machine, onDevice bool) {
	data := make([]byte, 4096)
	for i := range data {
		data[i] = byte(i)
	}
	e.Source += "s_endpgm"
	items := int(e.State.Group[0] * max(e.Groups, 1))
	after, err := m.Run(&e.Program, rig.Memory{dataAt: data, valuesAt: e.values, answersAt: slices.Repeat([]byte{0xee}, items*answerBytes)})
	switch {
	case e.stop == "" && e.checks == nil:
		t.Fatal("it checks nothing")
	case onDevice && e.excuse != "" && errors.As(err, new(*stop.Refusal)) && strings.Contains(err.Error(), e.excuse):
		t.Log(err)
		return
	case e.stop != "" && (err == nil || !strings.Contains(err.Error(), e.stop)):
		t.Fatalf("it ended with %v, want %q", err, e.stop)
	case e.stop == "" && err != nil:
		t.Fatal(err)
	}
	for n, c := range e.checks {
		for item := range items {
			if got := le.Uint32(after[answersAt][item*answerBytes+c.at:]); got != c.value && (c.item < 0 || c.item == item) {
				t.Errorf("check %d, %s: work-item %d has %#x", n+1, c.text, item, got)
				break
			}
		}
	}
}

func TestExamples(t *testing.T) {
	testenv.OnEachBackend(t, func(t *testing.T, backend string) {
		m := rig.Open(t, backend)
		for i, e := range examples(t) {
			// Those that a device may refuse are about the device, and always run.
			if backend != "cpu" && e.excuse == "" && (i+int(*seed))%min(*sample, 10) != 0 {
				continue
			}
			t.Run(e.title, func(t *testing.T) { e.run(t, m, backend != "cpu") })
		}
	})
}
