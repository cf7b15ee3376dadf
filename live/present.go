//go:build linux || windows

package live

import (
	"context"

	"github.com/wavelift/wavelift"
	"github.com/wavelift/wavelift/internal/gpu"
	"github.com/wavelift/wavelift/internal/host/server"
)

// Format is a VkFormat. Pixels are passed on bit for bit.
type Format = gpu.Format

// The formats.
const (
	RGBA8       Format = 37
	RGBA8SRGB   Format = 43
	BGRA8       Format = 44
	BGRA8SRGB   Format = 50
	A2R10G10B10 Format = 58
	A2B10G10R10 Format = 64
	RGBA16Float Format = 97
)

// Surface is a buffer that a display would scan out.
type Surface struct {
	Address       wavelift.Address
	Width, Height uint32
	Pitch         uint32 // in pixels; 0 is the least that holds the width
	Format        Format
	SwizzleMode   uint32           // 0 is linear, and 27 the console's 64KB_R_X
	DCC           wavelift.Address // or 0
	PipeAligned   bool             // the DCC is
}

// Slots is how many images there are for Present.
const Slots = gpu.Slots

// NoHandle stands for no file descriptor or handle.
const NoHandle = ^uintptr(0)

// Image is what the caller's Vulkan device needs in order to import a presented image.
// The handles are the caller's.
type Image struct {
	// Memory is NoHandle if the slot still has the image of its last call. The semaphore
	// is binary, to wait for once, and NoHandle if the image is ready.
	Memory, Semaphore         uintptr
	MemoryType, SemaphoreType uint32 // the bits of Vulkan's external handle types
	Size                      uint64 // allocationSize
	MemoryIndex, Usage        uint32 // memoryTypeIndex, and VkImageUsageFlags
	DeviceUUID, DriverUUID    [16]byte
}

// ReadPixels waits for after, but for no queue, and fills the start of pixels with a surface's in packed rows.
func (g *GPU) ReadPixels(s Surface, after Fence, pixels []byte) error {
	if pixels == nil {
		pixels = []byte{}
	}
	_, err := g.present(server.Presentation{Surface: gpu.Surface(s), After: server.Fence(after), Rows: pixels})
	return err
}

// Present has the device copy a surface to a slot's image, behind after. It returns once that
// is submitted. The caller's device must be done with what the slot showed before.
func (g *GPU) Present(s Surface, after Fence, slot uint32) (Image, error) {
	return g.present(server.Presentation{Surface: gpu.Surface(s), After: server.Fence(after), Slot: slot})
}

func (g *GPU) present(p server.Presentation) (image Image, err error) {
	var done bool
	var failure error
	p.Done = func(result gpu.Image, err error) {
		g.completions.note(func() { image, failure, done = Image(result), err, true })
	}
	if err := g.ask(func() error { return g.gpu.Present(p) }); err != nil {
		return Image{}, err
	}
	if err := g.completions.await(context.Background(), func() bool { return done }); err != nil {
		return Image{}, err
	}
	return image, failure
}
