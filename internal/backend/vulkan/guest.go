package vulkan

import (
	"errors"

	"github.com/wavelift/wavelift/internal/backend"
	"github.com/wavelift/wavelift/internal/backend/vulkan/textures"
	"github.com/wavelift/wavelift/internal/compiler/abi"
	"github.com/wavelift/wavelift/internal/compiler/stage"
	"github.com/wavelift/wavelift/internal/memory"
	"github.com/wavelift/wavelift/internal/work"
)

// guestMemory is guest memory as the work so far leaves it, for the programs of the
// command in progress: an abi.Memory, an abi.Device and a metadata.Machine.
type guestMemory struct {
	*Backend
	images    textures.Uses
	draw      stage.DrawParams
	wrote     bool
	tentative bool // the device may skip the command, or find it empty

	pages [64]hostPage // descriptors and constants mostly come from a few
}

const hostPageBits = 12

// hostPage is a page whose newest bytes the host had at some version of the tracker.
type hostPage struct {
	start   memory.Address
	version uint64
	bytes   []byte
}

func (m *guestMemory) HostBytes(near memory.Address) (start memory.Address, bytes []byte) {
	page := &m.pages[near>>hostPageBits%memory.Address(len(m.pages))]
	start = near >> hostPageBits << hostPageBits
	if page.start != start || page.version != m.tracker.Version {
		*page = hostPage{start, m.tracker.Version, m.onHost(memory.Range{Start: start, Size: 1 << hostPageBits})}
	}
	return start, page.bytes
}

func (m *guestMemory) Read(at memory.Address, into []byte) error {
	if start, bytes := m.HostBytes(at); int(at-start)+len(into) <= len(bytes) {
		copy(into, bytes[at-start:])
		return nil
	}
	return m.readFor(backend.ForShader, at, into)
}

func (m *guestMemory) onHost(r memory.Range) []byte {
	if region := m.space.Find(r.Start); region != nil && m.tracker.OnHost(r) {
		bytes := region.Bytes[r.Start-region.Start:]
		return bytes[:min(uint64(len(bytes)), r.Size)]
	}
	return nil
}

func (m *guestMemory) readFor(why backend.Cause, at memory.Address, into []byte) error {
	if err := m.read(memory.Range{Start: at, Size: uint64(len(into))}, why); err != nil {
		return err
	}
	return m.space.Read(at, into)
}

func (m *guestMemory) Mapping(at memory.Address, stores bool) (abi.Mapping, bool) {
	return m.buffers.ProgramMapping(at, stores)
}

func (m *guestMemory) OnDevice(r memory.Range) bool { return m.tracker.OnDevice(r) }

func (m *guestMemory) DrawParam(i int) uint32 { return stage.Words(&m.draw)[i] }

func (m *guestMemory) ImageHandle(key abi.ImageKey) uint32 { return m.textures.Handle(key, &m.images) }

func (m *guestMemory) ImageTable(key abi.TableKey) (abi.Table, error) {
	return m.textures.Table(key, &m.images, m.space)
}

func (m *guestMemory) Write(at memory.Address, data []byte) error {
	r := memory.Range{Start: at, Size: uint64(len(data))}
	if err := m.space.CheckWritable(r); err != nil {
		return err
	}
	m.space.Claim(r)
	err := m.announce(r)
	if err == nil {
		err = m.space.Write(at, data)
	}
	if err == nil {
		m.wrote = true
		m.Invalidate(r)
		for r := range m.buffers.Aliases.All(r) {
			m.tracker.Unsignalled.Add(r)
		}
	}
	return err
}

func (m *guestMemory) Record(c work.Command) error {
	if _, clears := c.(*work.Clear); clears && m.tentative { // work that does not run eliminates nothing
		return backend.ErrNeedsHost
	}
	m.wrote = true
	return m.record(c)
}

// readerFor is guest memory for one whose waits have another cause than a shader.
type readerFor struct {
	*guestMemory
	why backend.Cause
}

func (m readerFor) Read(at memory.Address, into []byte) error { return m.readFor(m.why, at, into) }

// hostMemory is the part of guest memory that can be read with no wait, and that
// no earlier program of the same command may write.
type hostMemory struct {
	*guestMemory
	written memory.Set
}

var errOnDevice = errors.New("the device has yet to write these bytes")

func (m *hostMemory) Read(at memory.Address, into []byte) error {
	if r := (memory.Range{Start: at, Size: uint64(len(into))}); m.OnDevice(r) || m.written.Overlaps(r) {
		return errOnDevice
	}
	return m.guestMemory.Read(at, into)
}
