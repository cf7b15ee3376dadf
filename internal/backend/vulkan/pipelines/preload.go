package pipelines

import (
	"errors"
	"slices"
	"sync"

	"github.com/wavelift/wavelift/internal/backend/vulkan/device"
	"github.com/wavelift/wavelift/internal/backend/vulkan/vk"
	"github.com/wavelift/wavelift/internal/diskcache"
)

// maxPreloads bounds the list of a run's pipelines.
const maxPreloads = 1 << 16

// preloader has what a program's last run used, and lists what this one does. The Compiler's lock guards it.
type preloader struct {
	list  diskcache.Key
	ready map[diskcache.Key]func() (vk.Pipeline, error) // each runs once, for whoever calls it first
	used  []diskcache.Key
}

var errForgotten = errors.New("the pipeline's description is no longer on disk")

// Preload starts to make the pipelines that a program used in its last run, in their order.
// That takes one core, and none of the workers.
func (c *Compiler) Preload(program string) {
	if c.disk == nil {
		return
	}
	p := &preloader{list: diskcache.KeyOf([]byte("used by"), []byte(program)), ready: map[diskcache.Key]func() (vk.Pipeline, error){}}
	var loads []func() (vk.Pipeline, error)
	for bytes := range slices.Chunk(c.disk.Get(p.list), len(p.list)) {
		if key := diskcache.Key(bytes); p.ready[key] == nil {
			p.ready[key] = sync.OnceValues(func() (vk.Pipeline, error) { return c.load(key) })
			loads = append(loads, p.ready[key])
		}
	}
	c.preloader = p
	c.started.Add(1)
	c.building.Go(func() {
		defer c.started.Add(-1)
		for _, load := range loads {
			if !c.abandoned.Load() {
				_, _ = load() // whoever needs the pipeline will try again
			}
		}
	})
}

func descriptionKey(pipeline diskcache.Key) diskcache.Key {
	return diskcache.KeyOf([]byte("description of"), pipeline[:])
}

func (c *Compiler) load(key diskcache.Key) (vk.Pipeline, error) {
	p := unmarshal(c.disk.Get(descriptionKey(key)))
	if c.keyOf(p) != key {
		return 0, errForgotten
	}
	return c.viaDisk(p, key)
}

// make returns a pipeline that has been preloaded, or else a new one.
func (c *Compiler) make(p *description) (vk.Pipeline, error) {
	key, preloader := c.keyOf(p), c.preloader
	if preloader == nil {
		return c.viaDisk(p, key)
	}
	c.lock.Lock()
	load := preloader.ready[key]
	delete(preloader.ready, key)
	if len(preloader.used) < maxPreloads {
		preloader.used = append(preloader.used, key)
	}
	c.lock.Unlock()
	if load != nil {
		if pipeline, err := load(); err == nil {
			return pipeline, nil
		}
	}
	pipeline, err := c.viaDisk(p, key)
	if err == nil {
		data := p.marshal()
		c.building.Go(func() { c.disk.Put(descriptionKey(key), data) })
	}
	return pipeline, err
}

// saveUsed keeps the list for the next run, unless this one did no work.
func (c *Compiler) saveUsed() {
	c.lock.Lock()
	defer c.lock.Unlock()
	if p := c.preloader; p != nil && len(p.used) > 0 {
		c.disk.Put(p.list, device.BytesOf(p.used))
	}
}
