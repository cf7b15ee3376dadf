package gpu

import (
	"fmt"

	"github.com/wavelift/wavelift/internal/amd/descriptor"
	"github.com/wavelift/wavelift/internal/builtin/texture"
	"github.com/wavelift/wavelift/internal/memory"
)

// Format is that of a surface's pixels, by Vulkan's number.
type Format uint32

// guestFormats has a descriptor's FORMAT for each. The order of the channels is the viewer's affair.
var guestFormats = map[Format]uint32{
	37: 56, 43: 56, 44: 56, 50: 56, // R8G8B8A8 and B8G8R8A8, UNORM and SRGB
	58: 50, 64: 50, // A2R10G10B10 and A2B10G10R10
	97: 71, // R16G16B16A16_SFLOAT
}

// Surface is a buffer that a display would scan out. It has the fields of live.Surface.
type Surface struct {
	Address       memory.Address
	Width, Height uint32
	Pitch         uint32
	Format        Format
	SwizzleMode   uint32
	DCC           memory.Address
	PipeAligned   bool
}

const maxSide = 16384

// Check finds what is wrong with s on any GPU.
func (s Surface) Check() error {
	switch {
	case guestFormats[s.Format] == 0:
		return fmt.Errorf("the surface's format %d is not one that can be presented", s.Format)
	case s.Width-1 >= maxSide || s.Height-1 >= maxSide:
		return fmt.Errorf("the surface has %d x %d pixels, and each side must have 1 to %d", s.Width, s.Height, maxSide)
	case s.Pitch != 0 && (s.Pitch < s.Width || s.Pitch > maxSide):
		return fmt.Errorf("the surface's pitch of %d pixels is not from its width of %d to %d", s.Pitch, s.Width, maxSide)
	case (s.Address|s.DCC)%256 != 0 || s.Address|s.DCC >= memory.Limit:
		return fmt.Errorf("the surface's address %v and its DCC's %v are not both multiples of 256 of 48 bits", s.Address, s.DCC)
	case s.SwizzleMode > 31 || s.SwizzleMode == 0 && s.DCC != 0:
		return fmt.Errorf("there is no swizzle mode %d, or none with DCC", s.SwizzleMode)
	case s.SwizzleMode == 0 && s.Pitch*s.pixelBytes()%256 != 0:
		return fmt.Errorf("the rows of a linear surface are a multiple of 256 bytes apart, not %d", s.Pitch*s.pixelBytes())
	}
	return nil
}

func (s Surface) pixelBytes() uint32 { return uint32(texture.FormatOf(s.descriptor()).ElementBytes()) }

// RowsSize is how many bytes the pixels take in packed rows.
func (s Surface) RowsSize() uint64 {
	return uint64(s.Width) * uint64(s.Height) * uint64(s.pixelBytes())
}

// descriptor is that of an image as wide as the pitch.
func (s Surface) descriptor() [8]uint32 {
	d := texture.Target{
		Address: uint64(s.Address), Format: guestFormats[s.Format], Selects: descriptor.SelectXYZW, SwizzleMode: s.SwizzleMode,
		Width: max(s.Width, s.Pitch), Height: s.Height,
	}.Descriptor()
	if s.DCC != 0 {
		d = descriptor.WithMetadata(d, uint64(s.DCC), s.PipeAligned, true)
	}
	return d
}
