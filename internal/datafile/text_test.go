package datafile

import "testing"

func TestIsText(t *testing.T) {
	for name, c := range map[string]struct {
		raw  string
		want bool
	}{
		"nothing":                      {"", true},
		"words":                        {"bf810000\r\n", true},
		"a mistake in UTF-8":           {"bf81–0000", true},
		"a comment in Windows-1252":    {"bf810000 # gr\xf6\xdfe\x85\n", true},
		"UTF-16 with no mark":          {"1\x00 \x00#\x00\x8c\xbf", true},
		"a mistake in UTF-16":          {"\xff\xfe1\x00\x13\x20", true},
		"s_endpgm":                     {"\x00\x00\x81\xbf", false},
		"a wait, which suits UTF-16":   {"\x70\x00\x8c\xbf", false},
		"a shift, which suits UTF-8":   {"\x70\x00\x00\x34", false},
		"code that starts as comments": {"#\xfe\x81\x7e", false},
		"a NOP packet":                 {"\x00\x10\xff\xff", false},
	} {
		if got := IsText([]byte(c.raw)); got != c.want {
			t.Errorf("%s: %v, want %v", name, got, c.want)
		}
	}
}
