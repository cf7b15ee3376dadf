package page

import (
	"encoding/base64"
	"image"
	"image/color"
	"image/png"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/wavelift/wavelift"
	"github.com/wavelift/wavelift/internal/debug/explain/explaintest"
	"github.com/wavelift/wavelift/internal/debug/picture"
	"github.com/wavelift/wavelift/internal/test/testenv"
	"github.com/wavelift/wavelift/job"
)

func run(t *testing.T, j *job.Job) (*picture.Gallery, string) {
	var gallery picture.Gallery
	options := wavelift.Options{Backend: wavelift.CPU}
	report, err := j.Run(gallery.Attach(t.Context()), options)
	if err != nil {
		t.Fatal(err)
	}
	text, err := Write(t.Context(), j, options, report, &gallery)
	if err != nil {
		t.Fatal(err)
	}
	return &gallery, string(text)
}

func TestPageOfAWrongPicture(t *testing.T) {
	const draw, markup = explaintest.DrawPacket, `../<script>'</script>`
	gallery, text := run(t, explaintest.Triangle(t,
		`"target"`, `"`+markup+`"`, `about = "`, `about = "`+markup, `submit = "gfx"`, `submit = "gfx"`+"\nlabel = \""+markup+`"`,
		"[0xffbf8040]", "[0xffbf8040, 0xff0000ff]", "s_waitcnt expcnt(0)", "", "v_mov_b32 v3, 0\n", "v_mov_b32 v3, 0.5\n",
		draw, explaintest.DepthTest+"c0016900 200 76 "+draw))
	for _, want := range []string{
		`class="status mismatch"`, "&lt;script&gt;", "Pixels that miss (red): 1.", "<b>export-overwritten</b>", "s_mov_b64 exec, 7  &lt;- export-overwritten",
		"v_interp_p2_f32_e32 v5, v1, attr4.w", "SPI_PS_IN_CONTROL = 0x00000005  NUM_INTERP=5", "triangles; vertices: 3", "64 x 64 32_FLOAT",
	} {
		if !strings.Contains(text, want) {
			t.Errorf("the page has no %s", want)
		}
	}
	if strings.Contains(text, "<script") || strings.Count(text, `src="`) != 4 || strings.Count(text, `src="data:image/png`) != 4 {
		t.Error("the page has a script, or other pictures than its own four")
	}

	colors, depths := gallery.Pictures[0], gallery.Pictures[1]
	if colors.File != "script----script--color0.png" || depths.File != "other-depth.png" {
		t.Errorf("the files are %s and %s", colors.File, depths.File)
	}
	c := colors.Compare()
	for i, pair := range [][2]color.Color{
		{c.Got.At(33, 32), color.NRGBA{0x40, 0x80, 0xbf, 0xff}}, {c.Got.At(0, 0), color.NRGBA{}},
		{c.Expected.At(33, 32), color.NRGBA{0xff, 0, 0, 0xff}}, {c.Difference.At(33, 32), color.RGBA{0xff, 0x30, 0x30, 0xff}},
		{depths.Draw().At(32, 47), color.Gray16{0x8000}}, {depths.Draw().At(32, 48), color.Gray16{}},
	} {
		if pair[0] != pair[1] {
			t.Errorf("colour %d is %v, want %v", i, pair[0], pair[1])
		}
	}
}

func TestAPictureIsOfTheRegionThatWasDrawnTo(t *testing.T) {
	gallery, text := run(t, explaintest.Triangle(t, "[[expect]]", `
		[[memory]]
		name = "later"
		address = 0x30_0000
		size = 0x4000
		mapped = false
		[[step]]
		unmap = "target"
		[[step]]
		map = "later"
		[[expect]]
		memory = "later"
		offset = 0x2080
		values = [0]
		[[expect]]`))
	p := gallery.Pictures[0]
	if c := p.Compare(); p.File != "target-color0.png" || c.Got.At(32, 32) != (color.NRGBA{0x40, 0x80, 0xbf, 0xff}) || c.Expected.At(32, 32) != c.Got.At(32, 32) {
		t.Errorf("%s has %v, and %v is expected", p.File, c.Got.At(32, 32), c.Expected.At(32, 32))
	}
	if !strings.Contains(text, `class="status ok"`) {
		t.Error("the job is not ok")
	}
}

// photos returns the pictures of each event, by their captions.
func photos(t *testing.T, text string) (events []map[string]image.Image) {
	for _, event := range strings.Split(text, `<div class="event"`)[1:] {
		found := map[string]image.Image{}
		for _, photo := range regexp.MustCompile(`class="photo (p\d+)" role="img" aria-label="(.*?)"`).FindAllStringSubmatch(event, -1) {
			url := regexp.MustCompile(`\.` + photo[1] + ` \{ background-image: url\(data:image/png;base64,(.*?)\)`).FindStringSubmatch(text)
			m, err := png.Decode(base64.NewDecoder(base64.StdEncoding, strings.NewReader(url[1])))
			if err != nil {
				t.Fatal(err)
			}
			found[photo[2]] = m
		}
		events = append(events, found)
	}
	return events
}

func TestEachDrawHasItsOwnPicture(t *testing.T) {
	const draw = explaintest.DrawPacket
	// The second draw adds to the first, and the third is culled.
	_, text := run(t, explaintest.Triangle(t, draw, draw+" c0016900 1e0 40000101 "+draw+" c0016900 205 2 "+draw))
	events := photos(t, text)
	for i, want := range []color.RGBA{{0x40, 0x80, 0xbf, 0xff}, {0x80, 0xff, 0xff, 0xff}, {0x80, 0xff, 0xff, 0xff}} {
		if m := events[i]["color0: target"]; m.At(32, 32) != want || m.At(1, 1) != (color.RGBA{A: 0xff}) {
			t.Errorf("after draw %d the middle is %v and the corner %v", i+1, m.At(32, 32), m.At(1, 1))
		}
	}
	for _, want := range []string{"<td>0, -0.5, 0, 1</td><td>32.0, 16.0</td>", "<td>0.25, 0.5, 0.75, 1</td>", "<td>0 (culled)</td>", "0 rasterised, 1 culled or clipped", "512 passed"} {
		if !strings.Contains(text, want) {
			t.Errorf("the page has no %s", want)
		}
	}
}

func TestTexturesAndVertexInputs(t *testing.T) {
	j, err := job.Load(filepath.Join(testenv.Corpus(t, "driver"), "draw-cubes"))
	if err != nil {
		t.Fatal(err)
	}
	gallery, text := run(t, j)
	uploaded := gallery.Pictures[slices.IndexFunc(gallery.Pictures, func(p *picture.Picture) bool { return p.Name == "texture color0" })].Draw()
	shown := photos(t, text)[3]["texture"]
	for i := range 64 {
		if want := uploaded.At(i%8, i/8).(color.NRGBA); shown.At(i%8, i/8) != (color.RGBA{want.R, want.G, want.B, 0xff}) {
			t.Errorf("texel %d is %v, want %v", i, shown.At(i%8, i/8), want)
		}
	}
	if !strings.Contains(text, "<th>vertices&#43;0x0</th>") || !strings.Contains(text, "<td>1, -1, -1</td>") {
		t.Error("the page lacks the cube's first corner")
	}
}

func TestPageOfAStop(t *testing.T) {
	_, text := run(t, explaintest.Example(t, "fifth-interpolant"))
	for _, want := range []string{`class="status hang"`, "<b>interpolant</b>", "not finished"} {
		if !strings.Contains(text, want) {
			t.Errorf("the page has no %s", want)
		}
	}
}
