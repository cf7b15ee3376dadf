package vulkan

import (
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/wavelift/wavelift/internal/amd/metadata"
	"github.com/wavelift/wavelift/internal/backend"
	"github.com/wavelift/wavelift/internal/backend/vulkan/device"
	"github.com/wavelift/wavelift/internal/backend/vulkan/pipelines"
	"github.com/wavelift/wavelift/internal/backend/vulkan/sched"
	"github.com/wavelift/wavelift/internal/backend/vulkan/textures"
	"github.com/wavelift/wavelift/internal/builtin/softfloat"
	"github.com/wavelift/wavelift/internal/compiler"
	"github.com/wavelift/wavelift/internal/compiler/abi"
	"github.com/wavelift/wavelift/internal/compiler/analysis"
	"github.com/wavelift/wavelift/internal/compiler/spirv/gospv"
	"github.com/wavelift/wavelift/internal/hostmem"
	"github.com/wavelift/wavelift/internal/lru"
	"github.com/wavelift/wavelift/internal/memory"
	"github.com/wavelift/wavelift/internal/stop"
	"github.com/wavelift/wavelift/internal/work"
)

// programs are the modules that have been translated and compiled.
type programs struct {
	cache    compiler.Cache
	compiled lru.Map[*compiler.Module, *program]
	finder   analysis.Finder
	onHost   hostMemory
}

func newPrograms() programs {
	go gospv.Prepare(softfloat.FMA32Builtin) // the first translation would wait for it, and reports its error
	return programs{cache: compiler.Cache{Disk: compiler.OpenDisk()}}
}

// program is what the device has of a module. Only a compute shader has a pipeline of its own.
type program struct {
	sched.Program
	tables    *device.Buffer // the module's constants, if it has any
	staged    bool           // it is a stage of a graphics pipeline
	mayFill   bool
	hasImages bool

	compiled    bool          // it may be dispatched
	compileTime time.Duration // an estimate, where the driver compiles at first use
	meanwhile   backend.Compiling
}

// launch is a dispatch or one stage of a draw, bound to a module.
type launch struct {
	work.Dispatch
	compiler.Binding
	program  *program       // nil if there is no such stage
	narrowed bool           // its accesses were worked out from its own numbers
	touched  []memory.Range // then, if there are aliases: those and what the host loads for it
}

// placeOf names a dispatch in a stop.
func placeOf(d *work.Dispatch) stop.Place {
	place := d.Origin
	place.Program = d.Program.Label()
	return place
}

// admit checks that a command may start, and makes the caches ready for it.
func (b *Backend) admit(d *work.Dispatch) error {
	if err := b.sched.Context.Err(); err != nil {
		return fmt.Errorf("the dispatch of %s was not started: %w", d.Program.Label(), err)
	}
	if d.State.InOrder {
		return stop.Refuse(placeOf(d), "ordered append: a Vulkan device does not promise to run waves in order")
	}
	if b.programs.compiled.Len() > maxPrograms || b.draw.graphics.Len() > maxPrograms {
		b.evict(maxPrograms * 3 / 4)
	}
	if err := b.buffers.Remap(); err != nil {
		return metadata.Placed(err, placeOf(d))
	}
	b.guest.images.GPU = d.State.GPU
	return b.textures.Tick()
}

// maxPrograms bounds the modules, and the graphics pipelines. A large game has some 20,000.
const maxPrograms = 1 << 16

// evict frees the programs and pipelines that were used longest ago.
func (b *Backend) evict(keep int) {
	free := func(f *pipelines.Future) { b.sched.Free(func() { b.pipelines.Release(f) }) }
	b.draw.graphics.Trim(keep, free)
	b.programs.compiled.Trim(keep, func(p *program) {
		free(p.Pipeline)
		b.sched.Free(func() { b.device.Destroy(p.tables) })
	})
	clear(b.draw.rasters) // its keys would keep modules alive
	b.tracker.Version++
}

// bindAll calls bind, which binds the given launches, and again if they would sample
// on the host what they also write, or must be redirected. Targets, which may be nil, are written too.
func (b *Backend) bindAll(bind func() error, targets *textures.Targets, launches ...*launch) error {
	images, written := &b.guest.images, &b.programs.onHost.written
	images.Targets, images.Written = targets, images.Written[:0]
	_ = b.buffers.Redirect(false) // which cannot fail
	for {
		images.Clear()
		if err := bind(); err != nil {
			return err
		}
		written.Clear()
		for _, l := range launches {
			if l.program != nil {
				b.narrow(l, targets)
				l.eachWrite(written.Add)
			}
		}
		if again, err := b.redirect(*written, launches); err != nil {
			return err
		} else if again {
			continue
		}
		for _, r := range b.buffers.Aliases.Bytes.Within(*written...) {
			for _, other := range b.buffers.Aliases.Others(r) {
				written.Add(other)
			}
		}
		if !slices.ContainsFunc(*written, images.Overlaps) {
			return b.buffers.UpdateTable()
		}
		for _, r := range *written {
			images.Written.Add(r)
		}
	}
}

// bind finds the module for l.Dispatch, and works out its parameters.
func (b *Backend) bind(l *launch, variant compiler.Variant) error {
	l.program, l.State.HostImages, l.State.Refilters = nil, b.options.HostFilter, b.options.HostFilter && b.device.Quirks.SpreadsNaNs
	binding, err := b.prepare(&l.Dispatch, variant)
	if err == nil && binding.Module.ImageBuiltins {
		b.guest.wrote = false
		err = b.eliminateFastClears(binding.Module, &l.Dispatch)
		if err == nil && b.guest.wrote { // the parameters may hold what was there before
			binding, err = b.prepare(&l.Dispatch, variant)
		}
	}
	if err != nil {
		return err
	}
	p, err := b.programs.compiled.Get(binding.Module, func() (*program, error) { return b.newProgram(&l.Dispatch, binding.Module) })
	if err != nil {
		return err
	}
	l.program, l.Module, l.Params = p, binding.Module, append(l.Params[:0], binding.Params...)
	l.Reads, l.Writes, l.MaybeDirty = append(l.Reads[:0], binding.Reads...), append(l.Writes[:0], binding.Writes...), append(l.MaybeDirty[:0], binding.MaybeDirty...)

	l.Params[abi.ParamBudget], l.Params[abi.ParamTwo] = uint32(min((b.options.Budget-1)/abi.BudgetUnit+1, math.MaxUint32)), 2
	l.Params[abi.ParamMappings] = 1 << b.buffers.MappingBits
	l.setAddress(abi.ParamDirtyPages, sched.Split(b.buffers.DirtyPages()))
	if p.tables != nil {
		l.setAddress(abi.ParamTables, sched.Split(p.tables.Address))
	}
	return nil
}

func (l *launch) setAddress(param int, address [2]uint32) { copy(l.Params[param:], address[:]) }

func (l *launch) loops() bool { return l.program != nil && l.Module.Loops }

func (b *Backend) prepare(d *work.Dispatch, variant compiler.Variant) (*compiler.Binding, error) {
	target := compiler.Target{Host: b.device.Host, HostFloat: b.options.HostFloat, DirtyBits: b.options.Shared, Aliased: b.buffers.Redirects, Variant: variant}
	target.Host.MappingBits, target.Host.Sparse, target.Host.DirtyPages = 0, b.buffers.Sparse, true
	if target.Host.CutsLoops { // elsewhere, mapping more causes no translation
		target.Host.MappingBits = b.buffers.MappingBits
	}
	if variant == nil && b.options.Impatient && b.device.Quirks.CompilesAtFirstUse { // so that the CPU can stand in
		target.ReproducibleAbove = smallWords
	}
	if d.State.Stage == work.Pixel {
		target.Host.Subgroup = b.device.FragmentSubgroup()
	}
	binding, err := b.programs.cache.Prepare(d, target, &b.guest)
	if err == nil && binding.New {
		if !binding.Module.Restored {
			b.stats.Translations++
		}
		b.stats.TranslateTime += binding.Module.TranslateTime
		b.stats.Programs = append(b.stats.Programs, binding.Module.Stats)
	}
	return binding, err
}

// eliminateFastClears is for the images that a module reads with built-ins. The
// texture cache sees to the others.
func (b *Backend) eliminateFastClears(module *compiler.Module, d *work.Dispatch) error {
	for _, descriptor := range module.Lifted.Images(d, &b.guest) {
		if metadata.HasMetadata(descriptor) {
			if err := metadata.EliminateImage(readerFor{&b.guest, backend.ForMetadata}, d.State.GPU, descriptor); err != nil {
				return metadata.Placed(err, placeOf(d))
			}
		}
	}
	return nil
}

func (b *Backend) newProgram(d *work.Dispatch, module *compiler.Module) (p *program, err error) {
	if err := pipelines.Dump(d.Program.Label(), module.Words); err != nil {
		return nil, err
	}
	// A driver that runs out of memory ends the process. lavapipe takes about this much.
	const large, bytesPerWord = 1 << 16, 1280
	if size := bytesPerWord * uint64(len(module.Words)); len(module.Words) > large {
		if err := hostmem.Check(size, size); err != nil {
			return nil, stop.Refuse(placeOf(d), "%s cannot compile %d words of SPIR-V: %v", b.Name(), len(module.Words), err)
		}
	}
	p = &program{Program: sched.Program{Stopper: module}, mayFill: d.State.Stage == work.Compute && analysis.MayFill(module.Lifted.Func),
		hasImages: module.ImageBuiltins || module.Preamble.AsksForImages()}
	p.staged = module.Shader != nil
	p.tables, err = b.device.ConstantBuffer(module.Tables)
	return p, err
}
