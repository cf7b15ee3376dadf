package cp

import (
	"sync/atomic"

	"github.com/wavelift/wavelift/internal/amd/metadata"
	"github.com/wavelift/wavelift/internal/amd/register"
	"github.com/wavelift/wavelift/internal/work"
)

// decodedDraw is a draw but for its arguments, and what it was decoded from.
type decodedDraw struct {
	work.Draw
	metadata       []metadata.Surface // of the targets
	rateTiles      *metadata.Surface  // the HTILE that has shading rates, if they count
	onlyEliminates bool
	planeCopies    []planeCopy
	programs       []decodedProgram

	inputs []registerValue // all that the decoder read
	places argumentPlaces  // in a draw that stays indirect
	digest uint64          // of those two
}

// decodedProgram is one of the Draw's programs, and where its user data is.
type decodedProgram struct {
	*work.Dispatch
	programRegisters
}

type registerValue struct {
	id    register.ID
	value uint32
}

// matches reports whether decoding would give d again.
func (d *decodedDraw) matches(r *Registers, places argumentPlaces) bool {
	for _, in := range d.inputs {
		if r[in.id] != in.value {
			return false
		}
	}
	return d.places == places
}

// drawCache keeps decoded draws. Each is filed under the hash of all draw state,
// which finds it without decoding, and under its digest, which gives one Serial
// to states that differ only in leftovers that the decoder does not read. A hash
// only finds a candidate: its inputs are always compared.
type drawCache struct {
	hash    uint64       // linear in the registers, so a write updates it in one step
	current *decodedDraw // no draw state has changed since it was found
	spare   *decodedDraw // for the next decoding

	// When young is full, old is dropped and young takes its place.
	young, old map[uint64]*decodedDraw
}

// generation bounds the cache. A draw takes two keys, or more with other leftovers.
const generation = 8192

var serials atomic.Uint64

// mix is the finaliser of SplitMix64.
func mix(x uint64) uint64 {
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}

func (c *drawCache) change(id register.ID, old, value uint32) {
	c.hash += (uint64(value) - uint64(old)) * mix(uint64(id))
	c.current = nil
}

func (c *drawCache) find(key uint64, r *Registers, places argumentPlaces) (d *decodedDraw, young bool) {
	if d, young = c.young[key]; !young {
		d = c.old[key]
	}
	if d == nil || !d.matches(r, places) {
		return nil, false
	}
	return d, young
}

func (c *drawCache) keep(key uint64, d *decodedDraw) {
	if c.young == nil || len(c.young) >= generation {
		c.old, c.young = c.young, map[uint64]*decodedDraw{}
	}
	c.young[key], c.young[d.digest] = d, d
}

// decodedDraw returns the draw that the registers describe.
func (q *queue) decodedDraw(places argumentPlaces) (*decodedDraw, error) {
	c := &q.draws
	if c.current != nil && c.current.places == places {
		return c.current, nil
	}
	key := c.hash + places.hash()
	d, young := c.find(key, &q.registers, places)
	if d == nil {
		if c.spare == nil {
			c.spare = &decodedDraw{inputs: make([]registerValue, 0, usualInputs)}
		}
		if err := q.decode(c.spare, places); err != nil {
			return nil, err
		}
		if c.spare.StreamOut != nil { // it moves its own registers, so it never comes back
			return c.spare, nil
		}
		d, _ = c.find(c.spare.digest, &q.registers, places)
		if d == nil {
			d, c.spare = c.spare, nil
			d.Serial = serials.Add(1)
		}
	}
	if !young {
		c.keep(key, d)
	}
	c.current = d
	return d, nil
}

// usualInputs is room for the reads of a draw with one or two targets.
const usualInputs = 192
