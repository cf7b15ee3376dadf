package pipelines

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"regexp"

	"github.com/wavelift/wavelift/internal/backend/vulkan/device"
)

var unsafeInFileName = regexp.MustCompile(`\W`)

// Dump writes a module to the directory that WAVELIFT_DUMP_SPIRV names, if any.
func Dump(program string, spirv []uint32) error {
	directory := os.Getenv("WAVELIFT_DUMP_SPIRV")
	if directory == "" {
		return nil
	}
	code := device.BytesOf(spirv)
	name := fmt.Sprintf("%.64s-%.6x.spv", unsafeInFileName.ReplaceAllString(program, "_"), sha256.Sum256(code))
	err := os.MkdirAll(directory, 0o777)
	if err == nil {
		err = os.WriteFile(filepath.Join(directory, name), code, 0o666)
	}
	if err != nil {
		return fmt.Errorf("WAVELIFT_DUMP_SPIRV: %w", err)
	}
	return nil
}

// OwnModule writes and dumps a module that has no guest program.
func OwnModule(name string, write func() ([]uint32, error)) ([]uint32, error) {
	spirv, err := write()
	if err != nil {
		return nil, fmt.Errorf("internal error: the %s shader: %w", name, err)
	}
	return spirv, Dump(name, spirv)
}
