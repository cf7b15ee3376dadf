//go:build linux

package server

import (
	"context"
	"encoding/binary"
	"net"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/wavelift/wavelift"
	"github.com/wavelift/wavelift/internal/memory"
	"github.com/wavelift/wavelift/internal/test/testenv"
	"github.com/wavelift/wavelift/isa"
	"github.com/wavelift/wavelift/pm4"
)

// rig is a running server.
type rig struct {
	testing.TB
	socket string
	stop   func()

	lock sync.Mutex
	said []string
}

func start(t testing.TB, o Options) *rig {
	r := &rig{TB: t, socket: filepath.Join(t.TempDir(), "s")}
	if o.GPU.Backend == "" {
		o.GPU.Backend = wavelift.CPU
	}
	if o.Patience == 0 {
		o.Patience = time.Minute
	}
	o.Say = func(line string) {
		r.lock.Lock()
		defer r.lock.Unlock()
		r.said = append(r.said, line)
	}
	s, err := Listen(r.socket, o)
	if err != nil && o.GPU.Backend == wavelift.Vulkan {
		testenv.Missing(t, err.Error())
	}
	r.must(err)
	ctx, cancel := context.WithCancel(context.Background())
	var serving sync.WaitGroup
	serving.Go(func() {
		if err := s.Serve(ctx); err != nil {
			t.Error(err)
		}
	})
	r.stop = func() { cancel(); serving.Wait() }
	t.Cleanup(r.stop)
	return r
}

func (r *rig) must(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

func (r *rig) log() string {
	r.lock.Lock()
	defer r.lock.Unlock()
	return strings.Join(r.said, "\n")
}

// client speaks the protocol as docs/protocol.md gives it, with no help from the C library.
type client struct {
	*rig
	conn   *net.UnixConn
	done   [256]uint64
	lost   *answer
	events []answer

	commands []uint32 // mapped at commandsAt
	used     int
	tracks   bool // it has given the server a userfaultfd
}

const commandsAt = 0x10_0000

func (r *rig) dial() *client {
	conn, err := net.DialUnix("unixpacket", nil, &net.UnixAddr{Name: r.socket})
	r.must(err)
	r.Cleanup(func() { conn.Close() })
	r.must(conn.SetDeadline(time.Now().Add(2 * time.Minute)))
	return &client{rig: r, conn: conn}
}

func (r *rig) connect(settings ...uint32) *client {
	c := r.dial()
	c.ok(message(1, 1, binary.LittleEndian.Uint64([]byte("wavelift"))))
	for _, s := range settings {
		c.ok(message(6, s, 0))
	}
	c.commands = c.share(commandsAt, 64<<10, 0)
	return c
}

func message(kind, detail uint32, words ...uint64) []byte {
	data, _ := binary.Append(nil, binary.LittleEndian, append([]uint64{uint64(kind) | uint64(detail)<<32}, words...))
	return data
}

func (c *client) read() answer {
	c.Helper()
	data := make([]byte, 8192)
	n, err := c.conn.Read(data)
	c.must(err)
	order := binary.LittleEndian
	a := answer{kind: answerKind(order.Uint32(data)), status: status(order.Uint32(data[4:])), value: order.Uint64(data[8:]), text: string(data[16:n])}
	switch a.kind {
	case 2:
		c.done[a.value&0xff] = a.value
	case 3:
		c.lost = &a
	case 4, 5:
		c.events = append(c.events, a)
	}
	return a
}

func (c *client) send(data []byte, fds ...int) {
	c.Helper()
	var rights []byte
	if len(fds) > 0 {
		rights = unix.UnixRights(fds...)
	}
	_, _, err := c.conn.WriteMsgUnix(data, rights, nil)
	c.must(err)
}

func (c *client) ask(data []byte, fds ...int) answer {
	c.Helper()
	c.send(data, fds...)
	for {
		if a := c.read(); a.kind == 1 {
			return a
		}
	}
}

func (c *client) ok(data []byte, fds ...int) uint64 {
	c.Helper()
	a := c.ask(data, fds...)
	if a.status != 0 {
		c.Fatalf("status %d: %s", a.status, a.text)
	}
	return a.value
}

func (c *client) file(size uint64, sealed bool) (fd int, words []uint32) {
	fd, err := unix.MemfdCreate("test", unix.MFD_CLOEXEC|unix.MFD_ALLOW_SEALING)
	c.must(err)
	c.must(unix.Ftruncate(fd, int64(size)))
	if sealed {
		_, err = unix.FcntlInt(uintptr(fd), unix.F_ADD_SEALS, unix.F_SEAL_SHRINK)
		c.must(err)
	}
	data, err := unix.Mmap(fd, 0, int(size), unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED)
	c.must(err)
	c.Cleanup(func() { unix.Munmap(data); unix.Close(fd) })
	return fd, unsafe.Slice((*uint32)(unsafe.Pointer(&data[0])), size/4)
}

func (c *client) share(at, size uint64, flags uint32) []uint32 {
	fd, words := c.file(size, true)
	c.ok(message(2, flags, 0, at, size), fd)
	return words
}

// place puts words among the commands, at a multiple of 256 bytes.
func (c *client) place(words []uint32) uint64 {
	if c.used+len(words) > len(c.commands) {
		c.used = 0
	}
	at := commandsAt + 4*uint64(c.used)
	c.used += (copy(c.commands[c.used:], words) + 63) &^ 63
	return at
}

func (c *client) submit(queue uint32, after uint64, packets ...pm4.Packet) uint64 {
	c.Helper()
	words := slices.Concat(packets...)
	return c.ok(message(5, queue, after, c.place(words), 4*uint64(len(words))))
}

// wait returns the event of a lost GPU, or nil.
func (c *client) wait(fence uint64) *answer {
	for c.done[fence&0xff] < fence && c.lost == nil {
		c.read()
	}
	return c.lost
}

func (c *client) run(packets ...pm4.Packet) {
	c.Helper()
	if lost := c.wait(c.submit(0, 0, packets...)); lost != nil {
		c.Fatal(lost.text)
	}
}

func (c *client) expect(got []uint32, want ...uint32) {
	c.Helper()
	if !slices.Equal(got[:len(want)], want) {
		c.Fatalf("memory holds %#x, want %#x", got[:len(want)], want)
	}
}

func packet(p pm4.Packet, err error) pm4.Packet {
	if err != nil {
		panic(err)
	}
	return p
}

func store(at uint64, values ...uint32) pm4.Packet {
	return packet(pm4.New(pm4.WriteData, 0, append([]uint32{5 << 8, uint32(at), uint32(at >> 32)}, values...)...))
}

func copyBytes(to, from uint64, size uint32) pm4.Packet {
	return packet(pm4.New(pm4.DMAData, 0, 0, uint32(from), uint32(from>>32), uint32(to), uint32(to>>32), size))
}

func waitFor(at uint64, value uint32) pm4.Packet {
	const equal, inMemory = 3, 1 << 4
	return packet(pm4.New(pm4.WaitRegMem, 0, equal|inMemory, uint32(at), uint32(at>>32), value, ^uint32(0), 4))
}

// prepareIncrement sets the registers with which dispatch stores the word at from, plus one, at to.
func (c *client) prepareIncrement(to, from memory.Address) pm4.Packet {
	return c.prepare(to, from, `
		v_mov_b32 v0, 0
		global_load_dword v1, v0, s[2:3]
		s_waitcnt vmcnt(0)
		v_add_nc_u32 v1, 1, v1
		global_store_dword v0, v1, s[0:1]
		s_endpgm`)
}

// prepare sets the registers for one thread of a program that has two pointers.
func (c *client) prepare(to, from memory.Address, program string) pm4.Packet {
	code, err := isa.Target{Wave64: true}.Assemble(program)
	c.must(err)
	words := make([]uint32, len(code)/4)
	binary.Decode(code, binary.LittleEndian, words)
	return slices.Concat(
		packet(pm4.Set("COMPUTE_PGM_LO", uint32(c.place(words)>>8))),
		packet(pm4.Set("COMPUTE_PGM_RSRC1", 0xc0000, 4<<1)),
		packet(pm4.Set("COMPUTE_NUM_THREAD_X", 1, 1, 1)),
		packet(pm4.Set("COMPUTE_USER_DATA_0", uint32(to), uint32(to>>32), uint32(from), uint32(from>>32))))
}

var dispatch = packet(pm4.New(pm4.DispatchDirect, pm4.Compute, 1, 1, 1, 1))

func (c *client) increment(to, from memory.Address) pm4.Packet {
	return slices.Concat(c.prepareIncrement(to, from), dispatch)
}
