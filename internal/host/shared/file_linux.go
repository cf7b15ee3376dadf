package shared

import (
	"errors"
	"fmt"
	"os"

	"golang.org/x/sys/unix"
)

// systemFile is opened anew, so that seeking does not disturb the client.
type systemFile struct {
	fd       int
	identity [2]uint64
}

// Open checks that size bytes at an offset of a descriptor can be shared. The caller keeps the descriptor.
func Open(descriptor uintptr, offset, size uint64) (*File, error) {
	var info unix.Stat_t
	if err := unix.Fstat(int(descriptor), &info); err != nil {
		return nil, err
	}
	access, _ := unix.FcntlInt(descriptor, unix.F_GETFL, 0)
	seals, err := unix.FcntlInt(descriptor, unix.F_GET_SEALS, 0)
	if err != nil {
		seals = 0
	}
	switch length := uint64(info.Size); {
	case info.Mode&unix.S_IFMT != unix.S_IFREG:
		return nil, errors.New("the descriptor is not of a file or of shared memory")
	case access&unix.O_ACCMODE != unix.O_RDWR || seals&(unix.F_SEAL_WRITE|unix.F_SEAL_FUTURE_WRITE) != 0:
		return nil, errors.New("the file is not open for reading and writing")
	case offset > length || size > length-offset:
		return nil, fmt.Errorf("%#x bytes at offset %#x pass the end of the file, which has %#x", size, offset, length)
	}
	own, err := unix.Open(fmt.Sprint("/proc/self/fd/", descriptor), unix.O_RDWR|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil, fmt.Errorf("cannot open the file: %w", err)
	}
	return &File{systemFile: systemFile{own, [2]uint64{uint64(info.Dev), info.Ino}}, sealed: seals&unix.F_SEAL_SHRINK != 0}, nil
}

// Close is for a File that was not given to Map.
func (f *File) Close() { _ = unix.Close(f.fd) }

func (f *File) is(other *File) bool { return f.identity == other.identity }

// nextData returns the first run that starts between two offsets and is not a hole.
// It is empty if there is none.
func (f *File) nextData(from, before uint64) (start, end uint64) {
	first, err := unix.Seek(f.fd, int64(from), unix.SEEK_DATA)
	if err == unix.ENXIO || err == nil && uint64(first) >= before { // Finding a run's end costs by its length.
		return 0, 0
	}
	if err == nil && before-uint64(first) <= PageSize {
		return uint64(first), before
	}
	last, holeErr := unix.Seek(f.fd, first, unix.SEEK_HOLE)
	if err != nil || holeErr != nil {
		return from, 1 << 63
	}
	return uint64(first), uint64(max(last, first+1))
}

func (f *File) view(offset, size uint64, how sharing) (view, error) {
	flags := unix.MAP_SHARED
	if how == copyOnWrite {
		flags = unix.MAP_PRIVATE | unix.MAP_NORESERVE
	}
	return unix.Mmap(f.fd, int64(offset), int(size), readWrite, flags)
}

var viewAlignment = uint64(os.Getpagesize())
