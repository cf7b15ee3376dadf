package abi

// StopRecords is how many come before the table of mappings with Host.OwnStopRecords. A launch's
// serial, which must be less, chooses its own.
const StopRecords = 1 << 13

// RecordWords is where the table of mappings starts in the control block.
func (h Host) RecordWords() uint32 {
	if h.OwnStopRecords {
		return StopRecords * MappingTable
	}
	return MappingTable
}
