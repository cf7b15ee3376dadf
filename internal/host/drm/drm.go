// Package drm makes a program see a Radeon that is a wavelift server. It
// builds the C in the folder c, and says what the program's environment must be.
package drm

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

// Driver is RADV's manifest for the Vulkan loader.
type Driver struct {
	Version string `json:"file_format_version"`
	ICD     struct {
		API     string `json:"api_version"`
		Library string `json:"library_path"`
	}
}

// ErrNoDriver says that the system has no RADV. Programs that use ROCm or OpenGL need none.
var ErrNoDriver = errors.New("RADV, Mesa's Vulkan driver for Radeons, is not installed")

// FindDriver reads a manifest, or for "" the system's.
func FindDriver(path string) (*Driver, error) {
	if path == "" {
		path = systemManifest()
		if path == "" {
			return nil, ErrNoDriver
		}
	}
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	d := new(Driver)
	if err := json.Unmarshal(text, d); err != nil || d.ICD.Library == "" {
		return nil, fmt.Errorf("%s is not the manifest of a Vulkan driver", path)
	}
	if library := d.ICD.Library; !filepath.IsAbs(library) && filepath.Base(library) != library {
		if d.ICD.Library, err = filepath.Abs(filepath.Join(filepath.Dir(path), library)); err != nil {
			return nil, err
		}
	}
	// Any other driver would run the program well, and without wavelift.
	if !isRADV(d.ICD.Library) {
		return nil, fmt.Errorf("%s is not RADV's manifest: it names %s", path, d.ICD.Library)
	}
	return d, nil
}

// isRADV goes by a library's name, or else by a variable that only RADV reads.
func isRADV(library string) bool {
	if strings.Contains(filepath.Base(library), "radeon") {
		return true
	}
	code, _ := os.ReadFile(library)
	return bytes.Contains(code, []byte("RADV_DEBUG"))
}

func systemManifest() string {
	machine := map[string]string{"amd64": "x86_64", "arm64": "aarch64"}[runtime.GOARCH]
	for _, dir := range slices.Concat(filepath.SplitList(os.Getenv("XDG_DATA_DIRS")), []string{"/etc", "/usr/local/share", "/usr/share"}) {
		for _, name := range []string{"radeon_icd." + machine + ".json", "radeon_icd.json"} {
			path := filepath.Join(dir, "vulkan", "icd.d", name)
			if _, err := os.Stat(path); err == nil {
				return path
			}
		}
	}
	return ""
}

// MakeScratch makes a private folder whose path suits a socket and LD_PRELOAD.
func MakeScratch() (string, error) {
	const longest = 80
	parent, err := filepath.Abs(os.TempDir())
	if err != nil || len(parent) > longest || strings.ContainsAny(parent, " :") {
		parent = "/tmp"
	}
	return os.MkdirTemp(parent, "wavelift-")
}

// The OpenGL drivers.
const (
	RadeonSI = "radeonsi"
	Zink     = "zink"
)

// Options say how a program reaches its GPU.
type Options struct {
	RADV       *Driver // or nil
	GL         string  // for "", RadeonSI unless the environment asks Mesa for Zink
	Socket     string  // of the server
	Scratch    string  // from MakeScratch
	ExitOnStop bool
	Check      bool // the server is told of the program's allocations and calls
}

// glVariables make Mesa's OpenGL and OpenCL use one driver, and fail rather than draw on the CPU.
func glVariables(name string) []string {
	variables := []string{"MESA_LOADER_DRIVER_OVERRIDE=" + name, "GALLIUM_DRIVER=" + name, "RUSTICL_ENABLE=" + name}
	if name == Zink {
		variables = append(variables, "LIBGL_KOPPER_DRI2=1") // it needs no DRI3
	} else {
		variables = append(variables, "RADEON_DISABLE_PERFCOUNTERS=1") // there are no caches or cycles to count
	}
	return variables
}

// Environment returns base, changed so that a program's only device is the server's.
func Environment(ctx context.Context, base []string, o Options) ([]string, error) {
	radv, scratch := o.RADV, o.Scratch
	if radv == nil { // The wrapper then says what is missing, if the program uses Vulkan.
		radv = &Driver{Version: "1.0.0"}
		radv.ICD.API = "1.3.0"
	}
	sysfs := filepath.Join(scratch, "sys")
	if err := writeTopology(sysfs); err != nil {
		return nil, err
	}
	libraries, err := build(ctx, scratch)
	if err != nil {
		return nil, err
	}
	preloaded := []string{shim}
	if o.Check {
		preloaded = append(preloaded, calls)
	}
	for i, name := range preloaded {
		preloaded[i] = filepath.Join(libraries, name)
		if strings.ContainsAny(libraries, " :") {
			// LD_PRELOAD has no quoting.
			link := filepath.Join(scratch, "link-"+name)
			if err := os.Symlink(preloaded[i], link); err != nil {
				return nil, err
			}
			preloaded[i] = link
		}
	}
	wrapper, manifest := *radv, filepath.Join(scratch, "radeon_icd.json")
	wrapper.ICD.Library = filepath.Join(libraries, driver)
	text, _ := json.Marshal(wrapper)
	if err := os.WriteFile(manifest, text, 0o600); err != nil {
		return nil, err
	}

	// These chose the server's device.
	hostChoices := []string{"VK_ADD_DRIVER_FILES", "VK_LOADER_DRIVERS_SELECT", "VK_LOADER_DRIVERS_DISABLE", "MESA_VK_DEVICE_SELECT", "LIBGL_ALWAYS_SOFTWARE"}
	values := map[string]string{}
	env := slices.DeleteFunc(slices.Clone(base), func(pair string) bool {
		name, value, _ := strings.Cut(pair, "=")
		values[name] = value
		return slices.Contains(hostChoices, name)
	})
	extend := func(name, separator, value string) string {
		return name + "=" + strings.TrimPrefix(values[name]+separator+value, separator)
	}
	if o.GL == "" && (values["MESA_LOADER_DRIVER_OVERRIDE"] == Zink || values["GALLIUM_DRIVER"] == Zink) {
		o.GL = Zink
	}
	env = append(env, glVariables(cmp.Or(o.GL, RadeonSI))...)
	if o.ExitOnStop {
		env = append(env, "WAVELIFT_EXIT_ON_STOP=1")
	}
	if o.Check {
		// ROCm then gives each allocation pages of its own, with room for the shim's guards around them.
		env = append(env, "WAVELIFT_CHECK=1", "HSA_DISABLE_FRAGMENT_ALLOCATOR=1", "HSA_SVM_GUARD_PAGES=1024")
		// Its OpenCL ignores -g, but passes this on to clang.
		env = append(env, extend("AMD_OCL_BUILD_OPTIONS_APPEND", " ", "-Wf,-g"))
	}
	// Where a name stands twice, os/exec takes the last.
	return append(env,
		"WAVELIFT_SOCKET="+o.Socket, "WAVELIFT_SYSFS="+sysfs, "WAVELIFT_RADV="+radv.ICD.Library,
		"VK_DRIVER_FILES="+manifest, "VK_ICD_FILENAMES="+manifest,
		// HIP then copies through buffers of its own. To pin the program's pages is to move them, and HIP
		// keeps them pinned after the program may have freed them, which only a kernel can follow.
		"GPU_PINNED_MIN_XFER_SIZE=1000000",
		extend("LD_PRELOAD", ":", strings.Join(preloaded, ":")),
		extend("ASAN_OPTIONS", ":", "verify_asan_link_order=0"), // The DRM shim does not hide malloc.
		// No display can take this GPU's buffers, so the CPU presents them.
		// Linear ones need no copy, for which RADV would want a DMA engine,
		// and memory shared with the display would be compared on every frame.
		extend("MESA_VK_WSI_DEBUG", ",", "sw,linear,noshm"),
	), nil
}
