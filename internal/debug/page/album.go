package page

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"html/template"
	"image"
	"image/jpeg"

	"github.com/wavelift/wavelift/internal/debug/picture"
)

// album has the images of the events. Each is in the page once, however many events show it.
type album struct {
	Files []template.URL
	Full  bool // some were left out

	numbers map[template.URL]int
	bytes   int
}

// photo is an image of the album.
type photo struct {
	Number        int // from 1; 0 if there was no room for it
	Width, Height int
	Title, Detail string
}

func dataURL(kind string, file []byte) template.URL {
	return template.URL("data:image/" + kind + ";base64," + base64.StdEncoding.EncodeToString(file))
}

// add keeps an image exactly, unless it already has only some of its texels.
func (a *album) add(m image.Image, exact bool) photo {
	var url template.URL
	if exact {
		file, _ := picture.PNG(m) // an image in memory always encodes
		url = dataURL("png", file)
	} else {
		var file bytes.Buffer
		_ = jpeg.Encode(&file, m, &jpeg.Options{Quality: 85})
		url = dataURL("jpeg", file.Bytes())
	}
	if a.numbers == nil {
		a.numbers = map[template.URL]int{}
	}
	if _, known := a.numbers[url]; !known && a.bytes+len(url) > mostAlbumBytes {
		a.Full = true
	} else if !known {
		a.Files, a.bytes = append(a.Files, url), a.bytes+len(url)
		a.numbers[url] = len(a.Files)
	}
	return photo{Number: a.numbers[url], Width: m.Bounds().Dx(), Height: m.Bounds().Dy()}
}

func (a *album) addThumbnail(t *picture.Thumbnail, title string) photo {
	m, black, white := t.Draw()
	p, l := a.add(m, t.Step == 1), &t.Layout
	p.Title, p.Detail = title, fmt.Sprintf("%d x %d %s", l.First.Width, l.First.Height, t.Format())
	if l.Layers > 1 {
		p.Detail += fmt.Sprintf(", one of %d layers", l.Layers)
	}
	if l.Levels > 1 {
		p.Detail += fmt.Sprintf(", the first of %d levels", l.Levels)
	}
	if black != 0 || white != 1 {
		p.Detail += fmt.Sprintf("; black is %.4g and white %.4g", black, white)
	}
	return p
}
