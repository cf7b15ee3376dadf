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

// Cache finds a module by its code, its state, its target and its
// guards. The zero value is empty. It is not safe for concurrent use.
type Cache struct {
	Disk *diskcache.Cache // keeps modules for later runs, unless it is nil

	programs lift.Cache[translations]
	launch   opt.Launch
	binding  Binding
}

// translations are what has been made of one program.
type translations struct {
	modules   []*Module // the one that was used last comes first
	histories map[Target]opt.History
}

func (t *translations) historyOf(target Target) opt.History {
	if t.histories == nil {
		t.histories = map[Target]opt.History{}
	}
	if t.histories[target] == nil {
		t.histories[target] = opt.History{}
	}
	return t.histories[target]
}

// Binding is a module with what one dispatch gives it.
type Binding struct {
	Module *Module
	New    bool     // it has just been translated or restored
	Params []uint32 // the caller fills the header
	abi.Accesses
}

// Prepare returns the binding for a dispatch, which lasts until the next call.
func (c *Cache) Prepare(d *work.Dispatch, target Target, m abi.Memory) (*Binding, error) {
	start := time.Now()
	c.programs.Form = lift.Pruned
	entry, err := c.programs.Get(d, m)
	if err != nil {
		return nil, err
	}
	made := &entry.Made
	c.begin(&d.UserData, m)
	for axis := 0; axis < len(d.Groups) && d.State.Stage == work.Compute; axis++ {
		c.launch.LastGroup[axis] = uint32(min(uint64(d.First[axis])+uint64(d.Groups[axis])-1, math.MaxUint32))
	}
	for i, module := range made.modules {
		if module.target != target {
			continue
		}
		if fits, err := c.bind(module); err != nil {
			return nil, err
		} else if fits {
			copy(made.modules[1:], made.modules[:i])
			made.modules[0] = module
			return &c.binding, nil
		}
	}

	c.launch.History = made.historyOf(target)
	module, err := c.translate(entry.Program, d, target)
	if err != nil {
		return nil, err
	}
	if fits, err := c.bind(module); err != nil {
		return nil, err
	} else if !fits {
		return nil, fmt.Errorf("internal error: %s does not fit the dispatch that it was translated for", d.Program.Label())
	}
	made.modules = slices.Insert(made.modules[:min(len(made.modules), maxModules-1)], 0, module)
	module.TranslateTime, c.binding.New = time.Since(start), true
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
	b.Module, b.New, b.Params = m, false, slices.Grow(b.Params[:0], words)[:words]
	b.Clear()
	return m.Preamble.Run(&c.launch, b.Params, &b.Accesses)
}
