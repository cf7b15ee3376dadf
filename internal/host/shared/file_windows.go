package shared

import (
	"errors"
	"fmt"
	"unsafe"

	"golang.org/x/sys/windows"
)

// systemFile is a section, which CreateFileMapping makes.
type systemFile struct{ section windows.Handle }

const viewAlignment = 64 << 10

// Open checks that size bytes at an offset of a section can be shared. The caller keeps the handle.
func Open(descriptor uintptr, offset, size uint64) (*File, error) {
	f, self := &File{sealed: true}, windows.CurrentProcess()
	if err := windows.DuplicateHandle(self, windows.Handle(descriptor), self, &f.section, 0, false, windows.DUPLICATE_SAME_ACCESS); err != nil {
		return nil, fmt.Errorf("cannot open the file: %w", err)
	}
	if err := f.check(offset, size); err != nil {
		f.Close()
		return nil, err
	}
	return f, nil
}

func (f *File) check(offset, size uint64) error {
	bytes, whole, err := f.mapPages(offset, size, writeThrough)
	if err != nil {
		return fmt.Errorf("the handle is not of a writable file mapping that has %#x bytes at offset %#x: %w", size, offset, err)
	}
	defer whole.release()
	var info windows.MemoryBasicInformation
	if err := windows.VirtualQuery(addressOf(bytes), &info, unsafe.Sizeof(info)); err != nil {
		return err
	}
	if info.State != windows.MEM_COMMIT || uint64(info.RegionSize) < size {
		return errors.New("some pages of the file mapping are only reserved")
	}
	return nil
}

// Close is for a File that was not given to Map.
func (f *File) Close() { _ = windows.CloseHandle(f.section) }

var compareObjectHandles = windows.NewLazySystemDLL("kernelbase.dll").NewProc("CompareObjectHandles")

func (f *File) is(other *File) bool {
	same, _, _ := compareObjectHandles.Call(uintptr(f.section), uintptr(other.section))
	return uint32(same) != 0
}

// nextData returns all between two offsets: a section does not tell of its holes.
func (f *File) nextData(from, before uint64) (start, end uint64) { return from, before }

func (f *File) view(offset, size uint64, how sharing) (view, error) {
	access := uint32(windows.FILE_MAP_WRITE)
	if how == copyOnWrite {
		access = windows.FILE_MAP_COPY
	}
	address, err := windows.MapViewOfFile(f.section, access, uint32(offset>>32), uint32(offset), uintptr(size))
	if err != nil {
		return nil, err
	}
	return viewAt(address, size), nil
}
