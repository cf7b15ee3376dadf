package textures

import (
	"cmp"
	"image"

	"github.com/wavelift/wavelift/internal/backend/vulkan/vk"
	"github.com/wavelift/wavelift/internal/builtin/texture"
	"github.com/wavelift/wavelift/internal/compiler/stage"
)

// CopyTo records a copy of a mapped surface's first pixels to an image of that size, which
// the cache does not keep. What the image held is dropped, and it is left in the general layout.
func (c *Cache) CopyTo(to vk.Image, format vk.Format, size image.Point, config texture.Config, descriptor [8]uint32) error {
	p := newPlane(config, descriptor, stage.ColorPlane)
	p.transfer.Color = stage.RawFormat(uint8(p.ElementBytes))
	if err := cmp.Or(c.WriteBack(p.watch.Range, nil), c.buffers.Upload(p.watch.Range)); err != nil {
		return err
	}
	key, constants := c.place(stage.Detile, p, 0, region{image.Rectangle{Max: size}, 0, 1})
	return c.detile(key, constants, &Image{hostImage: hostImage{imageShape: imageShape{format: format, levels: 1, layers: 1}, handle: to}}, 0)
}
