// Package picture turns the targets of a job's draws into images.
package picture

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/wavelift/wavelift/internal/backend"
	"github.com/wavelift/wavelift/internal/builtin/texture"
	"github.com/wavelift/wavelift/internal/debug/explain"
	"github.com/wavelift/wavelift/internal/memory"
)

// Gallery gathers the targets of a run on any back end.
type Gallery struct {
	// Pictures are as the run left them, in the order of their first draws.
	Pictures []*Picture

	session explain.Session
	targets []drawnTarget
}

// drawnTarget has the step that last drew to it, since its address may be another region's later.
type drawnTarget struct {
	explain.Target
	step int
}

// Attach returns a context in which a job's run fills the gallery.
func (g *Gallery) Attach(ctx context.Context) context.Context {
	g.session.Watch = explain.Watch{Item: g.note, End: g.develop}
	return g.session.Attach(ctx)
}

func (g *Gallery) note(item *explain.Item, run func() error) error {
	for _, t := range item.Targets() {
		if item.Draw != nil {
			g.targets = append(slices.DeleteFunc(g.targets, func(old drawnTarget) bool { return old.Surface == t.Surface }), drawnTarget{t, item.Place.Step})
		}
	}
	return run()
}

func (g *Gallery) develop() {
	_ = g.session.Engine.Read(context.Background(), memory.All, backend.ForCaller) // after a stop, what the host has is still worth seeing
	// Drivers clear a target through views of other formats. The last view counts.
	byStart, names := map[uint64]int{}, map[string]int{}
	for _, t := range g.targets {
		plane, space := t.Plane(), g.session.Memory
		region := g.session.RegionIn(t.step, memory.Address(plane.Base))
		if region != g.session.RegionAt(memory.Address(plane.Base)) {
			space = g.session.MemoryIn(t.step)
		}
		for layer := range t.Layers {
			p := &Picture{Target: t.Target, Layer: layer, plane: plane, session: &g.session, step: t.step, region: region, memory: space}
			start := plane.Base + uint64(plane.Offset(plane.Sheet(layer, 0), 0, 0))
			if i, seen := byStart[start]; seen {
				g.Pictures[i] = p
			} else {
				byStart[start], g.Pictures = len(g.Pictures), append(g.Pictures, p)
			}
		}
	}
	for _, p := range g.Pictures {
		p.Name = p.describe()
		stem := strings.ToLower(fileName(p.Name))
		names[stem]++
		if names[stem] > 1 {
			stem += fmt.Sprint("-", names[stem])
		}
		p.File = stem + ".png"
	}
}

func (p *Picture) describe() string {
	name := strings.TrimSuffix(explain.NameIn(p.region, memory.Address(p.plane.Base)), "+0x0")
	if name != p.Role {
		name += " " + p.Role
	}
	if level := p.plane.BaseLevel; level != 0 {
		name += fmt.Sprint(" level", level)
	}
	if layer := p.plane.FirstLayer + p.Layer; layer != 0 || p.Layers > 1 {
		name += fmt.Sprint(" layer", layer)
	}
	return name
}

// fileName keeps a region's name from leading out of a folder, on any system.
func fileName(name string) string {
	const longest = 120
	safe := strings.Map(func(r rune) rune {
		if r >= '0' && r <= '9' || r >= 'a' && r <= 'z' || r >= 'A' && r <= 'Z' || r == '+' || r == '_' {
			return r
		}
		return '-'
	}, name)
	return strings.TrimLeft(safe[max(len(safe)-longest, 0):], "-")
}

// Format is the name of the target's format.
func (p *Picture) Format() string { return explain.Field(texture.DescribeImage(p.Image), "FORMAT") }
