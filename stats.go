package wavelift

import "time"

// Stats are the totals of a GPU's finished work.
type Stats struct {
	Translations  int // programs translated, not taken from a cache
	TranslateTime time.Duration
	DeviceTime    time.Duration // around dispatches and draws; transfers apart
	Counters      Counters
	Programs      []Program
	Moves         []Move
	// Warnings tell of work that ran as on the guest, and is known to go wrong there.
	Warnings []string
}

// Program describes one translation.
type Program struct {
	Name string `json:"name"` // the kernel's, or else the program's address
	Wave uint32 `json:"wave"` // lanes: 32 or 64
	// Lowering is "lane-local", "subgroup" or "folded"; on the CPU, "interpreted".
	Lowering string `json:"lowering"`
	Why      string `json:"why,omitempty"` // what ruled out a cheaper lowering
}

// Move is a program that Auto ran on the CPU, because the device refused it, or while
// the driver had yet to compile it.
type Move struct {
	Program    string `json:"program"`
	Why        string `json:"why"`
	Dispatches int    `json:"dispatches"`
}

// Stats returns the totals so far. Call Finish first to count all work.
func (g *GPU) Stats() Stats {
	totals := g.inner().Stats()
	stats := Stats{
		Translations: totals.Translations, TranslateTime: totals.TranslateTime, DeviceTime: totals.DeviceTime,
		Counters: countersOf(&totals), Warnings: totals.Warnings,
	}
	for _, p := range totals.Programs {
		stats.Programs = append(stats.Programs, Program{p.Name, p.Wave, p.Lowering, p.Why})
	}
	for _, m := range totals.Moves {
		stats.Moves = append(stats.Moves, Move(m))
	}
	return stats
}
