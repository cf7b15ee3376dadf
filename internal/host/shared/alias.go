//go:build linux

package shared

import (
	"context"
	"slices"

	"github.com/wavelift/wavelift/internal/backend"
	"github.com/wavelift/wavelift/internal/memory"
)

// Each alias has a private copy of its own. A store reaches the others by way of
// the file, before the next command or packet that could see it.

// Aliased reports whether some bytes of a file are in two private copies.
func (m *Memory) Aliased() bool { return len(m.aliased) > 0 }

func (m *Memory) linkAliases(ctx context.Context, mp *mapping) error {
	if mp.private != nil {
		// The new copy starts from the file.
		if err := m.drain(ctx); err != nil {
			return err
		}
	}
	for _, other := range m.mappings {
		if other == mp || other.file != mp.file || !other.inFile(other.Range).Overlaps(mp.inFile(mp.Range)) {
			continue
		}
		if err := m.reveal(ctx, other); err != nil {
			return err
		}
		mp.aliases, other.aliases = append(mp.aliases, other), append(other.aliases, mp)
		m.classify(other)
	}
	m.classify(mp)
	return nil
}

func (m *Memory) unlinkAliases(mp *mapping) {
	for _, other := range mp.aliases {
		other.aliases = slices.DeleteFunc(other.aliases, func(alias *mapping) bool { return alias == mp })
		other.file.mapped.Add(other.inFile(other.Range))
		m.classify(other)
	}
}

// staleInAliases notes that the file has changed under r.
func (m *Memory) staleInAliases(mp *mapping, r memory.Range) {
	r = mp.inFile(r)
	for _, alias := range mp.aliases {
		if alias.inFile(alias.Range).Overlaps(r) {
			m.stale.Add(alias.inGuest(r))
		}
	}
}

// mayHaveWrittenAliases is asked right after a command. The device has a
// command's results until they are read back.
func (m *Memory) mayHaveWrittenAliases() bool {
	return len(m.aliased) > 0 && (m.onCPU || slices.ContainsFunc(m.aliased, m.device.OnDevice))
}

// syncAliases makes what has been written at one address show at its aliases.
func (m *Memory) syncAliases(ctx context.Context) error {
	if !m.aliasesDiffer {
		return nil
	}
	m.aliasesDiffer = false
	var err error
	if slices.ContainsFunc(m.labels, m.aliased.Overlaps) {
		err = m.signalAll(ctx, nil) // A label goes out behind all the results before it.
	} else {
		err = m.signal(ctx, m.aliased, new(delivery))
	}
	if err != nil {
		return err
	}
	// With the results read back, only another store makes OnDevice true.
	for _, r := range m.aliased {
		if err := m.device.Read(ctx, r, backend.ForClient); err != nil {
			return err
		}
	}
	if err := m.awaitDeliveries(); err != nil {
		return err
	}
	return m.refreshStale(ctx, m.OnAlias)
}
