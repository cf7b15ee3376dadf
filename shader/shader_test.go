package shader_test

import (
	"bytes"
	"encoding/binary"
	"flag"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/wavelift/wavelift"
	"github.com/wavelift/wavelift/internal/test/testenv"
	"github.com/wavelift/wavelift/isa"
	"github.com/wavelift/wavelift/shader"
)

var everyHost = flag.Bool("every-host", false, "translate each corpus object for every host, not for one in turn")

var hosts = []*wavelift.Probe{
	shader.DefaultHost(),
	{Subgroup: 8, MaxInvocations: 1024, SharedBytes: 32 << 10, Int64Atomics: true, CutsLoops: true,
		F32: &wavelift.FloatUnit{KeepsDenormals: true}, F64: &wavelift.FloatUnit{KeepsDenormals: true}},
	{Subgroup: 64, MaxInvocations: 1024, SharedBytes: 64 << 10, Int64Atomics: true, PreservesSpecials: true,
		F32: &wavelift.FloatUnit{FusedFMA: true}, F64: &wavelift.FloatUnit{FusedFMA: true, KeepsDenormals: true}},
}

func validate(t *testing.T, m *shader.Module) {
	t.Helper()
	data, _ := binary.Append(nil, binary.LittleEndian, m.SPIRV)
	cmd := exec.Command(testenv.Tool(t, "spirv-val"), "--target-env", "vulkan1.2", "-")
	cmd.Stdin = bytes.NewReader(data)
	if output, err := cmd.CombinedOutput(); err != nil {
		t.Errorf("%s for a subgroup of %d: %v\n%s", m.Name, m.Host.Subgroup, err, output)
	}
}

func TestCorpusKernelsAreValid(t *testing.T) {
	paths, _ := filepath.Glob(filepath.Join(testenv.Corpus(t, "kernels"), "*", "*.hsaco"))
	if len(paths) == 0 {
		t.Fatal("the corpus has no objects")
	}
	for i, path := range paths {
		chosen := hosts[i%len(hosts):][:1]
		if *everyHost {
			chosen = hosts
		} else if strings.Contains(path, "library_math") { // its modules take spirv-val many seconds
			continue
		}
		data, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		object, err := shader.Load(data)
		if err != nil {
			t.Fatal(err)
		}
		for _, kernel := range object.Kernels() {
			for _, host := range chosen {
				if m, err := object.Translate(kernel, shader.Options{Host: host}); err != nil {
					t.Errorf("%s for a subgroup of %d: %v", path, host.Subgroup, err)
				} else {
					validate(t, m)
				}
			}
		}
	}
}

const (
	position = "v_cvt_f32_u32 v1, v0\n exp pos0 v1, v1, v1, v1 done\n"
	// An NGG program that passes its primitives through, with the vertex's id in v5.
	passthrough = `
		s_bfe_u32 s0, s2, 0x90016
		s_bfe_u32 s1, s2, 0x9000c
		s_lshl_b32 s0, s0, 12
		s_or_b32 m0, s0, s1
		s_sendmsg sendmsg(MSG_GS_ALLOC_REQ)
		s_mov_b64 exec, -1
		exp prim v0, off, off, off done
		v_cvt_f32_u32 v1, v5
		exp pos0 v1, v1, v1, v1 done
		exp param0 v1, v1, v1, v1`
	smoothAndFlat = `
		s_mov_b32 m0, s0
		v_interp_p1_f32 v2, v0, attr1.z
		v_interp_p2_f32 v2, v1, attr1.z
		v_interp_mov_f32 v3, p0, attr0.y
		exp mrt0 v2, v2, v2, v2
		exp mrt1 v3, v3, off, off done compr vm`
)

func TestStages(t *testing.T) {
	type registers = map[string]uint32
	common := registers{"SPI_SHADER_PGM_RSRC1_VS.VGPRS": 3, "SPI_SHADER_PGM_RSRC1_GS.VGPRS": 3, "SPI_SHADER_PGM_RSRC1_PS.VGPRS": 3,
		"SPI_PS_INPUT_ENA": 2, "SPI_PS_INPUT_ADDR": 2, "SPI_SHADER_COL_FORMAT": 0x79, "SPI_PS_IN_CONTROL.NUM_INTERP": 2, "SPI_PS_INPUT_CNTL_0.FLAT_SHADE": 1}
	for _, test := range []struct {
		stage     shader.Stage
		code      string
		registers registers
		want      string // a part of the error, or the model and the types
	}{
		{shader.Vertex, position + "exp param1 v1, v1, v1, v1", nil, "vertex uvec4 vec4"},
		{shader.Primitive, passthrough, registers{"VGT_SHADER_STAGES_EN.PRIMGEN_PASSTHRU_EN": 1}, "vertex uvec4 vec4"},
		{shader.Pixel, smoothAndFlat, nil, "fragment uvec4 vec4 vec4 uvec4"},
		{shader.Vertex, "image_load v1, v[0:1], s[0:7] dmask:1 dim:2D\n" + position, registers{"SPI_SHADER_PGM_RSRC2_VS.USER_SGPR": 8}, "vertex uvec4 vec4"},
		{shader.Vertex, position + "global_store_dword v[0:1], v0, off", nil, "more than compute one vertex"},
		{shader.Primitive, position, nil, "more than compute one vertex"},
		{shader.Pixel, "exp mrt0 v0, v1, v0, v1 done vm", nil, "reads barycentrics"},
		{shader.Pixel, smoothAndFlat, registers{"SPI_PS_INPUT_CNTL_1.FP16_INTERP_MODE": 1}, "attribute 1 is"},
		{shader.Compute, "", nil, "needs a group"},
		{shader.Compute, "", registers{"COMPUTE_NUM_THREAD_X": 1, "COMPUTE_PGM_RSRC1.PRIV": 1}, "refused: a dispatch with PRIV=1"},
		{shader.Compute, "", registers{"COMPUTE_PGM": 1}, "no register is named COMPUTE_PGM"},
		{shader.Compute, "", registers{"COMPUTE_PGM_RSRC1.X": 1}, "has no field X"},
		{shader.Compute, "", registers{"COMPUTE_PGM_RSRC1.VGPRS": 64}, "does not fit the 6 bits"},
		{"hull", "", nil, `the stage "hull" is not`},
	} {
		code, err := isa.Target{Wave64: true}.Assemble(test.code + "\ns_endpgm")
		if err != nil {
			t.Fatal(err)
		}
		p := shader.Program{Code: code, Stage: test.stage, Registers: maps.Clone(common)}
		maps.Copy(p.Registers, test.registers)
		if m, err := p.Translate(shader.Options{}); err != nil {
			if !strings.Contains(err.Error(), test.want) {
				t.Errorf("got %v, want %q", err, test.want)
			}
		} else if got := strings.Join(slices.Concat([]string{m.Model}, m.Attributes, m.Colors), " "); got != test.want {
			t.Errorf("got %q, want %q", got, test.want)
		} else {
			validate(t, m)
		}
	}
}
