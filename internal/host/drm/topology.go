package drm

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
)

// What the kernel shows of a Radeon RX 6900 XT in /sys, without a resizable BAR. That way
// the host never touches video memory, so a device's copy of it needs no upkeep.
const (
	gpuID = 0x1030 // as in shim.h
	nodes = "kfd/topology/nodes/"

	cpuNode = `cpu_cores_count %d
simd_count 0
mem_banks_count 1
caches_count 0
io_links_count 0
cpu_core_id_base 0
max_engine_clk_ccompute 3000
`
	// The capabilities are the ASIC's revision, 1, and doorbells that take a packet's index.
	gpuNode = `cpu_cores_count 0
simd_count 160
mem_banks_count 1
caches_count 3
io_links_count 1
simd_id_base 2147487744
max_waves_per_simd 16
lds_size_in_kb 64
gds_size_in_kb 0
num_gws 0
wave_front_size 32
array_count 8
simd_arrays_per_engine 2
cu_per_simd_array 10
simd_per_cu 2
max_slots_scratch_cu 32
gfx_target_version 100300
vendor_id 4098
device_id 29631
location_id 768
domain 0
drm_render_minor 128
hive_id 0
num_sdma_engines 4
num_sdma_xgmi_engines 0
num_sdma_queues_per_engine 8
num_cp_queues 8
max_engine_clk_fcompute 2250
local_mem_size 0
fw_version 104
capability 4202496
sdma_fw_version 80
unique_id 0
num_xcc 1
max_engine_clk_ccompute 3000
`
	bank  = "heap_type %d\nsize_in_bytes %d\nflags 0\nwidth %d\nmem_clk_max 1000\n"
	cache = "processor_id_low 2147487744\nlevel %d\nsize %d\ncache_line_size %d\ncache_lines_per_tag 0\nassociation 0\nlatency 0\ntype 9\nsibling_map 1\n"
	// PCI Express with atomics, which device printf needs. A link back would tell HIP that it may store to video memory.
	link = "type 2\nnode_from 1\nnode_to 0\nweight 20\nmin_latency 0\nmax_latency 0\nmin_bandwidth 312\nmax_bandwidth 32000\nrecommended_transfer_size 0\nflags 1\n"
)

// writeTopology fills a new folder with what the shim shows in place of the driver's folders in /sys.
func writeTopology(dir string) error {
	const systemHeap, privateVideoHeap = 0, 2
	processors, _ := os.ReadFile("/proc/cpuinfo") // The runtime counts them there too.
	modules, _ := os.ReadFile("/proc/modules")
	for name, text := range map[string]string{
		"modules":                        "amdgpu 4096 0 - Live 0x0\n" + string(modules),
		"amdgpu/coresize":                "4096\n",
		"amdgpu/refcnt":                  "0\n",
		"amdgpu/holders/.empty":          "",
		"amdgpu/initstate":               "live\n",
		"kfd/topology/generation_id":     "1\n",
		"kfd/topology/system_properties": "platform_oem 0\nplatform_id 0\nplatform_rev 0\n",

		nodes + "0/gpu_id":                 "0\n",
		nodes + "0/name":                   "\n",
		nodes + "0/properties":             fmt.Sprintf(cpuNode, bytes.Count(processors, []byte("processor\t"))),
		nodes + "0/mem_banks/0/properties": fmt.Sprintf(bank, systemHeap, systemMemory(), 64),

		nodes + "1/gpu_id":                 fmt.Sprintln(gpuID),
		nodes + "1/name":                   "sienna_cichlid\n",
		nodes + "1/properties":             gpuNode,
		nodes + "1/mem_banks/0/properties": fmt.Sprintf(bank, privateVideoHeap, uint64(16<<30), 256),
		nodes + "1/io_links/0/properties":  link,
		nodes + "1/caches/0/properties":    fmt.Sprintf(cache, 1, 16, 128),
		nodes + "1/caches/1/properties":    fmt.Sprintf(cache, 2, 4<<10, 128),
		nodes + "1/caches/2/properties":    fmt.Sprintf(cache, 3, 128<<10, 64),
	} {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			return err
		}
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			return err
		}
	}
	return nil
}

func systemMemory() uint64 {
	var kib uint64
	text, _ := os.ReadFile("/proc/meminfo")
	_, _ = fmt.Sscanf(string(text), "MemTotal: %d", &kib)
	return kib << 10
}
