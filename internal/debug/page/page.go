// Package page writes the report of a run as one HTML file that needs no other.
package page

import (
	"bytes"
	"cmp"
	"context"
	_ "embed"
	"encoding/binary"
	"errors"
	"fmt"
	"html/template"
	"image"
	"slices"
	"sync"
	"time"

	"github.com/wavelift/wavelift"
	"github.com/wavelift/wavelift/internal/debug/check"
	"github.com/wavelift/wavelift/internal/debug/picture"
	"github.com/wavelift/wavelift/job"
)

// These keep the page of a large job quick to make and to open.
const (
	checkedGroups  = 64
	runTime        = 20 * time.Second // for the check, and again for the events
	mostPictures   = 48
	mostEvents     = 1000
	mostAlbumBytes = 32 << 20
	// Of one event.
	mostTextures = 16
	mostVertices = 24
	mostColumns  = 12
)

//go:embed page.html
var source string

var layout = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("page").Funcs(template.FuncMap{
		"ms":  func(seconds float64) string { return fmt.Sprintf("%.3f", 1e3*seconds) },
		"inc": func(n int) int { return n + 1 },
		"hex": func(n any) string { return fmt.Sprintf("%#04x", n) },
	}).Parse(source))
})

// page is what the template shows.
type page struct {
	Job *job.Job
	*job.Report
	Checked  *check.Result
	Cut      bool // the check ran out of time
	Findings []check.Finding
	Rows     []stepRow
	Listings []*listing

	Events     []*event
	MoreEvents bool // were left out
	Album      album

	Missed, Figures []figure
	OmittedPictures int
}

type stepRow struct {
	job.StepReport
	Number int
	Share  float64 // of the longest step's wall time, in percent
}

type figure struct {
	*picture.Picture
	Got, Expected, Difference template.URL
	Misses, Near              int
	Scale                     string // what black and white stand for, if not 0 and 1
}

// Write returns the page for a run. It runs the job twice more, on the CPU, for
// the findings and the events, so that the run's own timings stay undisturbed.
func Write(ctx context.Context, j *job.Job, options wavelift.Options, report *job.Report, gallery *picture.Gallery) ([]byte, error) {
	p := &page{Job: j, Report: report}
	longest := 0.0
	for i, s := range report.Steps {
		p.Rows, longest = append(p.Rows, stepRow{StepReport: s, Number: i + 1}), max(longest, s.WallSeconds)
	}
	for i := 0; i < len(p.Rows) && longest > 0; i++ {
		p.Rows[i].Share = 100 * p.Rows[i].WallSeconds / longest
	}

	onCPU := wavelift.Options{Backend: wavelift.CPU, Budget: options.Budget}
	eventsTime, release := context.WithTimeout(ctx, runTime)
	defer release()
	if _, err := newCollector(p).Run(eventsTime, j, onCPU); eventsTime.Err() != nil {
		p.MoreEvents = true
	} else if err != nil {
		return nil, err
	}
	checkTime, release := context.WithTimeout(ctx, runTime)
	defer release()
	checked, err := check.Run(checkTime, j, check.Options{Options: onCPU, Workgroups: checkedGroups})
	p.Cut = errors.Is(err, context.DeadlineExceeded)
	if err != nil && !p.Cut {
		return nil, err
	}
	p.Checked, p.Findings = checked, slices.Concat(checked.Refusals, checked.Findings)
	p.markFindings()

	if err := p.addFigures(gallery.Pictures); err != nil {
		return nil, err
	}
	var text bytes.Buffer
	err = layout().Execute(&text, p)
	return text.Bytes(), err
}

// Chosen is the event that is shown first: one with a finding, or else the last draw of the job's own.
func (p *page) Chosen() int {
	chosen := 1
	for _, e := range p.Events {
		if e.Findings != nil {
			return e.Number
		} else if e.Targets != nil && !e.Place.Driver {
			chosen = e.Number
		}
	}
	return chosen
}

// addFigures takes the largest pictures, and of those that are alike the last.
func (p *page) addFigures(pictures []*picture.Picture) error {
	pictures = slices.Clone(pictures)
	slices.Reverse(pictures)
	slices.SortStableFunc(pictures, func(a, b *picture.Picture) int { return cmp.Compare(b.Width*b.Height, a.Width*a.Height) })
	p.OmittedPictures = max(len(pictures)-mostPictures, 0)
	for _, pic := range pictures[:len(pictures)-p.OmittedPictures] {
		f, err := newFigure(pic)
		if err != nil {
			return err
		} else if f.Misses > 0 {
			p.Missed = append(p.Missed, f)
		} else {
			p.Figures = append(p.Figures, f)
		}
	}
	return nil
}

func newFigure(p *picture.Picture) (figure, error) {
	c := p.Compare()
	f := figure{Picture: p, Misses: c.Misses, Near: c.Near, Scale: makeVisible(c.Got, c.Expected)}
	for url, m := range map[*template.URL]image.Image{&f.Got: c.Got, &f.Expected: c.Expected, &f.Difference: c.Difference} {
		if m == nil || url != &f.Got && f.Misses+f.Near == 0 {
			continue
		}
		file, err := picture.PNG(m)
		if err != nil {
			return f, err
		}
		*url = dataURL("png", file)
	}
	return f, nil
}

// makeVisible drops alpha, which is often 0, and spreads depths over all greys.
func makeVisible(images ...image.Image) (scale string) {
	darkest, lightest := uint16(0xffff), uint16(0)
	eachGray := func(change func(uint16) uint16) {
		for _, m := range images {
			if gray, ok := m.(*image.Gray16); ok {
				for pixel := range slices.Chunk(gray.Pix, 2) {
					binary.BigEndian.PutUint16(pixel, change(binary.BigEndian.Uint16(pixel)))
				}
			}
		}
	}
	eachGray(func(v uint16) uint16 {
		darkest, lightest = min(darkest, v), max(lightest, v)
		return v
	})
	if darkest < lightest {
		eachGray(func(v uint16) uint16 { return uint16(uint32(v-darkest) * 0xffff / uint32(lightest-darkest)) })
		scale = fmt.Sprintf("black is %.4g and white is %.4g of the range", float64(darkest)/0xffff, float64(lightest)/0xffff)
	}
	for _, m := range images {
		if colors, ok := m.(*image.NRGBA); ok {
			for pixel := range slices.Chunk(colors.Pix, 4) {
				pixel[3] = 0xff
			}
		}
	}
	return scale
}
