package libraries

import (
	"bytes"
	"encoding/binary"
	"flag"
	"fmt"
	"os/exec"
	"path/filepath"
	"sync/atomic"
	"testing"

	"github.com/wavelift/wavelift/internal/frontend/codeobject"
	"github.com/wavelift/wavelift/internal/test/testenv"
	"github.com/wavelift/wavelift/isa"
	"github.com/wavelift/wavelift/shader"
)

var (
	folder   = flag.String("libraries", "/usr/lib/x86_64-linux-gnu", "the folder that has the libraries")
	sample   = flag.Int("sample", 200, "translate one kernel in this many")
	validate = flag.Bool("validate", true, "check each module with spirv-val")
)

const rocRAND, rocSPARSE = "librocrand.so.1", "librocsparse.so.0"

func objectsOf(t *testing.T, library string) [][]byte {
	objects, err := codeobject.UnbundleFile(filepath.Join(*folder, library), isa.GFX1030)
	if err != nil {
		t.Fatal(err)
	} else if objects == nil {
		t.Skipf("%s is not in %s", library, *folder)
	}
	return objects
}

func TestKernelsTranslate(t *testing.T) {
	for _, library := range []string{rocRAND, rocSPARSE} {
		t.Run(library, func(t *testing.T) {
			var kernels int
			var translated, laneLocal atomic.Int64
			t.Cleanup(func() {
				t.Logf("%d of %d kernels translated, %d of them lane-local", translated.Load(), kernels, laneLocal.Load())
			})
			for i, data := range objectsOf(t, library) {
				object, err := shader.Load(data)
				if err != nil {
					t.Fatal(err)
				}
				first := kernels
				kernels += len(object.Kernels())
				t.Run(fmt.Sprint(i), func(t *testing.T) {
					t.Parallel()
					for n, name := range object.Kernels() {
						if (first+n)%*sample != 0 {
							continue
						}
						module, err := translate(t, object, name)
						if err != nil {
							t.Errorf("%s: %.600v", name, err)
							continue
						}
						translated.Add(1)
						if module.Lowering == "lane-local" {
							laneLocal.Add(1)
						}
					}
				})
			}
		})
	}
}

func translate(t *testing.T, object *shader.Object, name string) (*shader.Module, error) {
	module, err := object.Translate(name, shader.Options{})
	if err != nil || !*validate {
		return module, err
	}
	words, _ := binary.Append(nil, binary.LittleEndian, module.SPIRV)
	validator := exec.Command(testenv.Tool(t, "spirv-val"), "--target-env", "vulkan1.2", "-")
	validator.Stdin = bytes.NewReader(words)
	if text, err := validator.CombinedOutput(); err != nil {
		return nil, fmt.Errorf("spirv-val: %s", text)
	}
	return module, nil
}
