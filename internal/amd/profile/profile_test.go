package profile

import (
	"strings"
	"testing"

	"github.com/wavelift/wavelift/isa"
)

func TestNamed(t *testing.T) {
	for name, chip := range map[string]isa.Chip{"gfx1030": isa.GFX1030, "gfx1013": isa.GFX1013, "ps5": isa.GFX1013} {
		if p, err := Named(name); err != nil || p.Name != name || p.Chip != chip {
			t.Errorf("%s: %+v, %v", name, p, err)
		}
	}
	if _, err := Named("gfx900"); err == nil || !strings.Contains(err.Error(), "gfx1030, gfx1013, ps5") {
		t.Errorf("an unknown name gave %v", err)
	}
}
