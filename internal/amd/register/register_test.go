package register

import (
	"fmt"
	"os"
	"strings"
	"testing"
)

// The offsets and values are those measured on the console.
func TestConsoleRegisters(t *testing.T) {
	for _, test := range []struct {
		id         ID
		name       string
		value      uint32
		meaningHas string
	}{
		{Context.Start + 0x31c, "CB_COLOR0_INFO", 0x180a8, "BLEND_BYPASS=1"},
		{Context.Start + 0x32b, "CB_COLOR1_INFO", 0x88a8, "FORMAT=COLOR_8_8_8_8 "},
		{Context.Start + 0x1e1, "CB_BLEND1_CONTROL", 0x600d000d, "COLOR_SRCBLEND=BLEND_CONSTANT_COLOR"},
		{Context.Start + 0x1c5, "SPI_SHADER_COL_FORMAT", 9, "COL0_EXPORT_FORMAT=SPI_SHADER_32_ABGR"},
		{Context.Start + 0x107, "CB_BLEND_BLUE", 0x3f400000, "0.75"},
		{Context.Start + 0x1b6, "SPI_PS_IN_CONTROL", 0x8005, "NUM_INTERP=5 PS_W32_EN=1"},
		{Context.Start + 0x3b8, "CB_COLOR0_ATTRIB3", 27 << 14, "COLOR_SW_MODE=27"},
		{SH.Start + 0x8c, "SPI_SHADER_USER_DATA_GS_0", 1, ""},
		{SH.Start + 0xc9, "SPI_SHADER_PGM_HI_ES", 0x180, "undefined=0x100"},
		{UserConfig.Start + 0x242, "VGT_PRIMITIVE_TYPE", 17, "DI_PT_RECTLIST"},
	} {
		meaning := strings.Join(test.id.Describe(test.value), " ")
		if test.id.String() != test.name || Named(test.name) != test.id || !strings.Contains(meaning, test.meaningHas) {
			t.Errorf("%#x is %v: %s", uint32(test.id), test.id, meaning)
		}
	}
}

func TestTableIsSound(t *testing.T) {
	if len(table.entries)-1 != len(table.byName) {
		t.Errorf("%d offsets have %d names", len(table.entries)-1, len(table.byName))
	}
	for name, id := range table.byName {
		entry := id.entry()
		if entry.name != name {
			t.Errorf("%s and %s share an offset", name, entry.name)
		}
		if _, ok := id.Bank(); !ok || entry.clear != 0 && !Context.Holds(id) {
			t.Errorf("%v is in the wrong bank", id)
		}
		for _, f := range id.Fields() {
			if f.Width == 0 || f.Low+f.Width > 32 {
				t.Errorf("%v.%s is out of its dword", id, f.Name)
			}
			f.Format(1 << 32) // parses all the names of its values
		}
		for spec := range strings.FieldsSeq(entry.fields) {
			if _, list, ok := strings.Cut(spec, "="); ok && table.valueLists[list] == "" {
				t.Errorf("%v: there is no list %s", id, list)
			}
		}
	}
}

func TestConstantsAreCurrent(t *testing.T) {
	source, err := os.ReadFile("ids_gen.go")
	if err != nil {
		t.Fatal(err)
	}
	text := strings.Join(strings.Fields(string(source)), " ")
	for name, id := range table.byName {
		if !strings.Contains(text, fmt.Sprintf(" %s ID = %#x ", name, uint32(id))) {
			t.Errorf("ids_gen.go lacks %s or has another offset: run go generate", name)
		}
	}
}
