//go:build linux || windows

package shared

import "errors"

// Canvas is a file in which a client gets pixels. It stays mapped from frame to frame,
// which spares a fault for each page. The zero value has none.
type Canvas struct {
	file  *File
	bytes view
}

// Show takes over a file, and returns its first bytes. They are good until the next call.
func (c *Canvas) Show(f *File, size uint64) (bytes []byte, err error) {
	if c.file != nil && c.file.is(f) && uint64(len(c.bytes)) >= size {
		f.Close()
		return c.bytes[:size], nil
	}
	c.Close()
	c.file = f
	if !f.sealed {
		return nil, errors.New("the file for the pixels is not sealed against shrinking")
	}
	bytes, c.bytes, err = f.mapPages(0, size, writeThrough)
	return bytes, err
}

// Close gives up the file.
func (c *Canvas) Close() {
	c.bytes.release()
	if c.file != nil {
		c.file.Close()
	}
	*c = Canvas{}
}
