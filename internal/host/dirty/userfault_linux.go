package dirty

import (
	"errors"
	"fmt"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/wavelift/wavelift/internal/memory"
)

// userfault is a userfaultfd. It acts on the process that made it, whoever holds it.
type userfault uintptr

// From linux/userfaultfd.h.
const (
	userfaultAPI = 0xaa

	ioctlAPI          = 0xc018aa3f
	ioctlRegister     = 0xc020aa00
	ioctlUnregister   = 0x8010aa01
	ioctlWake         = 0x8010aa02
	ioctlWriteProtect = 0xc018aa06

	featureRemoveEvents  = 1 << 3
	featureUnmapEvents   = 1 << 6
	featureSharedMemory  = 1 << 12
	featureUnpopulated   = 1 << 13
	featureAsynchronous  = 1 << 15
	registerWriteProtect = 1 << 1
)

func ioctl[T any](descriptor, request uintptr, argument *T) (int, error) {
	n, _, errno := unix.Syscall(unix.SYS_IOCTL, descriptor, request, uintptr(unsafe.Pointer(argument)))
	if errno != 0 {
		return 0, errno
	}
	return int(n), nil
}

func (u userfault) call(request uintptr, arguments ...uint64) error {
	var words [4]uint64
	copy(words[:], arguments)
	_, err := ioctl(uintptr(u), request, &words)
	return err
}

func (u userfault) enable(features uint64) error {
	if err := u.call(ioctlAPI, userfaultAPI, features); err != nil {
		return fmt.Errorf("the descriptor is no new userfaultfd that can protect shared memory: %w", err)
	}
	return nil
}

// setProtection wakes the threads that wait at the pages which it lets them write.
func (u userfault) setProtection(r memory.Range, on bool) error {
	if on {
		return u.call(ioctlWriteProtect, uint64(r.Start), r.Size, 1)
	}
	return u.call(ioctlWriteProtect, uint64(r.Start), r.Size)
}

func (u userfault) protect(r memory.Range) error {
	if err := u.call(ioctlRegister, uint64(r.Start), r.Size, registerWriteProtect); err != nil {
		return fmt.Errorf("%w: userfaultfd: %w", errNotTaken, err)
	}
	return u.setProtection(r, true)
}

func (u userfault) release(r memory.Range) {
	_ = u.setProtection(r, false)
	_ = u.call(ioctlUnregister, uint64(r.Start), r.Size)
}

// persist repeats a call that fails while the process is changing its mappings, or while
// a connection that has just closed still has the view.
func persist(call func() error, between func()) (err error) {
	for range 500 {
		if err = call(); !errors.Is(err, unix.EAGAIN) && !errors.Is(err, unix.EBUSY) {
			break
		}
		between()
		time.Sleep(200 * time.Microsecond)
	}
	return err
}
