package job

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// aqlJob has a queue of four slots that has read 6 packets, and a packet in slot 1, which is therefore number 9.
// Each work-item stores that number, plus its own, where the arguments' pointer says.
const aqlJob = header + `
[[memory]]
name = "queue"
address = 0x10000
size = 256
values = [0, 0, 0x20000, 0, 0, 0, 4, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 6]

[[memory]]
name = "ring"
address = 0x20000
size = 512

[[memory]]
name = "descriptor"
address = 0x30000
values = [0, 0, 0, 0, 0x10000, 0, 0, 0, 0, 0, 0, 0, 0, 0x88, 0x418, 0]

[[memory]]
name = "code"
address = 0x40000
assembly = """
v_lshl_add_u32 v0, s4, 2, v0
v_add_nc_u32 v1, s2, v0
v_lshlrev_b32 v0, 2, v0
global_store_dword v0, v1, s[0:1]
s_endpgm
"""

[[memory]]
name = "out"
address = 0x50000
size = 32

[[step]]
write = %#[1]x
values = [%[2]s]

[[step]]
aql = %#[1]x
packets = 1
queue = 0x10000

[[expect]]
memory = "out"
values = [9, 10, 11, 12, 13, 14, 0, 0]
`

// The words are the header and dimensions, the group, the grid, scratch and LDS, the descriptor and the arguments.
const sixItems = "0x10002, 0x10004, 1, 6, 1, 1, 0, 0, 0x30000, 0, 0x50000, 0"

func runAQL(t *testing.T, text string, at int, packet string) *Report {
	path := filepath.Join(t.TempDir(), "job.toml")
	if err := os.WriteFile(path, fmt.Appendf(nil, text, at, packet), 0o666); err != nil {
		t.Fatal(err)
	}
	j, err := Load(path)
	if err != nil {
		t.Fatal(err)
	}
	return mustRun(t, j)
}

func TestAQLSteps(t *testing.T) {
	for _, c := range []struct {
		at           int
		packet, stop string
	}{
		{0x20040, sixItems, ""},
		{0x20100, sixItems, "is not in the ring"},
		{0x20040, "0x00002, 0x10004, 1, 6, 1, 1, 0, 0, 0x30000, 0, 0x50000, 0", "the grid has no dimensions"},
		{0x20040, "0x10002, 0x10000, 1, 6, 1, 1, 0, 0, 0x30000, 0, 0x50000, 0", "group"},
		{0x20040, "0x10002, 0x10800, 1, 6, 1, 1, 0, 0, 0x30000, 0, 0x50000, 0", "1024"},
		{0x20040, "0x10002, 0x10004, 1, 6, 1, 1, 0, 0xffffffff, 0x30000, 0, 0x50000, 0", "bytes of lds are more"},
		{0x20040, "0x10002, 0x10004, 1, 6, 1, 1, 0xffffffff, 0, 0x30000, 0, 0x50000, 0", "scratch"},
		{0x20040, "0x10002, 0x10004, 1, 6, 1, 1, 0, 0, 0x70000, 0, 0x50000, 0", "the kernel's descriptor is at the unmapped address 0x70000"},
		{0x20040, "4", "an AQL packet of type AGENT_DISPATCH"},
		{0x20040, "0x70000", "a vendor's AQL packet of format 7"},
	} {
		switch report := runAQL(t, aqlJob, c.at, c.packet); {
		case c.stop == "" && report.Status != OK:
			t.Errorf("%s: %v %v", c.packet, report.Stop, report.Mismatches)
		case c.stop != "" && (report.Stop == nil || !strings.Contains(report.Stop.Message, c.stop)):
			t.Errorf("%s: got %v, want a stop with %q", c.packet, report.Stop, c.stop)
		}
	}
}

// rocFFT calls its user's function so, from another code object and once for each element.
func TestManyCallsThroughAnArgument(t *testing.T) {
	const calls = 40
	text := strings.Replace(aqlJob, "v_add_nc_u32 v1, s2, v0\n",
		"v_add_nc_u32 v1, -31, v0\ns_load_dwordx2 s[2:3], s[0:1], 24\ns_waitcnt lgkmcnt(0)\n"+strings.Repeat("s_swappc_b64 s[6:7], s[2:3]\n", calls), 1)
	text = strings.NewReplacer("size = 32\n", "values = [0, 0, 0, 0, 0, 0, 0x60000, 0]\n", "14, 0, 0]", "14]").Replace(text) + `
[[memory]]
name = "callee"
address = 0x60000
assembly = "v_add_nc_u32 v1, 1, v1\ns_setpc_b64 s[6:7]"
`
	if report := runAQL(t, text, 0x20040, sixItems); report.Status != OK {
		t.Error(report.Stop, report.Mismatches)
	}
}
