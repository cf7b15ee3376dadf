package compiler

import (
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/wavelift/wavelift/internal/compiler/abi"
	"github.com/wavelift/wavelift/internal/compiler/lift"
	"github.com/wavelift/wavelift/internal/compiler/opt"
	"github.com/wavelift/wavelift/internal/diskcache"
	"github.com/wavelift/wavelift/internal/work"
)

// maxModules bounds those of one program. The one that was used longest ago goes.
const maxModules = 256

// Cache finds a module by its code, its state, its target and the facts that it
// assumes. The zero value is empty. It is not safe for concurrent use.
type Cache struct {
	Disk *diskcache.Cache // keeps modules for later runs, unless it is nil

	programs lift.Cache[[]*Module]
	launch   opt.Launch
	binding  Binding
}

// Binding is a module with what one dispatch gives it.
type Binding struct {
	Module     *Module
	Translated bool     // just now
	Params     []uint32 // the caller fills the header
	abi.Accesses
}

// Prepare returns the binding for a dispatch, which lasts until the next call.
func (c *Cache) Prepare(d *work.Dispatch, target Target, m abi.Memory) (*Binding, error) {
	start := time.Now()
	entry, err := c.programs.Get(d, m)
	if err != nil {
		return nil, err
	}
	c.begin(&d.UserData, m)
	for axis := 0; axis < len(d.Groups) && d.State.Stage == work.Compute; axis++ {
		c.launch.LastGroup[axis] = uint32(min(uint64(d.First[axis])+uint64(d.Groups[axis])-1, math.MaxUint32))
	}
	for i, module := range entry.Made {
		if module.target != target {
			continue
		}
		if fits, err := c.bind(module); err != nil {
			return nil, err
		} else if fits {
			copy(entry.Made[1:], entry.Made[:i])
			entry.Made[0] = module
			return &c.binding, nil
		}
	}

	module, err := c.translate(entry.Program, d, target)
	if err != nil {
		return nil, err
	}
	if fits, err := c.bind(module); err != nil {
		return nil, err
	} else if !fits {
		return nil, fmt.Errorf("internal error: %s does not fit the dispatch that it was translated for", d.Program.Label())
	}
	entry.Made = slices.Insert(entry.Made[:min(len(entry.Made), maxModules-1)], 0, module)
	module.TranslateTime, c.binding.Translated = time.Since(start), true
	return &c.binding, nil
}

// Rebind updates b, which is the last binding that its module had, for a launch
// that differs only in some inputs. Its Accesses are then those that may have changed.
func (c *Cache) Rebind(b *Binding, changed opt.Inputs, userData *[work.MaxUserData]uint32, m abi.Memory) (fits bool, err error) {
	c.begin(userData, m)
	b.Clear()
	return b.Module.Preamble.Rerun(changed, &c.launch, b.Params, &b.Accesses)
}

// anyGroups is all that is known of the groups of a draw.
var anyGroups = [3]uint32{math.MaxUint32, math.MaxUint32, math.MaxUint32}

func (c *Cache) begin(userData *[work.MaxUserData]uint32, m abi.Memory) {
	device, _ := m.(abi.Device)
	c.launch = opt.Launch{UserData: userData, LastGroup: anyGroups, Memory: m, Device: device}
}

func (c *Cache) bind(m *Module) (fits bool, err error) {
	b, words := &c.binding, int(m.Preamble.Words)
	b.Module, b.Translated, b.Params = m, false, slices.Grow(b.Params[:0], words)[:words]
	b.Clear()
	return m.Preamble.Run(&c.launch, b.Params, &b.Accesses)
}
