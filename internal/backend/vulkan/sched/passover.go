package sched

import (
	"unsafe"

	"github.com/wavelift/wavelift/internal/compiler/abi"
)

// To pass over the launches that stop, each of a batch has a stop record of its own. So no
// stop hides another, or ends the loops of a launch that is sound.

const (
	allRecordsBytes = abi.StopRecords * stopRecordBytes
	// maxOwnLaunches leaves records for all that may follow one Reserve.
	maxOwnLaunches = abi.StopRecords - 64
)

// PassOver has report told of each launch that stops, instead of Stopped. It comes before
// any module is translated, and stops must not be Precise.
func (s *Scheduler) PassOver(report func(error)) {
	s.passOver, s.device.Host.OwnStopRecords = report, true
}

// recordOffset is where a launch of the batch has its stop record.
func (s *Scheduler) recordOffset(serial int) uint64 {
	if s.passOver == nil {
		return 0
	}
	return uint64(serial) * stopRecordBytes
}

// copyOwnRecords clears the records before a batch, and gives them to the host after it.
func (s *Scheduler) copyOwnRecords(b *batch) (err error) {
	if b.ownRecords == nil {
		if b.ownRecords, err = s.device.HostBuffer(2 * allRecordsBytes); err != nil {
			return err
		}
	}
	size := s.recordOffset(len(b.launches))
	for i, control := range s.shared.controls {
		s.device.CmdFillBuffer(b.prologue(), control.Handle, 0, size, 0)
		s.Copy(b.ownRecords, uint64(i*allRecordsBytes), control, 0, size)
	}
	return nil
}

// reportStops reports those of a finished batch. It returns ErrLoopCut instead, if that applies.
func (s *Scheduler) reportStops(b *batch) error {
	if len(b.launches) == 0 {
		return nil
	}
	blocks := (*[2][abi.StopRecords][abi.MappingTable]uint32)(unsafe.Pointer(&b.ownRecords.Bytes[0]))
	var stops []error
	for serial, l := range b.launches {
		for i := range blocks {
			switch record := &blocks[i][serial]; {
			case record[abi.StopLoopCut] != 0:
				return ErrLoopCut
			case record[abi.StopSite] != 0:
				stops = append(stops, l.stop(record))
			}
		}
	}
	for _, stopped := range stops {
		s.passOver(stopped)
	}
	return nil
}
